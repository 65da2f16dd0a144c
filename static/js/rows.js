// Walk a list of runs with j and k, and open one with Enter. The cursor belongs to a run, not to a place.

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

document.addEventListener("click", ({ target }) => {
  if (target.matches("[data-move]")) move(Number(target.dataset.move));
  if (target.matches("[data-opens-row]")) link(current()).click();
});

document.addEventListener("focusin", ({ target }) => {
  cursor = target.closest("[data-rows] > li")?.id ?? cursor;
  draw();
});

document.addEventListener("htmx:after:swap", draw);
draw();
