// The editor: it draws the session, and turns keys and the mouse into commands.
import * as arcs from "./arc-commands.js";
import * as brackets from "./bracket-commands.js";
import { choose, drawDifferences, nextDifference } from "./differences.js";
import { byId, el, put } from "./dom.js";
import { keycap, showHelp } from "./keys.js";
import * as prompt from "./prompt.js";
import { refuse, select, selectedSpan, session } from "./session.js";
import { drawFacts, drawInspector, drawText } from "./sheet.js";
import { drawStage } from "./stage.js";
import { askTag, commands as shared } from "./word-commands.js";

let kind;
let groups;
let shown;
let drag = null;
const buttons = new Map();

/** Select the next place that wants attention. Returns whether there is one. */
function nextDoubt(fromStart = false) {
  if (nextDifference(fromStart)) return true;
  const { marks } = session.view;
  const order = ([word, anchor = word, bracket]) => anchor * 1e4 + (bracket ? marks.indexOf(bracket) : 9999);
  const here = fromStart ? -1 : order([selectedSpan()[0], undefined, session.selection.bracket]);
  const places = kind.doubts();
  if (places.length) select(...(places.find((place) => order(place) > here) ?? places[0]));
  return places.length > 0;
}

function lockAndGoOn() {
  kind.confirm();
  nextDoubt();
}

const attention = [
  { keys: ["Space"], tool: "Lock", help: "Lock it as shown, and go to the next doubt", run: lockAndGoOn },
  { keys: ["n"], help: "Go to the next doubt or difference", run: () => nextDoubt() || refuse("Nothing is marked as doubtful.") },
];

function perform(command, key) {
  prompt.close();
  if (session.view || command.anywhere) command.run(key);
}

export const help = () => showHelp(groups, kind.mouse.help, perform);

/** Run the command of a key. Returns whether there is one. */
export function onKey(name, repeated) {
  if (/^\d$/.test(name) && session.view) {
    if (!choose(Number(name))) kind.onDigit(name);
    return true;
  }
  const command = Object.values(groups).flat().find(({ keys }) => keys.includes(name));
  if (command && (command.repeats || !repeated)) perform(command, name);
  return Boolean(command);
}

function wordAt({ clientX, clientY }) {
  const cell = document.elementFromPoint(clientX, clientY)?.closest("[data-word]");
  return cell ? Number(cell.dataset.word) : null;
}

function onPress(event) {
  if (event.button) return;
  const { mark } = event.target.closest("[data-mark]")?.dataset ?? {};
  const word = wordAt(event);
  if (mark === undefined && word === null) return;
  event.preventDefault(); // the prompt that this may open keeps the focus
  if (word !== null && kind.mouse.answers(word)) return;
  prompt.close();
  if (mark !== undefined) return kind.mouse.onLabel(Number(mark));
  if (event.shiftKey) {
    drag = { from: session.selection.anchor, to: word };
    return kind.mouse.onDrag(drag.from, word);
  }
  select(word);
  if (event.target.closest(".tag")) askTag();
  else drag = { from: word, to: word };
}

function onMove(event) {
  const word = drag && wordAt(event);
  if (word === null || word === drag.to) return;
  drag.to = word;
  kind.mouse.onDrag(drag.from, word);
}

function onRelease(event) {
  const was = drag;
  drag = null;
  if (was) kind.mouse.onDrop(was.from, wordAt(event) === null ? null : was.to);
}

export function draw() {
  const { view } = session;
  if (byId("editor").hidden || view === undefined) return;
  byId("sheet").hidden = !view;
  byId("finished").hidden = Boolean(view);
  for (const [command, button] of buttons) button.disabled = !(command.able ? command.able() : view);
  if (!view) return;
  if (shown !== view.id) {
    shown = view.id;
    prompt.close();
    if (nextDoubt(true)) return;
  }
  drawFacts();
  drawText(kind);
  drawInspector(kind);
  drawDifferences();
  drawStage(kind);
}

/** `more` are commands of the page as a whole, to be listed and run with the editor's. */
export function setUp(more) {
  kind = session.workbench.formalism === "dependency" ? arcs : brackets;
  groups = { "The tree": [...kind.commands, ...attention], ...shared };
  groups["Looking around"] = [...groups["Looking around"], ...more];
  const all = Object.values(groups).flat();
  for (const place of ["tool", "decision"]) {
    put(byId(`${place}s`), all.filter((command) => command[place]).map((command) => {
      const [key] = command.keys;
      const attributes = { class: command.main && "main", title: `${command.help} (${key})`, onclick: () => perform(command) };
      buttons.set(command, el("button", attributes, command[place], !command.able && keycap(key)));
      return buttons.get(command);
    }));
  }
  byId("tools").append(el("button", { class: "quiet", onclick: help }, "More"));
  for (const id of ["stage", "text"]) byId(id).addEventListener("mousedown", onPress);
  addEventListener("mousemove", onMove);
  addEventListener("mouseup", onRelease);
  addEventListener("resize", draw);
  session.listeners.push(draw);
}
