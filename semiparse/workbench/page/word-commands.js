// The commands that both kinds of tree have: on words, on sentences, and on the work as a whole.
import * as dialogs from "./dialogs.js";
import { bdi } from "./dom.js";
import { ask } from "./prompt.js";
import { announce, canUndo, decide, edit, select, session, travel, undo } from "./session.js";
import { rescale } from "./stage.js";

export const TAB_HINT = "Enter sets it · Tab sets it and goes on · Esc";

/** The selected word, counted from 1 as edits count it. */
export const current = () => session.selection.word + 1;
export const formOf = (word) => bdi(session.view.words[word - 1].form);

/** The step through the words that an arrow key means, in this sentence's direction. */
export const stepOf = (key) => (key.endsWith("Right") === (session.view.direction === "ltr") ? 1 : -1);

/** Select the next word, if there is one, and ask the same about it. */
export function onward(word, question) {
  if (word >= session.view.words.length) return;
  select(word);
  question();
}

export function askTag() {
  const word = current();
  ask({
    question: ["Tag of ", formOf(word)],
    hint: TAB_HINT,
    inventory: session.workbench.tags,
    current: session.view.words[word - 1].tag,
    done(tag, more) {
      edit("tag", { word, tag });
      if (more) onward(word, askTag);
    },
  });
}

function askSplit() {
  const word = current();
  ask({
    question: "Split into",
    hint: "Put a space or | between the words; for a contraction, spell them out",
    value: session.view.words[word - 1].form,
    done: (pieces) => edit("split-word", { word, pieces }),
  });
}

async function askColumns() {
  const word = current();
  const own = session.view.words[word - 1];
  const labels = { form: "Form", lemma: "Lemma", xpos: "XPOS", feats: "Features, as in Case=Nom|Number=Sing" };
  const names = session.workbench.formalism === "dependency" ? Object.keys(labels) : ["form"];
  const fields = names.map((name) => ({ name, label: labels[name], value: name !== "form" && own[name] === "_" ? "" : own[name] }));
  const given = await dialogs.ask(`Word ${word}`, fields);
  if (given) edit("describe", { word, lemma: own.lemma, xpos: own.xpos, feats: own.feats, ...given });
}

function askNote() {
  const { note: value, status } = session.view;
  ask({
    question: "Note",
    hint: "An empty note removes the flag",
    wide: true,
    value,
    done: (note) => (note && status === "open" ? decide : edit)("flag", { note }),
  });
}

function zoom(factor) {
  rescale(factor);
  announce();
}

// A command has keys, a line of help, and perhaps a button among the `tools` or the `decisions`.
export const commands = {
  "Words and sentences": [
    { keys: ["t"], tool: "Tag", help: "Set the tag", run: askTag },
    { keys: ["Shift+t"], help: "Unlock the tag", run: () => edit("tag", { word: current(), tag: null }) },
    { keys: ["e"], help: "Edit the spelling, lemma and features", run: askColumns },
    { keys: ["w"], tool: "Split", help: "Split the word", run: askSplit },
    { keys: ["j"], tool: "Join", help: "Join the word to the next", run: () => edit("join-words", { word: current() }) },
    { keys: ["Shift+w"], help: "Start a new sentence at this word", run: () => edit("split-sentence", { at: current() - 1 }) },
    { keys: ["Shift+j"], help: "Join the sentence to the next", run: () => edit("join-sentences", { step: 1 }) },
    { keys: ["Shift+p"], help: "Join the sentence to the previous", run: () => edit("join-sentences", { step: -1 }) },
    { keys: ["p"], help: "Parse again with the newest model", run: () => edit("reparse") },
  ],
  "Deciding": [
    { keys: ["Ctrl+z"], decision: "Undo", help: "Undo", run: undo, able: canUndo, anywhere: true },
    { keys: ["Ctrl+y", "Ctrl+Shift+z"], decision: "Redo", help: "Redo", run: () => edit("redo"), able: () => session.view?.redo },
    { keys: ["!"], help: "Force a refused edit, releasing the locks in its way", run: () => session.refusal?.force?.() },
    { keys: ["f"], decision: "Flag", help: "Flag with a note", run: askNote },
    { keys: ["k"], decision: "Skip", help: "Skip the sentence", run: () => decide("skip") },
    { keys: ["Ctrl+s"], decision: "Save unfinished", help: "Save unfinished: only your locks are learned", run: () => decide("unfinished") },
    { keys: ["Ctrl+Enter"], decision: "Accept", main: true, help: "Accept the whole tree as shown", run: () => decide("accept") },
  ],
  "Looking around": [
    { keys: ["Home"], help: "The first word", run: () => select(0) },
    { keys: ["End"], help: "The last word", run: () => select(Infinity) },
    { keys: ["[", "PageUp"], help: "Back to the sentence before", run: () => travel(-1), anywhere: true },
    { keys: ["]", "PageDown"], help: "Forward again", run: () => travel(1), anywhere: true },
    { keys: ["-"], help: "Zoom out", run: () => zoom(1 / 1.2), repeats: true },
    { keys: ["+", "="], help: "Zoom in", run: () => zoom(1.2), repeats: true },
  ],
};
