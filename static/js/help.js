// The help sheet lists the keys that the page has at this moment, so it cannot go stale.

import { areOn, controls, turn } from "./keys.js";
import { inLocalKeys } from "./prompts.js";

// The most used first: moving, marking, deciding, the rest of the page, and the top bar.
const ORDER = ["#walk *", "#cards *", "[data-decides] *", ":not(.top *)", "*"];

const sheet = document.getElementById("help");

function row([key, control]) {
  const made = document.getElementById("help-row").content.cloneNode(true);
  made.querySelector("kbd").textContent = key;
  made.querySelector("dd").textContent = control.dataset.keyHelp;
  return made;
}

function open() {
  const listed = [...controls()].filter(([, control]) => control.dataset.keyHelp);
  const rank = ([, control]) => ORDER.findIndex((selector) => control.matches(selector));
  listed.sort((one, other) => rank(one) - rank(other));
  document.getElementById("help-keys").replaceChildren(...listed.map(row));
  for (const key of sheet.querySelectorAll("kbd")) key.textContent = inLocalKeys(key.textContent);
  document.getElementById("keys-on").checked = areOn();
  sheet.showModal();
}

document.addEventListener("click", ({ target }) => target.closest("#open-help") && open());
document.getElementById("keys-on")?.addEventListener("change", ({ target }) => turn(target.checked));
