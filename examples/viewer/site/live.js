// The colony that is drawn: its buttons, its keys and its frames.

import { ask } from "./colony.js";
import { explain, learn } from "./guide.js";
import { paint } from "./paint.js";
import { watchPointer } from "./pointer.js";

/** A longer frame counts as this many seconds, so a slow device slows the colony and stays usable. */
const LONGEST_FRAME = 0.1;
/** How often the colony moves the walkers of each tier. */
const PACES = ["every tick", "every 4th", "every 16th", "every 32nd"];
/** The tiles across the view's shorter side at which the outer tiers are in sight. */
const TILES_FOR_TIERS = 190;
const KEYS = {
  " ": "#pause", 0: "[data-tool=pan]", 1: "[data-tool=send]", 2: "[data-tool=wall]", 3: "[data-tool=erase]",
  t: "[data-overlay=tiers]", s: "[data-overlay=sleep]", g: "[data-overlay=regions]", r: "[data-overlay=routes]",
};
const ARROWS = { ArrowLeft: [40, 0], ArrowRight: [-40, 0], ArrowUp: [0, 40], ArrowDown: [0, -40] };

const $ = (selector) => document.querySelector(selector);
const all = (selector) => [...document.querySelectorAll(selector)];
const isOn = (button) => button.getAttribute("aria-pressed") === "true";
const toggle = (button) => button.setAttribute("aria-pressed", !isOn(button));
const chosen = (group) => all(`[data-${group}]`).find(isOn).dataset[group];
const number = (value) => value.toLocaleString("en");

const canvas = $("#map");
let status;
let nextFrame;
/** What the last frame was drawn from. A paused colony is drawn again only when that changes. */
let drawn;

function act(action) {
  const { sent } = ask({ act: action });
  drawn = null;
  if (sent > 1) learn("send");
  if (action.pan) learn("pan");
  if (action.wall) learn("wall");
  if (action === "raid") learn("raid");
}

const zoom = (factor) => act({ zoom: [factor, [canvas.clientWidth / 2, canvas.clientHeight / 2]] });

function showTiers(button) {
  $("#tiers").hidden = !isOn(button);
  if (isOn(button)) $("[data-tool=pan]").click();
  explain(chosen("tool"), isOn(button));
  if (!isOn(button)) return;
  learn("tiers");
  zoom(Math.min(1, Math.min(canvas.clientWidth, canvas.clientHeight) / TILES_FOR_TIERS / status.zoom));
}

function listen() {
  const onClick = (selector, handle) => all(selector).forEach((it) => it.addEventListener("click", () => handle(it)));
  for (const group of ["[data-tool]", "[data-speed]"]) {
    onClick(group, (button) => all(group).forEach((it) => it.setAttribute("aria-pressed", it === button)));
  }
  onClick("[data-overlay], #pause, #more", toggle);
  onClick("[data-tool]", (button) => {
    document.body.dataset.held = button.dataset.tool;
    if (button.dataset.tool !== "pan") act("deselect");
    explain(button.dataset.tool, false);
  });
  onClick("[data-overlay=tiers]", showTiers);
  onClick("#more", (button) => ($("#details").hidden = !isOn(button)));
  onClick("#raid", () => act("raid"));
  onClick("#zoom-in", () => zoom(1.5));
  onClick("#zoom-out", () => zoom(1 / 1.5));
  watchPointer(canvas, () => chosen("tool"), act);
  addEventListener("keydown", (event) => {
    // A button that has the focus takes the space bar itself.
    const isTaken = event.key === " " && event.target.matches("button");
    if (event.ctrlKey || event.metaKey || event.altKey || isTaken) return;
    if (event.key in KEYS) $(KEYS[event.key]).click();
    if (event.key in ARROWS) act({ pan: ARROWS[event.key] });
    if (event.key === "Escape") act("deselect");
  });
}

function fillLegend(list, entries) {
  const items = entries.map(([name, colour]) => {
    const [item, dot] = [document.createElement("li"), document.createElement("i")];
    dot.style.background = `rgb(${colour})`;
    item.append(dot, name, document.createElement("span"));
    return item;
  });
  list.replaceChildren(...items);
}

function showStatus() {
  const parts = [`${number(status.colonists)} colonists`, `${number(status.arrivals)} arrivals`];
  if (status.caught) parts.push(`${number(status.caught)} caught`);
  if (status.selected) parts.push(`${number(status.selected)} selected`);
  $("#summary").textContent = parts.map((it) => it.replace(" ", "\u00a0")).join(" · ");
  $("#raid").disabled = status.caught === null;
  $("#raid").classList.toggle("raging", status.raided);
  all("#tiers span").forEach((it, tier) => (it.textContent = `, ${PACES[tier]}: ${number(status.awake[tier])} entities`));
}

function frame(last, now) {
  const settings = {
    speed: isOn($("#pause")) ? 0 : Number(chosen("speed")),
    size: [canvas.clientWidth, canvas.clientHeight],
    overlays: Object.fromEntries(all("[data-overlay]").map((it) => [it.dataset.overlay, isOn(it)])),
  };
  if (settings.speed > 0 || drawn !== JSON.stringify(settings)) {
    drawn = JSON.stringify(settings);
    status = ask({ frame: { seconds: Math.min(Math.max(now - last, 0) / 1000, LONGEST_FRAME), ...settings } });
    paint(canvas, status.bytes);
    showStatus();
  }
  nextFrame = requestAnimationFrame((next) => frame(now, next));
}

/** Shows the colony that has just been opened. */
export function play(legend) {
  if (!status) listen();
  cancelAnimationFrame(nextFrame);
  drawn = null;
  fillLegend($("#roles"), legend.roles);
  fillLegend($("#tiers"), legend.tiers);
  explain((document.body.dataset.held = chosen("tool")), false);
  frame(performance.now(), performance.now());
}
