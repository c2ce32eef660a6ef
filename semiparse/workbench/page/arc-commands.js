// Editing a dependency tree, by key and by mouse.
import { arcOf } from "./arcs.js";
import { bdi, el } from "./dom.js";
import { answer, ask, setText } from "./prompt.js";
import { announce, edit, refuse, select, session } from "./session.js";
import { TAB_HINT, current, formOf, onward, stepOf } from "./word-commands.js";

export { draw, levels, wordState } from "./arcs.js";

let choosingHead = false;

function askLabel(word = current(), next = askLabel) {
  if (!arcOf(word - 1) && !session.jobs.length) return askHead();
  ask({
    question: ["Label of ", formOf(word)],
    hint: TAB_HINT,
    inventory: session.workbench.labels,
    current: arcOf(word - 1)?.label,
    done(label, more) {
      edit("label", { word, label });
      if (more) onward(word, next);
    },
  });
}

/** With no model to suggest a label, it is asked for straight after the head. */
function attach(word, head, more) {
  const arc = arcOf(word - 1);
  const rooted = session.workbench.labels.names.some(([name]) => name === "root");
  const labelled = (rooted && head === 0) || (arc?.label && arc.a) || (arc && arc.lock < 2 && session.view.suggester);
  edit("attach", { word, head });
  if (!labelled) askLabel(word, askHead);
  else if (more) onward(word, askHead);
}

/** The head that some typing means: a number, or the start of the nearest such word. */
function headFor(text, word) {
  const { words } = session.view;
  if (/^\d+$/.test(text)) return Number(text) <= words.length ? Number(text) : null;
  const fitting = words.map((_, i) => i + 1)
    .filter((n) => text && n !== word && words[n - 1].form.toLowerCase().startsWith(text.toLowerCase()));
  return fitting.sort((one, other) => Math.abs(one - word) - Math.abs(other - word))[0] ?? null;
}

function tryHead(head) {
  session.trial = head;
  announce();
}

function askHead(value = "") {
  const word = current();
  ask({
    question: ["Head of ", formOf(word)],
    hint: `Its number or first letters, ← →, or a click; 0 is the root · ${TAB_HINT}`,
    value,
    onInput: (text) => tryHead(headFor(text, word)),
    onKey({ key }) {
      if (key !== "ArrowLeft" && key !== "ArrowRight") return false;
      let head = (session.trial ?? word) + stepOf(key);
      if (head === word) head += stepOf(key);
      if (head > 0 && head <= session.view.words.length) setText(`${head}`);
      return true;
    },
    onClose() {
      choosingHead = false;
      tryHead(null);
    },
    done(text, more) {
      const head = text ? headFor(text, word) : arcOf(word - 1)?.a;
      if (head != null) attach(word, head, more);
      else if (text) refuse(`No word is “${text}”.`);
    },
  });
  choosingHead = true;
}

/** The places that want attention, in order, each as the arguments of `select`. */
export const doubts = () =>
  session.view.words.flatMap((word, i) => (!word.tag || !arcOf(i)?.label || arcOf(i).doubtful ? [[i]] : []));

export function confirm() {
  const word = current();
  const { a: head = null, label = null } = arcOf(word - 1) ?? {};
  edit("confirm", { word, head, label, tag: session.view.words[word - 1].tag });
}

export const commands = [
  { keys: ["ArrowLeft", "ArrowRight"], help: "Select a word", run: (key) => select(session.selection.word + stepOf(key)), repeats: true },
  { keys: ["ArrowUp"], help: "Select its head", run: () => select((arcOf(current() - 1)?.a || current()) - 1), repeats: true },
  { keys: ["ArrowDown"], help: "Select its first dependent", run: () => select((session.view.marks.find((arc) => arc.a === current())?.b ?? current()) - 1), repeats: true },
  { keys: ["h"], tool: "Head", help: "Set the head, or just type its number", run: () => askHead() },
  { keys: ["r"], tool: "Root", help: "Make it the root", run: () => attach(current(), 0) },
  { keys: ["l", "Enter"], tool: "Label", help: "Set the label", run: () => askLabel() },
  { keys: ["x", "Delete", "Backspace"], tool: "Unlock", help: "Unlock the arc", run: () => edit("release", { word: current() }) },
];

export const onDigit = askHead;

export const mouse = {
  help: "Drag from a head to its dependent. Click a label or a tag to change it.",
  /** Whether a click on a word has answered a question. */
  answers(index) {
    if (!choosingHead) return false;
    answer(`${index + 1}`);
    return true;
  },
  onLabel(index) {
    select(session.view.marks[index].b - 1);
    askLabel();
  },
  onDrag(from, to) {
    session.trial = from === to ? null : from + 1;
    select(to);
  },
  onDrop(from, to) {
    tryHead(null);
    if (to !== null && from !== to) attach(to + 1, from + 1);
  },
};

/** The selected part, and words that say what it is. */
export function describe() {
  const word = current();
  const arc = arcOf(word - 1);
  const { lemma, xpos, feats } = session.view.words[word - 1];
  const relation = arc && (arc.a ? [el("b", {}, bdi(arc.label ?? "?")), ` of ${arc.a} `, formOf(arc.a)] : "the root");
  return {
    mark: arc,
    text: [
      el("span", {}, `${word} `, el("b", {}, formOf(word)), arc ? [" is ", relation] : " has no head"),
      [lemma, xpos, feats].filter((cell) => cell !== "_").map((cell) => el("bdi", { class: "soft" }, cell)),
    ],
  };
}
