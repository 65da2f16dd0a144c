// The one listener for keys: a key presses the first visible, enabled element that has it as `data-key`.

import { isLoading, isTooSoonFor } from "./loading.js";
import { name, send } from "./prompts.js";
import { lasting } from "./storage.js";

const SWITCH = "holdgate:keys-off";
const COMPOSING = 229;
const FIELDS = "textarea, select, [contenteditable], input:not([type=checkbox], [type=radio], [type=submit], [type=button])";
const TAKES_ENTER = "a[href], button, summary, input";

const root = document.documentElement;

export const areOn = () => !root.hasAttribute("data-keys-off");

export function turn(on) {
  root.toggleAttribute("data-keys-off", !on);
  lasting.set(SWITCH, !on);
}

// For each key, the element that it would press now.
export function controls() {
  const within = [...document.querySelectorAll("dialog[open]")].at(-1) ?? document;
  const found = new Map();
  for (const control of within.querySelectorAll("[data-key]")) {
    const isUsable = control.checkVisibility({ visibilityProperty: true }) && !control.matches(":disabled, [aria-disabled=true]");
    if (isUsable && !found.has(control.dataset.key)) found.set(control.dataset.key, control);
  }
  return found;
}

// The character first. Then the key's place, for AZERTY's digits and for scripts other than Latin.
function meanings({ key, code, shiftKey }) {
  if (shiftKey) return [key];
  const typed = key.length === 1 ? key.toLowerCase() : key; // Caps Lock
  const isForeign = /^[^\x00-\x7f]{1,2}$/u.test(key) && !/\p{Script=Latin}/u.test(key);
  const place = code.match(isForeign ? /^(?:Digit|Key)(.)$/ : /^Digit(.)$/)?.[1].toLowerCase();
  return [typed, place];
}

function isForThePage(event) {
  // Some layouts need AltGr for punctuation, and Windows reports that as Ctrl and Alt.
  const isPunctuation = event.getModifierState("AltGraph") && ["?", "/"].includes(event.key);
  if (event.metaKey || ((event.ctrlKey || event.altKey) && !isPunctuation)) return false;
  // A dialog's field keeps the focus for a moment after the dialog has closed.
  if (event.target.closest("dialog:not([open])")) return true;
  return !event.target.closest(event.key === "Enter" ? `${FIELDS}, ${TAKES_ENTER}` : FIELDS);
}

const mayRepeat = (control) => ["j", "k"].includes(control.dataset.key) && !(control.form && control.type === "submit");

function press(control) {
  if (control.matches(FIELDS)) control.focus();
  else if (control.matches("[data-asks-twice]")) name(control);
  else control.click();
  // What it unfolded may be off the screen.
  if (control.matches("summary")) control.scrollIntoView({ block: "nearest" });
}

function pressShortcut(event) {
  const live = controls();
  const control = live.get(meanings(event).find((key) => live.has(key)));
  if (!control) return;
  event.preventDefault();
  if ((!event.repeat || mayRepeat(control)) && !isLoading() && !isTooSoonFor(control)) press(control);
}

// The key that named a decision may still be down when the field gets the focus.
const isNamedBy = (event) => meanings(event).includes(document.querySelector("[data-named]")?.dataset.key ?? "");

function sendForm(event) {
  event.preventDefault();
  if (!event.repeat && !isLoading()) send(event.target.form);
}

document.addEventListener("keydown", (event) => {
  const { key, target } = event;
  // A browser that fills in a field sends a keydown with no key.
  if (!key || event.defaultPrevented || event.isComposing || event.keyCode === COMPOSING) return;
  if (key === "Escape" && target.matches(`${FIELDS}, [data-named]`) && !target.closest("dialog")) target.blur();
  else if (key === "Enter" && (event.ctrlKey || event.metaKey) && target.form) sendForm(event);
  else if (event.repeat && isNamedBy(event)) event.preventDefault();
  else if (areOn() && isForThePage(event)) pressShortcut(event);
});

const recall = () => root.toggleAttribute("data-keys-off", lasting.get(SWITCH) === true);
window.addEventListener("storage", recall);
recall();
