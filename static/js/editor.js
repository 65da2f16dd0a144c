// Numbers the lines of a playbook's text, and puts the cursor on the first that is at fault.

const text = document.getElementById("playbook-text");
const numbers = document.getElementById("line-numbers");

function follow() {
  numbers.scrollTop = text.scrollTop;
}

function number() {
  numbers.textContent = text.value.split("\n").map((_, index) => `${index + 1}\n`).join("");
  follow();
}

function select(line) {
  const lines = text.value.split("\n");
  const start = lines.slice(0, line - 1).reduce((sum, each) => sum + each.length + 1, 0);
  text.focus({ preventScroll: true });
  text.setSelectionRange(start, start);
  text.scrollTop = (line - 5) * parseFloat(getComputedStyle(text).lineHeight);
}

text.addEventListener("input", number);
text.addEventListener("scroll", follow);
number();
if (text.dataset.line) select(Number(text.dataset.line));
