// The progress view: the learning curve, counts, agreement, and the trees that the model doubts.
import { request } from "./api.js";
import { chart } from "./chart.js";
import { bdi, byId, counted, el, number, put } from "./dom.js";
import { sentenceRow } from "./sentences.js";

const card = (title, ...content) => el("section", { class: "card" }, el("h2", {}, title), content);
const soft = (text) => el("p", { class: "soft" }, text);

const figures = (heads, rows) =>
  el("table", { class: "figures" },
    el("thead", {}, el("tr", {}, heads.map((head) => el("th", {}, head)))),
    el("tbody", {}, rows.map((row) => el("tr", {}, row.map((cell) => el("td", {}, cell))))));

function curves({ curve, metric, splits }) {
  const scored = curve.filter((point) => point.score !== null);
  return ["sentences", "minutes"].map((cost) => {
    const title = `${metric} against ${cost}`;
    if (!scored.length) return card(title, soft("The curve starts once there are a model and an accepted dev sentence."));
    return card(title, chart(scored.map((point) => [point[cost], point.score]), title),
      soft(`Now ${number(scored.at(-1).score, 1)}. Every point is scored on today's dev trees: ${number(splits.dev.accepted)} so far.`));
  });
}

function agreement({ agreement: pairs, formalism }) {
  const names = formalism === "dependency" ? ["UAS", "LAS"] : ["Unlabelled F1", "F1"];
  return pairs.length > 0 && card("Agreement", figures(
    ["Annotators", "Sentences", "With other words", ...names, "Tags", "κ of tags"],
    pairs.map((pair) => [
      bdi(pair.annotators.join(" · ")), number(pair.sentences), number(pair.other_words),
      ...[pair.unlabelled, pair.labelled, pair.tags].map((value) => number(value, 1)), number(pair.kappa, 2),
    ])));
}

function doubts({ doubts: rows }, open) {
  const line = (row) => sentenceRow(() => open(row.id, true),
    el("td", { class: "name" }, bdi(row.name)),
    el("td", { class: "sentence" }, el("div", { dir: "auto" }, row.text), el("div", { class: "remark" }, row.reason)),
    el("td", { class: "name" }, `${number(100 * row.doubt)}% sure`));
  return card("Accepted trees that the model most doubts",
    soft(rows.length ? "Each was parsed by a model that had not learned from it." : "None yet."),
    el("table", {}, el("tbody", {}, rows.map(line))));
}

export async function drawProgress(open) {
  const status = await request("progress");
  const kinds = ["sentences", "accepted", "unfinished", "disputed"];
  put(byId("progress"), el("div", { class: "column" },
    el("div", { class: "pair" }, curves(status)),
    el("div", { class: "pair" },
      card("Treebank",
        figures(["", ...kinds], Object.entries(status.splits).map(([split, counts]) => [split, ...kinds.map((kind) => number(counts[kind]))])),
        status.flagged > 0 && soft(`${counted(status.flagged, "sentence")} flagged`)),
      card("Annotators", figures(["", "accepted", "minutes"], status.annotators.map((row) => [bdi(row.name), number(row.accepted), number(row.minutes)])))),
    agreement(status),
    doubts(status, open)));
}
