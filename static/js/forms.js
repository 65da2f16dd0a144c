// Small helps for forms. The server checks everything again.

import { refresh } from "./live.js";

function addCriterion() {
  const total = document.getElementById("id_criteria-TOTAL_FORMS");
  const rows = document.getElementById("criteria");
  const row = document.getElementById("new-criterion").innerHTML.replaceAll("__prefix__", total.value++);
  rows.insertAdjacentHTML("beforeend", row);
  rows.lastElementChild.querySelector("input[type=text]").focus();
}

function adoptDigest(button) {
  for (const input of document.querySelectorAll("#seen, input[name=digest]")) {
    input.value = button.dataset.adoptDigest;
  }
  button.closest(".notice").remove();
  refresh();
}

function showProjectNotices() {
  const chosen = document.querySelector("#new-run [name=project]")?.value;
  for (const notice of document.querySelectorAll("[data-project]")) {
    notice.hidden = notice.dataset.project !== chosen;
  }
}

function showFailure(target, words) {
  const notice = Object.assign(document.createElement("p"), { className: "notice bad", role: "alert" });
  notice.textContent = `${words} Nothing was saved, and what you entered is still here.`;
  target.replaceChildren(notice);
}

document.addEventListener("click", ({ target }) => {
  if (target.id === "add-criterion") addCriterion();
  if (target.dataset.adoptDigest) adoptDigest(target);
});

document.addEventListener("change", ({ target }) => {
  for (const other of target.closest("[data-one-of]")?.querySelectorAll("input") ?? []) {
    if (other !== target) other.checked = false;
  }
  showProjectNotices();
});

document.addEventListener("submit", (event) => {
  const question = event.target.dataset.confirm;
  if (question && !confirm(question)) event.preventDefault();
});

// A form's list of errors takes the server's fragments, but not a whole error or sign-in page.
document.addEventListener("htmx:before:response", (event) => {
  const { target, response } = event.detail.ctx;
  if (!target?.matches("[data-errors]") || !(response.raw.redirected || response.status >= 500)) return;
  event.preventDefault();
  showFailure(target, response.raw.redirected ? "You are signed out: sign in again in another tab." : "The server failed.");
});

document.addEventListener("htmx:error", ({ detail }) => {
  if (detail.ctx?.target?.matches("[data-errors]")) showFailure(detail.ctx.target, "The server could not be reached.");
});

showProjectNotices();
