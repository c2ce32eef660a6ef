// What stands around the tree: the sentence's facts, its running text, and the inspector.
import { bdi, byId, classes, counted, el, put } from "./dom.js";
import { keycap } from "./keys.js";
import { selectedSpan, session } from "./session.js";

const CONTEXT = 60;
const GLOSS = /^#\s*(text_\w+|translit|gloss)\s*=\s*(.*)/;
const pill = (kind, ...text) => el("span", { class: `pill ${kind}` }, text);

export function drawFacts() {
  const { name, words, marks, split, status, final, author, suggester, note, notes, doubt, comments } = session.view;
  const doubtful = marks.filter((mark) => mark.doubtful).length;
  const offered = suggester && marks.some((mark) => mark.lock < 2);
  const legend = { locked: "locked", offered: "suggested", doubtful: "doubtful" };
  put(byId("facts"),
    el("bdi", { title: comments.join("\n") }, name),
    el("span", {}, `· ${counted(words.length, "word")}`),
    split !== "train" && pill(split, `${split} sentence: no suggestions`),
    status !== "open" && pill(status, status, final && [" · ", bdi(author)]),
    final && status === "open" && pill("", "review"),
    offered && pill("", "suggested by ", bdi(suggester)),
    doubtful > 0 && pill("doubtful", `${doubtful} doubtful`),
    el("span", { id: "legend" }, Object.entries(legend).map(([kind, text]) => el("span", { class: kind }, text))));
  byId("remarks").className = session.view.direction;
  put(byId("remarks"),
    comments.map((line) => GLOSS.exec(line)).map((found) => found && el("p", { class: "comment", dir: "auto" }, found[2])),
    note && el("p", {}, "Flagged: ", bdi(note)),
    notes.map((other) => el("p", {}, "Flagged by ", bdi(other.author), ": ", bdi(other.note))),
    doubt && el("p", {}, doubt));
}

/** The whole sentence between its neighbours. In a long one, this is the map to click on. */
export function drawText(kind) {
  const { words, before, after, direction } = session.view;
  const [start, end] = selectedSpan();
  const context = (text, cut) =>
    text && el("span", { class: "context", title: text }, text.length > CONTEXT ? cut(text) : text);
  const text = byId("text");
  text.dir = direction;
  text.classList.toggle("long", words.length > 50);
  put(text,
    context(before, (all) => `…${all.slice(-CONTEXT).replace(/^\S*(?= )/, "")}`), " ",
    words.map((word, i) => [
      el("span", { class: classes("", { ...kind.wordState(i), chosen: start <= i && i < end }), "data-word": i }, word.form),
      word.space && " ",
    ]), " ",
    context(after, (all) => `${all.slice(0, CONTEXT).replace(/(?<= )\S*$/, "")}…`));
}

export function drawInspector(kind) {
  const { refusal, view, changed } = session;
  if (refusal) {
    return put(byId("inspector"),
      el("span", { class: "refusal" }, refusal.text),
      refusal.force && el("button", { onclick: refusal.force }, "Release it and go ahead", keycap("!")));
  }
  const { mark, text } = kind.describe();
  const odds = mark?.belief != null && `${Math.round(100 * mark.belief)}% sure`;
  const mended = changed.size > 0 && `The parser changed ${counted(changed.size, "other part")}.`;
  put(byId("inspector"), text,
    mark?.lock === 2 ? pill("accepted", "locked") : odds && pill(mark.doubtful ? "doubtful" : "", odds),
    el("span", { class: "aside" }, mended || (view.marks.length ? view.lacking : kind.mouse.help)));
}
