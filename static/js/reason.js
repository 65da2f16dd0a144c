// Marked faults start the reason. Only whole lines, just as they were put there, are ever taken out.

export function changeReason({ added = [], removed = [] }) {
  const reason = document.getElementById("reason");
  if (!reason) return;
  const lines = reason.value.split("\n").filter((line) => !removed.includes(line));
  const [kept, fresh] = [lines.join("\n"), added.filter((line) => !lines.includes(line))];
  const gap = fresh.length && kept && !kept.endsWith("\n") ? "\n" : "";
  // Each ends its line, so that what is typed next does not join it.
  const text = kept + gap + fresh.map((line) => `${line}\n`).join("");
  if (text === reason.value) return;
  reason.value = text;
  reason.dispatchEvent(new Event("input", { bubbles: true }));
}

// After every other script, so that a stored draft comes first.
addEventListener("load", () => {
  const marked = document.getElementById("tools")?.dataset.reason;
  if (marked && !document.getElementById("reason")?.value) changeReason({ added: marked.split("\n") });
});
