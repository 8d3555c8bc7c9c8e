// Talks to the WebAssembly module. `src/web/bridge.rs` is the other end.

let exports;
let answer;

function reply(json, jsonLength, bytes, bytesLength) {
  // Addresses arrive as signed numbers.
  const copy = (start, length) => exports.memory.buffer.slice(start >>> 0, (start >>> 0) + length);
  answer = { ...JSON.parse(new TextDecoder().decode(copy(json, jsonLength))), bytes: copy(bytes, bytesLength) };
}

export async function load() {
  const response = await fetch("viewer.wasm");
  if (!response.ok) throw new Error(`cannot load viewer.wasm: the server answered ${response.status}`);
  ({ exports } = (await WebAssembly.instantiate(await response.arrayBuffer(), { page: { reply } })).instance);
  exports.tierra_start();
}

/** Sends a `Request` of `src/web/mod.rs`. Returns the answer with its `bytes`, or throws its error. */
export function ask(request, attachment = new Uint8Array()) {
  const json = new TextEncoder().encode(JSON.stringify(request));
  answer = {};
  try {
    const start = exports.tierra_inbox(json.length + attachment.length) >>> 0;
    const inbox = new Uint8Array(exports.memory.buffer, start);
    inbox.set(json);
    inbox.set(attachment, json.length);
    exports.tierra_answer(json.length);
  } catch (trap) {
    // A panic has told its cause. An allocation that fails cannot.
    answer.error ??= `the colony has stopped, perhaps for lack of memory (${trap.message})`;
  }
  if (answer.error) throw new Error(answer.error);
  return answer;
}
