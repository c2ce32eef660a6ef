// The sentence in hand and its selection. Requests go one at a time, in the order of the keys.
import { request } from "./api.js";
import { alarm } from "./dom.js";

export const session = {
  workbench: null,
  /** The sentence as the server last saved it; null when none is left. */
  view: undefined,
  /** The words from `anchor` to `word`, counted from 0, and perhaps a bracket over them. */
  selection: { anchor: 0, word: 0, bracket: null },
  /** A head that is being tried for the selected word. */
  trial: null,
  /** The suggestions that the last edit brought. */
  changed: new Set(),
  /** Why the last edit was refused, and perhaps how to force it. */
  refusal: null,
  /** Whether saving has stopped, after a failure or a stale edit. */
  halted: false,
  jobs: [],
  listeners: [],
};

const trail = { visits: [], at: -1, left: null };
let lastAction = performance.now();

export const announce = () => session.listeners.forEach((listener) => listener());
export const keyOf = (mark) => `${mark.a} ${mark.b} ${mark.label}`;

export function selectedSpan() {
  const { anchor, word } = session.selection;
  return [Math.min(anchor, word), Math.max(anchor, word) + 1];
}

export function select(word, anchor = word, bracket = null) {
  const within = (index) => Math.max(0, Math.min(session.view.words.length - 1, index));
  session.selection = { word: within(word), anchor: within(anchor), bracket };
  session.refusal = null;
  announce();
}

export function refuse(text, force) {
  session.refusal = { text, force };
  announce();
}

/** Where a bracket is in the present view: by its words and label, or else by its words. */
export function findBracket(bracket) {
  const { marks } = session.view;
  if (marks.includes(bracket)) return marks.indexOf(bracket);
  const exact = marks.findIndex((mark) => keyOf(mark) === keyOf(bracket));
  return exact >= 0 ? exact : marks.findIndex((mark) => mark.a === bracket.a && mark.b === bracket.b);
}

function take(view, edited) {
  const old = session.view;
  const same = view && old?.id === view.id;
  const before = new Set(old?.marks.map(keyOf));
  session.view = view;
  session.changed = new Set(same && edited ? view.marks.filter((m) => m.lock < 2 && !before.has(keyOf(m))).map(keyOf) : []);
  if (!view) return announce();
  const { word, anchor, bracket } = same ? session.selection : { word: 0, anchor: 0 };
  if (!same) lastAction = performance.now();
  const visit = { id: view.id, review: view.final };
  if (edited) trail.visits[trail.at] = visit;
  else if (trail.visits[trail.at]?.id !== view.id) {
    trail.visits = [...trail.visits.filter(({ id }) => id !== view.id), visit];
    trail.at = trail.visits.length - 1;
  }
  const earlier = same && session.refusal;
  select(word, anchor, (bracket && view.marks[findBracket(bracket)]) ?? null);
  if (view.warning || earlier) refuse(view.warning ?? earlier.text, earlier?.force);
}

function enqueue(job) {
  if (session.halted) return refuse("Nothing more can be saved until the message above is dealt with.");
  session.jobs.push(job);
  if (session.jobs.length === 1) work();
  else announce();
}

async function work() {
  session.halted = false;
  session.refusal = null;
  alarm("save");
  while (session.jobs.length) {
    announce();
    const [job] = session.jobs;
    try {
      await job.run();
    } catch (fault) {
      if (fault.kind === "stale") return stale(fault);
      if (fault.kind !== "refused" && fault.kind !== "clash") return failed(fault, job);
      session.jobs.length = 1; // the keys that followed took this edit for granted
      refuse(fault.message, fault.kind === "clash" && job.force);
      if (!session.view) alarm("save", fault.message);
    }
    session.jobs.shift();
  }
  announce();
}

function failed(fault, job) {
  session.halted = true;
  const what = job.saves ? "Not saved" : "Not loaded";
  alarm("save", `${what}: ${fault.message}`, { name: "Try again", run: work });
  announce();
}

function stale(fault) {
  const { id, final } = session.view;
  const reload = async () => {
    const answer = await request("open", { id, review: final }).catch((error) => {
      if (error.kind !== "refused") throw error;
      return request("next", {});
    });
    take(answer.sentence);
  };
  session.jobs = [{ run: reload }];
  session.halted = true;
  alarm("save", `Not saved: ${fault.message}`, { name: "Load the latest", run: work });
  announce();
}

async function save(action, given) {
  const { id, revision } = session.view;
  const seconds = (performance.now() - lastAction) / 1000;
  const { sentence } = await request("edit", { id, revision, action, given, seconds });
  lastAction = performance.now();
  trail.left = null;
  take(sentence, true);
}

/** Send an edit. `given` may be a function, which is asked when the edit's turn comes. */
export function edit(action, given = {}) {
  const { id } = session.view;
  const argue = () => (typeof given === "function" ? given() : given);
  const run = async () => {
    if (session.view?.id === id) await save(action, argue());
  };
  enqueue({ run, saves: true, force: () => edit(action, () => ({ ...argue(), force: true })) });
}

/** Accept, skip or the like, and go on. A tree that has changed unseen is not accepted. */
export function decide(action, given = {}) {
  const seen = session.view;
  const run = async () => {
    if (session.view?.id !== seen.id) return;
    if (action === "accept" && session.view !== seen && session.changed.size) {
      return refuse("The rest of the tree has changed. Look at it, and accept again.");
    }
    await save(action, given);
    const { id, final, revision, differences } = session.view;
    trail.left = { id, review: final, revision };
    session.jobs.splice(1, Infinity, { run: () => advance(action === "accept" && differences.length) });
  };
  enqueue({ run, saves: true });
}

async function advance(adjudicating) {
  const [row] = adjudicating ? (await request("sentences", { which: "disputed" })).rows : [];
  take((await (row ? request("open", { id: row.id, review: true }) : request("next", {}))).sentence);
}

export const next = () => enqueue({ run: advance });

export const open = (id, review = false) =>
  enqueue({ run: async () => take((await request("open", { id, review })).sentence) });

/** Undo in this sentence or, if nothing is done here yet, the decision that led to it. */
export function undo() {
  const run = async () => {
    const { left } = trail;
    if (left && session.view?.revision !== left.revision) {
      take((await request("open", { id: left.id, review: left.review })).sentence);
      if (session.view.revision !== left.revision) return;
    }
    if (session.view) await save("undo", {});
  };
  enqueue({ run, saves: true });
}

export const canUndo = () => Boolean(session.view?.undo || trail.left);

/** Go back or forward among the sentences that this annotator has had. */
export function travel(step) {
  const run = async () => {
    trail.left = null;
    const at = trail.at + (session.view ? step : Math.max(step, 0));
    if (at >= trail.visits.length) return advance();
    if (at < 0) return refuse("This is the earliest; all the others are under Sentences.");
    trail.at = at;
    take((await request("open", trail.visits[at])).sentence);
  };
  enqueue({ run });
}

export async function begin() {
  const { rows } = await request("sentences", { which: "mine" });
  trail.visits = rows.map(({ id }) => ({ id, review: false })).reverse();
  trail.at = trail.visits.length;
  next();
}

addEventListener("beforeunload", (event) => {
  if (session.jobs.some((job) => job.saves)) event.preventDefault();
});
