// Building the page. Text only ever becomes text nodes, so no word can be taken for markup.

export const byId = (id) => document.getElementById(id);

function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) node.addEventListener(name.slice(2), value);
    else if (value !== false && value != null) node.setAttribute(name, value);
  }
  return put(node, children);
}

export const el = (tag, attributes = {}, ...children) =>
  fill(document.createElement(tag), attributes, children);

export const svg = (tag, attributes = {}, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

/** Give a node new children. Lists are flattened, and empty values are left out. */
export function put(node, ...children) {
  node.replaceChildren(...children.flat(Infinity).filter((child) => child || child === 0));
  return node;
}

/** A class attribute, from some names and the keys whose values are true. */
export const classes = (names, more) =>
  [names, ...Object.keys(more).filter((name) => more[name])].join(" ");

/** Text in any script, which keeps its direction to itself. */
export const bdi = (text) => el("bdi", {}, text);

export const number = (value, digits = 0) =>
  value == null ? "–" : value.toLocaleString("en", { minimumFractionDigits: digits, maximumFractionDigits: digits });

export const counted = (n, noun) => `${number(n)} ${noun}${n === 1 ? "" : "s"}`;

/** Show a standing alert under a name or, with no text, take it away. */
export function alarm(name, text, action) {
  const old = byId(`alert-${name}`);
  if (text && old?.firstChild.textContent === text) return;
  old?.remove();
  if (!text) return;
  const button = action && el("button", { onclick: action.run }, action.name);
  byId("alerts").append(el("div", { id: `alert-${name}`, class: "alert" }, el("span", {}, text), button));
}
