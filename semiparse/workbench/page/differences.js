// Adjudication: the list of places where annotators differ, each with their views to choose from.
import { bdi, byId, classes, el, put } from "./dom.js";
import { edit, select, selectedSpan, session } from "./session.js";

let at = 0;

function turnTo(index) {
  at = index;
  const { start, end, what } = session.view.differences[index];
  select(what === "words" ? start : end - 1, start);
}

/** Select the next difference that is not settled. Returns whether there is one. */
export function nextDifference(fromStart) {
  const open = session.view.differences.flatMap((difference, i) => (difference.settled ? [] : [i]));
  if (open.length) turnTo(open.find((i) => fromStart || i > at) ?? open[0]);
  return open.length > 0;
}

/** Take one view of the selected difference. Returns whether there is such a view. */
export function choose(number, index = at) {
  const option = session.view.differences[index]?.options[number - 1];
  if (option) {
    at = index;
    edit(option.action, option.given);
    nextDifference();
  }
  return Boolean(option);
}

export function drawDifferences() {
  const { differences, words } = session.view;
  const panel = byId("differences");
  panel.hidden = !differences.length;
  const [start, end] = selectedSpan();
  const isSelected = (difference) => difference?.start === start && (difference.end === end || difference.what === "words");
  if (!isSelected(differences[at])) at = differences.findIndex(isSelected);
  const open = differences.filter((difference) => !difference.settled).length;
  put(panel,
    el("h2", {}, open ? `${open} of ${differences.length} to settle` : "All settled"),
    differences.map((difference, i) => {
      const forms = words.slice(difference.start, difference.end).map((word) => word.form);
      return el("div", { class: classes("difference", { chosen: i === at }) },
        el("div", { onclick: () => turnTo(i) },
          el("span", { class: "soft" }, `${difference.what} `), bdi(forms.length > 6 ? `${forms[0]} … ${forms.at(-1)}` : forms.join(" "))),
        difference.options.map((option, n) =>
          el("button", { "aria-pressed": `${option.chosen}`, onclick: () => choose(n + 1, i) },
            el("kbd", {}, n + 1), el("span", {}, option.text), el("bdi", { class: "soft" }, option.by.join(", ")))));
    }));
  panel.querySelector(".chosen")?.scrollIntoView({ block: "nearest" });
}
