// Editing a constituency tree, by key and by mouse.
import { lowestAround, parents } from "./brackets.js";
import { bdi, el } from "./dom.js";
import { ask } from "./prompt.js";
import { edit, findBracket, refuse, select, selectedSpan, session } from "./session.js";
import { current, stepOf } from "./word-commands.js";

export { draw, levels, wordState } from "./brackets.js";

const placeOf = (mark) => [mark.b - 1, mark.a, mark];
const selectBracket = (mark) => mark && select(...placeOf(mark));
const indexOfSelected = () => session.view.marks.indexOf(session.selection.bracket);

function quoted(start, end) {
  const forms = session.view.words.slice(start, end).map((word) => word.form);
  return bdi(forms.length > 5 ? [...forms.slice(0, 2), "…", ...forms.slice(-2)].join(" ") : forms.join(" "));
}

function onBracket(action, given = {}) {
  const { bracket } = session.selection;
  if (bracket) edit(action, () => ({ bracket: findBracket(bracket), ...given }));
  else refuse("Select a bracket first, with ↑ or a click.");
}

function askBracket() {
  const [start, end] = selectedSpan();
  const { bracket } = session.selection;
  ask({
    question: [bracket ? `New bracket above ${bracket.label} ` : "New bracket over ", quoted(start, end)],
    inventory: session.workbench.labels,
    done(label) {
      edit("add", { start, end, label, above: bracket?.label });
      select(end - 1, start, { a: start, b: end, label });
    },
  });
}

function askLabel() {
  const { bracket } = session.selection;
  if (!bracket) return askBracket();
  ask({
    question: ["Label of ", quoted(bracket.a, bracket.b)],
    inventory: session.workbench.labels,
    current: bracket.label,
    done: (label) => onBracket("label", { label }),
  });
}

function sideways(key) {
  const [start, end] = selectedSpan();
  select(stepOf(key) > 0 ? end : start - 1);
}

function extend(key) {
  const { word, anchor } = session.selection;
  select(word + stepOf(key), anchor);
}

function up() {
  const { marks } = session.view;
  const index = indexOfSelected();
  selectBracket(marks[index < 0 ? lowestAround(...selectedSpan()) : parents(marks)[index]]);
}

function down() {
  const { marks } = session.view;
  const index = indexOfSelected();
  const child = index >= 0 && marks[index + 1];
  if (child && child.a === marks[index].a) selectBracket(child);
  else select(selectedSpan()[0]);
}

/** The places that want attention, in order, each as the arguments of `select`. */
export function doubts() {
  const { marks, words } = session.view;
  return words.flatMap((word, i) => [
    ...marks.filter((mark) => mark.a === i && (mark.doubtful || !mark.label)).map(placeOf),
    ...(word.tag ? [] : [[i]]),
  ]);
}

export function confirm() {
  const { bracket } = session.selection;
  const { tag } = session.view.words[current() - 1];
  if (bracket?.label) edit("add", { start: bracket.a, end: bracket.b, label: bracket.label });
  else if (tag && !bracket) edit("tag", { word: current(), tag });
}

export const commands = [
  { keys: ["ArrowLeft", "ArrowRight"], help: "Select a word", run: sideways, repeats: true },
  { keys: ["Shift+ArrowLeft", "Shift+ArrowRight"], help: "Select more or fewer words", run: extend, repeats: true },
  { keys: ["ArrowUp"], help: "Select the bracket above", run: up, repeats: true },
  { keys: ["ArrowDown"], help: "Select its first child", run: down, repeats: true },
  { keys: ["b"], tool: "Bracket", help: "Put a bracket over the selection", run: askBracket },
  { keys: ["l", "Enter"], tool: "Label", help: "Set the bracket's label", run: askLabel },
  { keys: ["Delete", "Backspace"], tool: "Remove", help: "Remove the bracket, and rule it out", run: () => onBracket("remove") },
  { keys: ["x"], tool: "Unlock", help: "Unlock the bracket", run: () => onBracket("release") },
];

export const onDigit = () => {};

export const mouse = {
  help: "Drag over words to bracket them. Click a bracket to select it, and again to relabel it.",
  answers: () => false,
  onLabel(index) {
    if (index === indexOfSelected()) askLabel();
    else selectBracket(session.view.marks[index]);
  },
  onDrag: (from, to) => select(to, from),
  onDrop(from, to) {
    if (to !== null && from !== to) askBracket();
  },
};

/** The selected part, and words that say what it is. */
export function describe() {
  const { marks } = session.view;
  const [start, end] = selectedSpan();
  const above = parents(marks);
  const selected = indexOfSelected();
  const path = [];
  for (let i = selected < 0 ? lowestAround(start, end) : selected; i >= 0; i = above[i]) path.unshift(marks[i]);
  const crumb = (mark) => [el("button", { class: "quiet", onclick: () => selectBracket(mark) }, bdi(mark.label ?? "?")), "›"];
  return {
    mark: marks[selected],
    text: [el("span", { class: "soft" }, path.length > 8 && "… ", path.slice(-8).map(crumb)), el("b", {}, quoted(start, end))],
  };
}
