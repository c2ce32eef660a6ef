// The row of words, and what arcs and brackets share when they are drawn above it.
import { bdi, byId, classes, el, put, svg } from "./dom.js";
import { keyOf, selectedSpan, session } from "./session.js";

const [stage, canvas] = ["stage", "canvas"].map(byId);
const STEP = [21, 36]; // the least and the most pixels from one level to the next
const FIT = [0.8, 1.2]; // how far a sentence is shrunk or grown to fill the width
const SCROLLED = 0.95; // the scale of one that cannot fit
let zoom = Number(localStorage.getItem("zoom")) || 1;
let drawn = {};
let sliders = [];
let pointing = false; // while the mouse is at work here, nothing may scroll away from under it

const within = ([least, most], value) => Math.max(least, Math.min(most, value));

export function rescale(factor) {
  zoom = within([0.4, 2], zoom * factor);
  localStorage.setItem("zoom", zoom);
  drawn = {};
}

/** The classes that say how far a part is decided. */
export const stateOf = (mark, chosen) =>
  classes("part", {
    locked: mark.lock === 2,
    shaped: mark.lock === 1,
    doubtful: mark.doubtful,
    missing: mark.label === null,
    changed: session.changed.has(keyOf(mark)),
    chosen,
  });

/** A part's label. If `x` is out of sight, it slides between its `ends`, and adds the text `far`. */
export function label(mark, index, chosen, { x, y, ends, far }) {
  const attributes = { class: `label ${stateOf(mark, chosen)}`, "data-mark": index, "data-far": far };
  const node = el("div", attributes, bdi(mark.label ?? "?"));
  Object.assign(node.style, { left: `${x}px`, top: `${y}px` });
  sliders.push({ node, x, ends: [Math.min(...ends), Math.max(...ends)] });
  return node;
}

function slideLabels() {
  const from = (stage.getBoundingClientRect().left - canvas.getBoundingClientRect().left) / drawn.scale;
  const to = from + stage.clientWidth / drawn.scale;
  for (const { node, x, ends } of sliders) {
    const near = within([from + 80, to - 80], x);
    const slid = (x < from || x > to) && ends[0] + 60 < near && near < ends[1] - 60;
    node.classList.toggle("slid", slid);
    node.style.left = `${slid ? near : x}px`;
  }
}

function wordCell(word, index, marks) {
  const [start, end] = selectedSpan();
  const state = { chosen: start <= index && index < end, ...marks };
  return el("div", { class: classes("word", state), "data-word": index },
    el("bdi", { class: classes("form", { spaced: word.form.includes(" ") }) }, word.form),
    el("bdi", { class: classes("tag", { locked: word.sure, missing: !word.tag }) }, word.tag ?? "tag?"),
    el("span", { class: "number" }, index + 1));
}

/** The scale, and the levels that there is room for. Within a sentence the words stay put. */
function plan(id, levels, width) {
  const old = drawn.id === id ? drawn : { room: 4 };
  const room = Math.max(old.room, ...levels.map((level) => level + 0.5));
  const fit = Math.min(stage.clientWidth / (width + 60), stage.clientHeight / (room * STEP[0] + 110));
  const scale = old.scale ?? zoom * (fit < FIT[0] ? SCROLLED : within(FIT, fit));
  const step = room === old.room && old.step ? old.step : within(STEP, (stage.clientHeight / scale - 110) / room);
  return { id, room, scale, step };
}

/** Draw the sentence. `kind` has the `levels`, `wordState` and `draw` of its kind of tree. */
export function drawStage(kind) {
  const { view, selection, trial } = session;
  const row = el("div", { class: "words" }, view.words.map((word, i) => wordCell(word, i, kind.wordState(i))));
  const levels = kind.levels(view.marks);
  const fresh = drawn.id !== view.id;
  const left = fresh ? 0 : stage.scrollLeft;
  const fromBottom = fresh ? 0 : stage.scrollHeight - stage.clientHeight - stage.scrollTop;
  stage.dir = view.direction;
  canvas.className = session.workbench.formalism;
  put(canvas, row);
  drawn = plan(view.id, levels, row.offsetWidth);
  const base = Math.round(drawn.room * drawn.step + 12);
  Object.assign(canvas.style, { zoom: drawn.scale, paddingTop: `${base}px` });
  const cells = [...row.children];
  const xs = cells.map((cell) => row.offsetLeft + cell.offsetLeft + cell.offsetWidth / 2);
  sliders = [];
  const { paths, labels } = kind.draw({ xs, levels, y: (level) => base - level * drawn.step });
  canvas.prepend(svg("svg", {}, paths));
  canvas.append(...labels, ...view.tokens.map((token) => tokenBar(token, xs)));
  stage.scrollTo(left, stage.scrollHeight - stage.clientHeight - fromBottom);
  const chosen = selection.bracket && canvas.querySelector(".label.chosen");
  if (fresh || !pointing) {
    reveal(chosen || cells[trial ? trial - 1 : selection.word]);
    if (!chosen) stage.scrollTop = stage.scrollHeight;
  }
  slideLabels();
}

/** Bring a node to the middle if it is out of sight. Near an edge, scroll just a little. */
function reveal(node) {
  const [own, frame] = [node, stage].map((box) => box.getBoundingClientRect());
  node.scrollIntoView({ block: "nearest", inline: own.right < frame.left || own.left > frame.right ? "center" : "nearest" });
}

function tokenBar(token, xs) {
  const [one, other] = [xs[token.start], xs[token.end - 1]];
  const node = el("div", { class: "token" }, bdi(token.form));
  Object.assign(node.style, { left: `${Math.min(one, other) - 22}px`, width: `${Math.abs(one - other) + 44}px` });
  return node;
}

for (const type of ["mousedown", "keydown"]) {
  addEventListener(type, ({ target }) => (pointing = stage.contains(target) && type === "mousedown"), true);
}
addEventListener("resize", () => rescale(1));

stage.addEventListener("scroll", slideLabels);
stage.addEventListener("wheel", (event) => {
  if (event.ctrlKey || event.deltaX || stage.scrollHeight > stage.clientHeight) return;
  stage.scrollLeft += stage.dir === "rtl" ? -event.deltaY : event.deltaY;
}, { passive: true });
