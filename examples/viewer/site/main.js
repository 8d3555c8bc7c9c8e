// Opens the colony that the address asks for, and saves and resumes it.

import { ask, load } from "./colony.js";
import { play } from "./live.js";

/** The milliseconds for which a run without drawing keeps the page busy at a time. */
const SLICE = 100;
/** In bytes. A larger file might not fit the module's memory, and that would stop the colony. */
const LARGEST_SAVE = 2 ** 30;

const $ = (selector) => document.querySelector(selector);
let nextSlice;

const fail = (error) => ($("#error").textContent = `Error: ${error.message}`);
addEventListener("error", (event) => fail(event.error ?? event));
addEventListener("unhandledrejection", (event) => fail(event.reason));

function runToDigest(ticks) {
  const end = performance.now() + SLICE;
  let step;
  do step = ask("step");
  while (!step.digest && performance.now() < end);
  if (step.digest) {
    $("#summary").textContent = `${step.agents} colonists at tick ${step.tick}, with ${step.arrivals} arrivals`;
    $("#digest").textContent = step.digest;
  } else {
    $("#summary").textContent = `Running: ${ticks - step.left} of ${ticks} ticks`;
    nextSlice = setTimeout(runToDigest, 0, ticks);
  }
}

/** A save that is refused leaves the present colony running. */
function open(save) {
  const parameters = [...new URLSearchParams(location.search)];
  const { ticks, unknown, legend } = ask({ open: { parameters, resume: Boolean(save), width: innerWidth } }, save);
  clearTimeout(nextSlice);
  $("#error").textContent = $("#digest").textContent = "";
  if (unknown.length > 0) {
    $("#notice").textContent = `Ignored in the address: ${unknown.join(", ")}. This page takes agents, seed, raids and ticks.`;
  }
  document.body.dataset.mode = ticks === null ? "live" : "undrawn";
  if (ticks === null) play(legend);
  else runToDigest(ticks);
}

function download() {
  const href = URL.createObjectURL(new Blob([ask("save").bytes]));
  Object.assign(document.createElement("a"), { href, download: "colony.tierra" }).click();
  setTimeout(URL.revokeObjectURL, 60_000, href);
}

for (const button of document.querySelectorAll("[data-save]")) button.addEventListener("click", download);
for (const button of document.querySelectorAll("[data-open]")) button.addEventListener("click", () => $("#file").click());
$("#file").addEventListener("change", async ({ target }) => {
  const [file] = target.files;
  // Choosing the same file again must count as a change.
  target.value = "";
  if (file.size > LARGEST_SAVE) throw new Error("the file is over 1 GiB, which is more than this page can open");
  open(new Uint8Array(await file.arrayBuffer()));
});

try {
  await load();
  open();
} catch (error) {
  $("#summary").textContent = "";
  fail(error);
}
