// The selected words of the conclusion, in the form that review/pages/positions.py maps to its source.

const SPACING = /[ \t\n\r\f]/g;

// Labels stand among the conclusion's words, but are not part of them.
function textOf(range) {
  const copy = range.cloneContents();
  for (const tag of copy.querySelectorAll(".tag")) tag.remove();
  const holder = range.commonAncestorContainer;
  return (holder.closest ? holder : holder.parentElement).closest(".tag") ? "" : copy.textContent;
}

export function selectedWords() {
  const [conclusion, selection] = [document.getElementById("conclusion"), getSelection()];
  if (!conclusion || !selection.rangeCount) return null;
  const [range, before] = [selection.getRangeAt(0).cloneRange(), new Range()];
  if (!range.intersectsNode(conclusion)) return null;
  // A triple click, or a long drag, ends outside it.
  if (!conclusion.contains(range.startContainer)) range.setStart(conclusion, 0);
  if (!conclusion.contains(range.endContainer)) range.setEnd(conclusion, conclusion.childNodes.length);
  before.setStart(conclusion, 0);
  before.setEnd(range.startContainer, range.startOffset);
  const selected = textOf(range).trim();
  const lead = textOf(before) + textOf(range).slice(0, textOf(range).indexOf(selected));
  return selected ? { selected, skipped: [...lead.replace(SPACING, "")].length } : null;
}
