// From keys to commands, and the help that lists them.
import { show } from "./dialogs.js";
import { el } from "./dom.js";

const SIGNS = {
  ArrowLeft: "←", ArrowRight: "→", ArrowUp: "↑", ArrowDown: "↓", Enter: "↵", Delete: "Del", Backspace: "⌫",
  Shift: "⇧", Ctrl: /Mac|iP/.test(navigator.platform) ? "⌘" : "Ctrl",
};

/** A key's name, such as Ctrl+Shift+z. On a keyboard of another script, letters go by their place. */
export function nameOf(event) {
  let key = event.key === " " ? "Space" : event.key;
  if (!/^[ -~]+$/.test(key) && /^(Key|Digit)/.test(event.code)) key = event.code.at(-1);
  const isLetter = /^[a-z]$/i.test(key);
  const control = (event.ctrlKey || event.metaKey) && !event.getModifierState("AltGraph");
  const shift = event.shiftKey && (isLetter || key.length > 1);
  const alt = event.altKey && (isLetter || key.length > 1 || /\d/.test(key));
  return [alt && "Alt", control && "Ctrl", shift && "Shift", isLetter ? key.toLowerCase() : key].filter(Boolean).join("+");
}

export const keycap = (name) =>
  el("kbd", {}, name.split(/\+(?=.)/).map((key) => SIGNS[key] ?? (key.length > 1 ? key : key.toUpperCase())).join(" "));

/** List the commands. Each line is a button too, so that the mouse reaches them all. */
export function showHelp(groups, note, perform) {
  const line = (command) => {
    const run = () => {
      dialog.close();
      perform(command, command.keys.at(-1));
    };
    return el("button", { onclick: run }, command.help, el("span", {}, command.keys.slice(0, 2).map(keycap)));
  };
  const sections = Object.entries(groups).map(([title, list]) => el("section", {}, el("h3", {}, title), list.map(line)));
  const dialog = show(el("div", { class: "keys", tabindex: -1, autofocus: true }, sections), el("p", { class: "soft" }, note));
  dialog.addEventListener("click", (event) => event.target === dialog && dialog.close());
}
