// Walk a list of runs with j and k, and open one with Enter. The cursor belongs to a run, not to a place.

import { refresh } from "./live.js";

const MINUTE = 60_000;

const rows = () => [...document.querySelectorAll("[data-rows] > li")];
const link = (row) => row?.querySelector("a");

let cursor = null;
let drawn = [];

// When its run has left the list, the cursor goes to the nearest that was below it, or else above.
function current() {
  const ids = rows().map((row) => row.id);
  const place = Math.max(0, drawn.indexOf(cursor));
  const nearest = [cursor, ...drawn.slice(place), ...drawn.slice(0, place).reverse(), ids[0]];
  return document.getElementById(nearest.find((id) => ids.includes(id)));
}

function draw() {
  cursor = current()?.id;
  drawn = rows().map((row) => row.id);
  for (const row of document.querySelectorAll(".run-row")) row.classList.toggle("cursor", row.id === cursor);
}

function move(step) {
  const row = rows()[rows().indexOf(current()) + step] ?? current();
  link(row).focus({ preventScroll: true });
  row.scrollIntoView({ block: "nearest" });
}

function isForSomethingElse(event) {
  const typing = event.target.isContentEditable || event.target.matches("textarea, select, input:not([type=checkbox])");
  const composing = event.isComposing || event.keyCode === 229;
  const modified = event.ctrlKey || event.metaKey || event.altKey || event.shiftKey;
  return typing || composing || modified || event.defaultPrevented || document.querySelector("dialog[open]");
}

document.addEventListener("keydown", (event) => {
  if (!current() || isForSomethingElse(event)) return;
  const step = { j: 1, k: -1 }[event.key];
  if (step) move(step);
  // A link or button that has the focus takes Enter itself.
  if (event.key === "Enter" && !event.repeat && !event.target.closest("a, button, summary, input")) {
    link(current()).click();
  }
});

document.addEventListener("focusin", ({ target }) => {
  cursor = target.closest("[data-rows] > li")?.id ?? cursor;
  draw();
});

document.addEventListener("htmx:after:swap", draw);
draw();

// Waits grow and runs fall overdue without anything happening that the socket could tell of.
setInterval(() => document.querySelector(".run-row") && !document.hidden && refresh(), MINUTE);
