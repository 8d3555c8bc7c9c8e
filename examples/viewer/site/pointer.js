// Turns the mouse and fingers on the map into the `Action`s of `src/web/mod.rs`.

/** A press that strays less than this many pixels is a tap. */
const SLOP = 8;

const gap = (a, b) => Math.hypot(a[0] - b[0], a[1] - b[1]);
const middle = (a, b) => [(a[0] + b[0]) / 2, (a[1] + b[1]) / 2];
const minus = (a, b) => [a[0] - b[0], a[1] - b[1]];

/** `heldTool` gives the tool that one finger or the left button uses. Two fingers and other buttons pan. */
export function watchPointer(canvas, heldTool, act) {
  const pointers = new Map();
  let press = null;
  const place = (event) => [event.offsetX, event.offsetY];

  canvas.addEventListener("pointerdown", (event) => {
    canvas.setPointerCapture(event.pointerId);
    pointers.set(event.pointerId, place(event));
    const isPrimary = pointers.size === 1 && event.button === 0;
    // Nothing is built yet, since this may be the first finger of a pinch.
    press = { tool: isPrimary ? heldTool() : "pan", start: place(event), isDrag: false };
    act("release");
  });

  canvas.addEventListener("pointermove", (event) => {
    const [from, to] = [pointers.get(event.pointerId), place(event)];
    if (!from) return;
    const other = [...pointers].find(([id]) => id !== event.pointerId)?.[1];
    pointers.set(event.pointerId, to);
    if (other) {
      act({ pan: minus(middle(to, other), middle(from, other)) });
      act({ zoom: [Math.max(gap(to, other), 1) / Math.max(gap(from, other), 1), middle(to, other)] });
    } else if (press.tool === "pan") {
      act({ pan: minus(to, from) });
    } else if (press.isDrag || gap(press.start, to) > SLOP) {
      if (press.tool === "send") act({ lasso: [press.start, to] });
      else for (const at of press.isDrag ? [to] : [press.start, to]) act({ [press.tool]: at });
      press.isDrag = true;
    }
  });

  const lift = (event) => {
    if (!pointers.delete(event.pointerId)) return;
    if (event.type === "pointerup" && press.tool !== "pan" && !press.isDrag) act({ [press.tool]: press.start });
    act("release");
  };
  canvas.addEventListener("pointerup", lift);
  canvas.addEventListener("pointercancel", lift);
  // Chromium would take a quick stroke for a fling, and spend the next tap on a button on stopping that.
  canvas.addEventListener("touchstart", (event) => event.preventDefault(), { passive: false });
  canvas.addEventListener("contextmenu", (event) => event.preventDefault());

  const scroll = (event) => {
    event.preventDefault();
    const pixels = event.deltaY * (event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? 1 : 40);
    act({ zoom: [Math.exp(-Math.max(-300, Math.min(pixels, 300)) / 400), place(event)] });
  };
  canvas.addEventListener("wheel", scroll, { passive: false });
}
