// Selecting a claim or a criterion shows its card. The server orders the cards, worst first.

let selectedId = null;
let revision = null;
// Gaps that were dealt with on this page, which the server does not know of yet, or never will.
const dealtWith = new Set();

const cards = () => [...document.querySelectorAll("[data-card]")];
const spansOf = (card) => [...document.querySelectorAll(`#conclusion .claim[data-claim="${card.dataset.number}"]`)];
const isOpen = (card) => "open" in card.dataset && !dealtWith.has(card.id);
const tickOf = (button) => document.getElementById(button.dataset.ticks).control;

// The worst gap, until the person chooses another card.
export function selectedCard() {
  return cards().find((card) => card.id === selectedId) ?? cards().find(isOpen) ?? cards()[0];
}

export function wordsOf(card) {
  const spans = spansOf(card);
  if (!spans.length) return "";
  const range = new Range();
  range.setStartBefore(spans[0]);
  range.setEndAfter(spans.at(-1));
  return range.toString();
}

export function moveOnFrom(card) {
  dealtWith.add(card.id);
  const place = cards().indexOf(card);
  select([...cards().slice(place + 1), ...cards()].find(isOpen) ?? card, { reveal: true });
}

export function select(card, { reveal = false } = {}) {
  selectedId = card.id;
  draw();
  // Where the card is under the conclusion, scrolling would take its buttons away.
  const isBeside = getComputedStyle(document.getElementById("claim-panel")).position === "sticky";
  if (reveal && isBeside) subjectOf(card)[0]?.scrollIntoView({ block: "nearest" });
}

function subjectOf(card) {
  const key = card.dataset.criterion;
  return key ? [document.getElementById(`criterion-${key}`)] : spansOf(card);
}

function draw() {
  const now = document.getElementById("conclusion")?.dataset.revision;
  if (now !== revision) [revision, selectedId] = [now, null];
  const shown = selectedCard();
  if (!shown) return;
  // Once the claims are there, a colleague's mark must not change the card under a key.
  if (document.querySelector("[data-card][data-number]")) selectedId = shown.id;
  for (const card of cards()) card.hidden = card !== shown;
  for (const element of document.querySelectorAll(".claim.selected, .criterion.selected")) element.classList.remove("selected");
  for (const element of subjectOf(shown)) element.classList.add("selected");
  for (const button of shown.querySelectorAll("[data-ticks]")) button.ariaPressed = tickOf(button).checked;
  const words = shown.querySelector(".claim-words");
  if (words) words.textContent = wordsOf(shown);
}

function step(by) {
  const all = cards();
  select(all.at((all.indexOf(selectedCard()) + by) % all.length), { reveal: true });
}

function selectTarget({ target }) {
  const claim = target.closest?.("#conclusion [data-claim]")?.dataset.claim;
  const id = target.closest?.("[data-shows]")?.dataset.shows;
  const card = cards().find((card) => (claim ? card.dataset.number === claim : card.id === id));
  if (card) select(card);
}

document.addEventListener("click", (event) => {
  const button = event.target.closest("[data-step], [data-ticks]");
  if (!button) selectTarget(event);
  else if (button.dataset.step) step(Number(button.dataset.step));
  else tickOf(button).click();
});
document.addEventListener("focusin", selectTarget);
document.addEventListener("change", () => queueMicrotask(draw));
document.addEventListener("htmx:after:swap", draw);
draw();
