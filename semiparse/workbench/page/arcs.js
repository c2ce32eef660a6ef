// Drawing a dependency tree. In an arc, `a` is the head and `b` the word, counted from 1.
import { svg } from "./dom.js";
import { session } from "./session.js";
import { label, stateOf } from "./stage.js";

const NEAR = 150; // a long arc has its label this close to its word, to be seen along with it

export const arcOf = (index) => session.view.marks.find((mark) => mark.b === index + 1);
const reach = (arc) => Math.abs(arc.a - arc.b);

/** Each arc lies one level above the shorter ones that it spans or crosses. */
export function levels(arcs) {
  const tops = [];
  const found = new Map();
  for (const arc of arcs.filter((arc) => arc.a).sort((one, other) => reach(one) - reach(other))) {
    const gaps = Array.from({ length: reach(arc) }, (_, i) => Math.min(arc.a, arc.b) + i);
    const level = 1 + Math.max(...gaps.map((gap) => tops[gap] ?? 0));
    for (const gap of gaps) tops[gap] = level;
    found.set(arc, level);
  }
  return arcs.map((arc) => found.get(arc) ?? 1 + Math.max(0, tops[arc.b - 1] ?? 0, tops[arc.b] ?? 0));
}

export function wordState(index) {
  const arc = arcOf(index);
  const head = session.trial ?? arcOf(session.selection.word)?.a;
  return { related: head === index + 1, headless: !arc, doubtful: arc?.doubtful };
}

function arrow(from, to, top, bottom, state) {
  const r = Math.sign(to - from) * Math.min(10, Math.abs(to - from) / 2);
  const over = `M${from} ${bottom}V${top + 10}q0 -10 ${r} -10H${to - r}q${r} 0 ${r} 10`;
  return [
    svg("path", { class: state, d: `${from === to ? `M${to} ${top}` : over}V${bottom - 6}` }),
    svg("path", { class: `${state} tip`, d: `M${to} ${bottom}l-4 -8h8z` }),
  ];
}

export function draw({ xs, levels, y }) {
  const { view: { marks, words }, selection: { word }, trial } = session;
  const paths = [];
  const labels = marks.map((arc, index) => {
    const [to, top, chosen] = [xs[arc.b - 1], y(levels[index]), arc.b === word + 1];
    const side = arc.a && Math.sign(to - xs[arc.a - 1]);
    const outer = marks.filter((o) => o.a === arc.a && (o.b - o.a) * (arc.b - arc.a) > 0 && reach(o) > reach(arc));
    const from = arc.a ? xs[arc.a - 1] + side * Math.min(8 + 4 * outer.length, 24) : to;
    paths[chosen ? "push" : "unshift"](arrow(from, to, top, y(0), stateOf(arc, chosen)));
    const x = to - side * Math.min(Math.abs(to - from) / 2, NEAR);
    return label(arc, index, chosen, { x, y: top, ends: [from, to], far: ` \u2068${words[arc.b - 1].form}\u2069` });
  });
  if (trial !== null && trial !== word + 1) {
    const top = y(Math.max(1, ...levels.filter((_, i) => (marks[i].b - trial) * (marks[i].b - word - 1) <= 0)) + 0.5);
    paths.push(arrow(trial ? xs[trial - 1] : xs[word], xs[word], top, y(0), "part trial"));
  }
  return { paths, labels };
}
