// The lists of sentences, from which any one is opened, and the way to add text.
import { request } from "./api.js";
import { ask } from "./dialogs.js";
import { alarm, bdi, byId, counted, el, put } from "./dom.js";

const LISTS = {
  mine: "Mine", unfinished: "Unfinished", flagged: "Flagged", skipped: "Skipped",
  disputed: "To adjudicate", accepted: "Accepted", all: "All text",
};
let which = "mine";

/** A table row that opens a sentence on a click or Enter. The arrow keys go from row to row. */
export function sentenceRow(open, ...cells) {
  const onkeydown = ({ key, currentTarget: row }) => {
    if (key === "Enter") open();
    else ({ ArrowDown: row.nextElementSibling, ArrowUp: row.previousElementSibling })[key]?.focus();
  };
  return el("tr", { tabindex: 0, onclick: open, onkeydown }, cells);
}

function line(row, open) {
  const review = row.status === "disputed" || which === "flagged";
  return sentenceRow(() => open(row.id, review),
    el("td", { class: "name", title: row.name }, bdi(row.name)),
    el("td", { class: "sentence" }, el("div", { dir: "auto" }, row.text), row.notes.map((note) => el("div", { class: "remark", dir: "auto" }, note))),
    el("td", {}, row.split !== "train" && el("span", { class: `pill ${row.split}` }, row.split)),
    el("td", {}, row.status !== "unannotated" && el("span", { class: `pill ${row.status}` }, row.status)),
    el("td", { class: "name" }, bdi(row.by.join(", "))));
}

export async function drawSentences(open) {
  const body = el("tbody");
  const foot = el("p", { class: "soft" });
  let latest = 0;
  const load = async (offset = 0) => {
    const turn = ++latest;
    const { rows, more } = await request("sentences", { which, search: search.value, offset });
    if (turn !== latest) return;
    put(body, offset > 0 && [...body.children], rows.map((row) => line(row, open)));
    put(foot, more ? el("button", { onclick: () => load(offset + rows.length) }, "More") : !body.children.length && "There are none.");
    for (const tab of tabs) tab.setAttribute("aria-pressed", tab.value === which);
  };
  const addText = async (_, value = "") => {
    const note = "Raw text is split into sentences and words. A blank line ends a paragraph.";
    const given = await ask("Add text", [{ name: "text", label: "Text", rows: 12, value }], { verb: "Add", note });
    if (!given) return;
    try {
      const { added } = await request("text", given);
      alarm("text");
      which = "all";
      await load();
      foot.append(` Added ${counted(added, "sentence")}.`);
    } catch (fault) {
      alarm("text", `Not added: ${fault.message}`, { name: "Try again", run: () => addText(_, given.text) });
    }
  };
  const turnTo = (value) => {
    which = value;
    return load();
  };
  const tabs = Object.entries(LISTS).map(([value, name]) => el("button", { value, onclick: () => turnTo(value) }, name));
  const toRows = ({ key }) => ["ArrowDown", "Enter"].includes(key) && body.firstChild?.focus();
  const search = el("input", { type: "search", dir: "auto", placeholder: "Search the text, or give an id", oninput: () => load(), onkeydown: toRows });
  put(byId("sentences"), el("div", { class: "column" },
    el("div", { class: "row" }, tabs, search, el("button", { onclick: addText }, "Add text…")),
    el("div", { class: "card" }, el("table", {}, body), foot)));
  search.focus();
  await load();
}
