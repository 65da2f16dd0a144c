// Keeps a run reserved while its reader is active, and works the menus that assign runs.

import { refresh } from "./live.js";

const RENEW_MILLISECONDS = 60_000;
const ACTIVITY = ["keydown", "pointerdown", "pointermove", "wheel", "touchstart"];

const reservation = () => document.getElementById("reservation");

let activeAt = Date.now();
let askedAt = 0;
let asking = false;
let left = false;

function send(action) {
  const body = new URLSearchParams(new FormData(reservation()));
  body.set("do", action);
  const request = { method: "POST", body, headers: { "HX-Request": "true" }, keepalive: true };
  // A reservation is only a courtesy: if this fails, it runs out or is asked for again.
  return fetch(reservation().action, request).catch(() => {});
}

async function reserve() {
  if (!reservation() || reservation().dataset.holder === "colleague" || asking || left || document.hidden) return;
  [asking, askedAt] = [true, Date.now()];
  await send("reserve");
  asking = false;
}

function noteActivity() {
  activeAt = Date.now();
  if (activeAt - askedAt > RENEW_MILLISECONDS) reserve();
}

// The run may just have become this person's turn, or a colleague may have left it.
function reserveIfFree() {
  if (reservation()?.dataset.holder === "nobody" && Date.now() - activeAt < RENEW_MILLISECONDS) reserve();
}

function arrive() {
  [left, askedAt] = [false, 0];
  noteActivity();
}

function leave() {
  left = true;
  if (reservation()) send("release");
}

function closeMenus(except) {
  for (const menu of document.querySelectorAll("details.assign[open]")) {
    if (menu === except) continue;
    if (menu.contains(document.activeElement)) menu.querySelector("summary").focus({ preventScroll: true });
    menu.open = false;
  }
}

function guessTimeZone(select) {
  const here = Intl.DateTimeFormat().resolvedOptions().timeZone;
  if ([...select.options].some((option) => option.value === here)) select.value = here;
}

for (const type of ACTIVITY) document.addEventListener(type, noteActivity, { passive: true });
document.addEventListener("visibilitychange", () => document.hidden || noteActivity());
addEventListener("pageshow", ({ persisted }) => persisted && arrive());
addEventListener("pagehide", leave);

document.addEventListener("htmx:after:swap", reserveIfFree);
document.addEventListener("htmx:after:request", ({ detail }) => {
  if (!detail.ctx.sourceElement.matches("[data-turn]")) return;
  closeMenus();
  refresh();
});
document.addEventListener("click", ({ target }) => {
  closeMenus(target.closest("details.assign"));
  document.getElementById("turn-errors")?.replaceChildren();
});
document.addEventListener("keydown", ({ key }) => key === "Escape" && closeMenus());

document.querySelectorAll("[data-guess-zone]").forEach(guessTimeZone);
arrive();
