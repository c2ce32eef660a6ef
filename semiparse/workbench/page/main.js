// Starts the page, and switches between its views.
import { request } from "./api.js";
import { alarm, byId } from "./dom.js";
import * as editor from "./editor.js";
import * as header from "./header.js";
import { nameOf } from "./keys.js";
import { drawProgress } from "./progress.js";
import { drawSentences } from "./sentences.js";
import { begin, next, open, session } from "./session.js";

function openSentence(id, review) {
  turnTo("editor");
  open(id, review);
}

const VIEWS = { editor: editor.draw, sentences: drawSentences, progress: drawProgress };

function turnTo(view) {
  for (const button of document.querySelectorAll("nav button")) {
    byId(button.dataset.view).hidden = button.dataset.view !== view;
    button.setAttribute("aria-current", button.dataset.view === view ? "page" : "false");
  }
  document.activeElement.blur();
  VIEWS[view](openSentence);
}

function backToEditor() {
  turnTo("editor");
  if (session.view === null) next();
}

const COMMANDS = [
  { keys: ["g"], help: "Sentences: go to any of them", run: () => turnTo("sentences"), anywhere: true },
  { keys: ["Shift+g"], help: "Progress", run: () => turnTo("progress"), anywhere: true },
  { keys: ["?", "F1"], help: "This list", run: editor.help, anywhere: true },
];

function onKey(event) {
  if (document.querySelector("dialog[open]") || event.target.closest("dialog")) return;
  const name = nameOf(event);
  if (name === "Escape") return backToEditor();
  if (event.target.matches("input, tr") && !event.ctrlKey && name !== "F1") return;
  if (event.target.matches("button") && ["Enter", "Space"].includes(name)) return;
  const general = COMMANDS.find(({ keys }) => keys.includes(name));
  general?.run();
  if (general || (!byId("editor").hidden && editor.onKey(name, event.repeat))) event.preventDefault();
}

addEventListener("unhandledrejection", ({ reason }) =>
  alarm("page", reason.message, { name: "Reload", run: () => location.reload() }));

while (!session.workbench) {
  session.workbench = await request("workbench").catch((fault) => {
    if (fault.kind === "failed") throw fault;
    return header.signIn(fault.kind === "unknown", fault.message);
  });
}
header.setUp();
editor.setUp(COMMANDS);
for (const button of document.querySelectorAll("nav button")) {
  const { view } = button.dataset;
  button.addEventListener("click", () => (view === "editor" ? backToEditor() : turnTo(view)));
}
byId("help").addEventListener("click", editor.help);
addEventListener("keydown", onKey);
// A button that is clicked does not keep the focus, or Enter and Space would press it again.
addEventListener("click", ({ target, detail }) => detail && target.closest("button")?.blur());
turnTo("editor");
await begin();
