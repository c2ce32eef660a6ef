// A line chart.
import { number, svg } from "./dom.js";

const [WIDTH, HEIGHT, LEFT, RIGHT, TOP, BOTTOM] = [520, 220, 36, 16, 10, 24];

/** Round numbers that cover a range. */
function ticks(least, most) {
  const rough = Math.max(most - least, 1) / 4;
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = [1, 2, 5, 10].map((n) => n * power).find((n) => n >= rough);
  const first = Math.floor(least / step);
  return Array.from({ length: Math.max(2, Math.ceil(most / step) - first + 1) }, (_, i) => (first + i) * step);
}

/** `points` are pairs of x and y. */
export function chart(points, title) {
  const across = ticks(0, Math.max(...points.map(([x]) => x)));
  const up = ticks(Math.min(...points.map(([, y]) => y)), Math.max(...points.map(([, y]) => y)));
  const scale = (marks, from, to) => (value) => from + ((to - from) * (value - marks[0])) / (marks.at(-1) - marks[0]);
  const [x, y] = [scale(across, LEFT, WIDTH - RIGHT), scale(up, HEIGHT - BOTTOM, TOP)];
  const shown = (value) => number(value, value % 1 ? 1 : 0);
  return svg("svg", { class: "chart", viewBox: `0 0 ${WIDTH} ${HEIGHT}`, role: "img", "aria-label": title },
    up.map((value) => [
      svg("line", { class: "rule", x1: LEFT, x2: WIDTH - RIGHT, y1: y(value), y2: y(value) }),
      svg("text", { x: LEFT - 6, y: y(value) + 4, "text-anchor": "end" }, shown(value)),
    ]),
    across.map((value) => svg("text", { x: x(value), y: HEIGHT - 6, "text-anchor": "middle" }, shown(value))),
    svg("polyline", { points: points.map(([a, b]) => `${x(a)},${y(b)}`).join(" ") }),
    points.map(([a, b]) => svg("circle", { cx: x(a), cy: y(b), r: 3 }, svg("title", {}, `${shown(a)}: ${number(b, 1)}`))));
}
