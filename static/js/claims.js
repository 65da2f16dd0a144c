// Selecting a claim shows its evidence. The selection outlives live updates of the same revision.

let selected = null;
let revision = null;

const cards = () => [...document.querySelectorAll("[data-card]")];

function worst() {
  const risks = cards().map((card) => Number(card.dataset.risk));
  return risks.indexOf(Math.max(...risks));
}

function draw() {
  const all = cards();
  if (!all.length) return;
  const shown = document.getElementById("conclusion").dataset.revision;
  if (shown !== revision || selected >= all.length) [revision, selected] = [shown, worst()];
  all.forEach((card, number) => (card.hidden = number !== selected));
  for (const span of document.querySelectorAll(".claim")) {
    span.classList.toggle("selected", Number(span.dataset.claim) === selected);
  }
  document.getElementById("claim-position").textContent = `claim ${selected + 1} of ${all.length}`;
}

function select({ target }) {
  const claim = target.closest?.("[data-claim]");
  if (!claim) return;
  selected = Number(claim.dataset.claim);
  draw();
}

function move(event) {
  const step = { j: 1, k: -1 }[event.key];
  const typing = event.target.matches("textarea, select, input:not([type=checkbox])") || event.isComposing;
  if (!step || typing || event.ctrlKey || event.metaKey || event.altKey) return;
  document.querySelector(`.claim[data-claim="${selected + step}"]`)?.focus();
}

document.addEventListener("click", select);
document.addEventListener("focusin", select);
document.addEventListener("keydown", move);
document.addEventListener("htmx:after:swap", draw);
draw();
