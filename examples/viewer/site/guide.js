// The five lessons above the map. Each gives way to the next when the visitor has done it.

const isTouch = matchMedia("(pointer: coarse)").matches;
const tap = isTouch ? "tap" : "click";
const Tap = isTouch ? "Tap" : "Click";

const TOOLS = {
  pan: `Drag the map to pan, and ${isTouch ? "pinch" : "scroll"} to zoom.`,
  send: `Drag a box round some colonists, then ${tap} where they should go.`,
  wall: "Drag across a busy street, and watch them find another way.",
  erase: "Drag over walls to remove them.",
};

const LESSONS = [
  { deed: "pan", title: "Look around.", button: "[data-tool=pan]", text: `Each dot is a colonist. ${TOOLS.pan}` },
  { deed: "send", title: "Send a group.", button: "[data-tool=send]", text: `${Tap} Send. ${TOOLS.send}` },
  { deed: "wall", title: "Build a wall.", button: "[data-tool=wall]", text: `${Tap} Wall. ${TOOLS.wall}` },
  { deed: "raid", title: "Start a raid.", button: "#raid", text: `${Tap} Raid. Red raiders give chase, and colonists flee.` },
  { deed: "tiers", title: "See the tiers.", button: "[data-overlay=tiers]", text: `${Tap} Tiers, to see what runs how often.` },
];
const TIERS = "Near the middle of your view, colonists move in every tick. Further out they move less often and in longer strides, which costs less. Pan, and the tiers follow.";

const $ = (selector) => document.querySelector(selector);
const done = new Set();
let showsTiers = false;
let tool = "pan";

const current = () => LESSONS.find((lesson) => !done.has(lesson.deed));

function show() {
  const lesson = current();
  const name = tool[0].toUpperCase() + tool.slice(1);
  const hint = showsTiers ? ["Tiers.", TIERS] : [`${name}.`, TOOLS[tool]];
  const [title, text] = lesson ? [`${LESSONS.indexOf(lesson) + 1}/${LESSONS.length} ${lesson.title}`, lesson.text] : hint;
  $("#lesson-title").textContent = title;
  $("#lesson").textContent = text;
  $("#skip").hidden = !lesson;
  for (const it of LESSONS) $(it.button).classList.toggle("wanted", it === lesson);
}

/** Notes that the visitor has done something. */
export function learn(deed) {
  if (done.has(deed)) return;
  done.add(deed);
  show();
}

/** After the lessons, the guide explains what was chosen last. */
export function explain(heldTool, isAboutTiers) {
  [tool, showsTiers] = [heldTool, isAboutTiers];
  show();
}

$("#skip").addEventListener("click", () => learn(current().deed));
