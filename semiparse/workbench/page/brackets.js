// Drawing a constituency tree. A bracket holds the words from `a` up to `b`, in reading order.
import { svg } from "./dom.js";
import { session } from "./session.js";
import { label, stateOf } from "./stage.js";

/** The index of each bracket's parent, or -1. */
export function parents(marks) {
  const around = [];
  return marks.map((mark, index) => {
    while (around.length && marks[around.at(-1)].b <= mark.a) around.pop();
    const parent = around.at(-1) ?? -1;
    around.push(index);
    return parent;
  });
}

/** The index of the lowest bracket around some words, or -1. */
export const lowestAround = (start, end) =>
  session.view.marks.findLastIndex((mark) => mark.a <= start && end <= mark.b);

export function levels(marks) {
  const found = marks.map(() => 1);
  const above = parents(marks);
  for (let i = marks.length - 1; i >= 0; i--) {
    if (above[i] >= 0) found[above[i]] = Math.max(found[above[i]], found[i] + 1);
  }
  return found;
}

export function wordState(index) {
  const edge = (mark) => mark.doubtful && (mark.a === index || mark.b === index + 1);
  return { doubtful: session.view.marks.some(edge) };
}

export function draw({ xs, levels, y }) {
  const { view: { marks }, selection: { bracket } } = session;
  const above = parents(marks);
  const children = marks.map(() => []);
  xs.forEach((x, word) => children[lowestAround(word, word + 1)]?.push({ x, y: y(0) }));
  const [paths, labels] = [[], []];
  for (let i = marks.length - 1; i >= 0; i--) {
    const own = children[i].sort((one, other) => one.x - other.x);
    const [first, last, top, chosen] = [own[0], own.at(-1), y(levels[i]), marks[i] === bracket];
    const x = (first.x + last.x) / 2;
    const r = Math.min(8, x - first.x);
    const frame = `M${first.x} ${first.y}V${top + r}q0 ${-r} ${r} ${-r}H${last.x - r}q${r} 0 ${r} ${r}V${last.y}`;
    const inner = own.slice(1, -1).map((child) => `M${child.x} ${top}V${child.y}`);
    const d = own.length > 1 ? frame + inner.join("") : `M${x} ${top}V${first.y}`;
    paths.push(svg("path", { class: stateOf(marks[i], chosen), d }));
    labels.unshift(label(marks[i], i, chosen, { x, y: top, ends: [first.x, last.x] }));
    children[above[i]]?.push({ x, y: top });
  }
  return { paths, labels };
}
