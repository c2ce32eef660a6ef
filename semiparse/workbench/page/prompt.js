// The line under the tree that asks for a label, a tag, a head or a note.
import { byId, el, put } from "./dom.js";

const [form, input, list] = ["prompt", "answer", "choices"].map(byId);
let asked = null;
let choices = [];
let active = 0;

export const isAsking = () => asked !== null;

/**
 * `done` gets the answer, and whether it was given with Tab. With an `inventory`, names are
 * completed, and `current` comes first. `onInput`, `onKey` and `onClose` are optional.
 */
export function ask(options) {
  close();
  asked = options;
  put(byId("question"), options.question);
  put(byId("hint"), options.hint ?? "");
  input.value = options.value ?? "";
  input.dir = options.inventory ? "ltr" : "auto";
  input.className = options.wide ? "wide" : "";
  form.hidden = false;
  byId("inspector").hidden = true;
  input.focus();
  update();
}

export function close() {
  const was = asked;
  asked = null;
  input.blur();
  form.hidden = true;
  byId("inspector").hidden = false;
  was?.onClose?.();
}

export function answer(value, onward = false) {
  const { done } = asked;
  close();
  done(value, onward);
}

export function setText(text) {
  input.value = text;
  input.select();
  update();
}

/** The names that fit: the same, then by their start, by a subtype's, and by a word of the gloss. */
function completions(typed, { names, closed }, current) {
  const low = typed.toLowerCase();
  const rank = ([name, gloss]) => {
    const own = name.toLowerCase();
    if (typed ? name === typed : name === current) return 0;
    const tests = [own === low, own.startsWith(low), own.includes(`:${low}`), ` ${gloss}`.includes(` ${low}`)];
    return tests.indexOf(true) + 1 || Infinity;
  };
  const found = names.filter((pair) => rank(pair) < Infinity).sort((a, b) => rank(a) - rank(b));
  const isNew = typed && !found.some(([name]) => name === typed) && (!closed || !found.length);
  return [...found.slice(0, 120), ...(isNew ? [[typed, "new"]] : [])];
}

function update() {
  const { inventory, current, onInput } = asked;
  choices = inventory ? completions(input.value.trim(), inventory, current) : [];
  active = input.value.trim() || choices[0]?.[0] === current ? 0 : -1;
  drawChoices();
  onInput?.(input.value.trim());
}

function drawChoices() {
  put(list, choices.map(([name, gloss], i) => {
    const pick = (event) => {
      event.preventDefault();
      answer(name);
    };
    const attributes = { id: `choice-${i}`, role: "option", title: gloss, "aria-selected": `${i === active}` };
    return el("li", { ...attributes, onmousedown: pick }, name, gloss && el("span", {}, gloss));
  }));
  input.setAttribute("aria-activedescendant", choices[active] ? `choice-${active}` : "");
  list.children[active]?.scrollIntoView({ block: "nearest" });
}

input.addEventListener("input", update);
form.addEventListener("submit", (event) => event.preventDefault());
input.addEventListener("keydown", (event) => {
  event.stopPropagation();
  if (event.isComposing) return;
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (event.key === "Escape") close();
  else if (event.key === "Enter" || event.key === "Tab") {
    const value = asked.inventory ? choices[active]?.[0] : input.value.trim();
    if (value === undefined) close();
    else answer(value, event.key === "Tab");
  } else if (step && choices.length) {
    active = active < 0 ? 0 : (active + step + choices.length) % choices.length;
    drawChoices();
  } else if (!asked.onKey?.(event)) return;
  event.preventDefault();
});
