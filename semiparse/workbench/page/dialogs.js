// Modal dialogs.
import { el } from "./dom.js";

export function show(...content) {
  const dialog = el("dialog", { onclose: () => dialog.remove() }, content);
  document.body.append(dialog);
  dialog.showModal();
  return dialog;
}

/** Ask for some fields. Resolves to their values by name, or to null if the person cancels. */
export function ask(title, fields, { verb = "Save", note } = {}) {
  return new Promise((resolve) => {
    const inputs = fields.map(({ name, value = "", rows, type }) =>
      Object.assign(el(rows ? "textarea" : "input", { name, rows, type, dir: "auto", autocomplete: "off" }), { value }));
    const done = (event) => {
      event.preventDefault();
      resolve(Object.fromEntries(inputs.map((input) => [input.name, input.value])));
      dialog.close();
    };
    const dialog = show(el("form", { onsubmit: done },
      el("h2", {}, title),
      note && el("p", { class: "soft" }, note),
      fields.map((field, i) => el("label", {}, field.label, inputs[i])),
      el("div", { class: "row" },
        el("button", { type: "button", onclick: () => dialog.close() }, "Cancel"),
        el("button", { class: "main" }, verb))));
    dialog.addEventListener("close", () => resolve(null));
  });
}
