// The header: whether all is saved, what the trainer is doing, who is annotating, and the theme.
import { identify, request } from "./api.js";
import { ask } from "./dialogs.js";
import { alarm, bdi, byId, counted, number, put } from "./dom.js";
import { isAsking } from "./prompt.js";
import { open, session } from "./session.js";

const DOING = { training: "retraining…", choosing: "choosing sentences…", checking: "checking trees…" };
let accepted = 0;
let hadNoModel = false;

function drawSaved() {
  const saving = session.jobs.some((job) => job.saves);
  put(byId("saved"), session.halted ? "Not saved" : saving ? "Saving…" : `${number(accepted)} accepted · all saved`);
  byId("saved").className = session.halted ? "failed" : "";
  document.body.setAttribute("aria-busy", session.jobs.length > 0 && !session.halted);
}

function drawModel({ training: { doing, failure }, models, trained, metric }) {
  const parts = [
    models.join(" + ") || "no model yet",
    trained?.sentences > 0 && counted(trained.sentences, "tree"),
    trained?.score != null && `dev ${metric} ${number(trained.score, 1)}`,
    failure ? "retraining failed" : DOING[doing],
  ];
  put(byId("model"), parts.filter(Boolean).join(" · "));
  byId("model").className = `pill ${failure ? "failed" : DOING[doing] ? "busy" : ""}`;
  alarm("training", failure && `${failure} Your edits are still saved.`);
}

/** The first model proposes a tree for the sentence in hand, unless work on it has begun. */
function suggestIfBlank() {
  const { view, jobs } = session;
  if (view?.status === "open" && !view.undo && !jobs.length && !isAsking()) open(view.id, view.final);
}

async function poll() {
  try {
    const state = await request("state");
    ({ accepted } = state);
    drawModel(state);
    drawSaved();
    if (state.models.length && hadNoModel) suggestIfBlank();
    hadNoModel = !state.models.length;
    alarm("server");
  } catch (fault) {
    const action = fault.kind === "unknown" && { name: "Sign in", run: () => signIn(true) };
    alarm("server", !session.halted && fault.message, action);
  }
  setTimeout(poll, document.hidden ? 10_000 : 1500);
}

/** Ask for a token, or where none is needed for a name, and start again as that annotator. */
export async function signIn(withToken, note) {
  const name = withToken ? "token" : "annotator";
  const field = { name, label: withToken ? "Your token" : "Your name", type: withToken && "password" };
  const given = await ask("Who is annotating?", [field], { verb: "Go on", note });
  if (!given) return;
  identify(name, given[name].trim());
  if (session.workbench) location.reload();
}

function setTheme(theme) {
  document.documentElement.dataset.theme = theme;
  localStorage.setItem("theme", theme);
}

export function setUp() {
  const { name, annotator, tokens } = session.workbench;
  document.title = `${name} · semiparse`;
  put(byId("project"), bdi(name));
  put(byId("annotator"), bdi(annotator)).addEventListener("click", () => signIn(tokens));
  setTheme(localStorage.getItem("theme") ?? "");
  byId("theme").addEventListener("click", () => {
    const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
    setTheme((document.documentElement.dataset.theme || system) === "dark" ? "light" : "dark");
  });
  session.listeners.push(drawSaved);
  poll();
}
