// A plan that is larger than its frame opens on the step that matters now. Later updates leave it where it is.
for (const frame of document.querySelectorAll(".graph")) {
  const box = [".box.warn", ".box.bad", ".box.busy", ".box"].map((kind) => frame.querySelector(kind)).find(Boolean);
  const inner = box.getBoundingClientRect();
  const outer = frame.getBoundingClientRect();
  frame.scrollBy(
    (inner.left + inner.right - outer.left - outer.right) / 2,
    (inner.top + inner.bottom - outer.top - outer.bottom) / 2,
  );
}
