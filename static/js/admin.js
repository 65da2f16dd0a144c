// Copying a secret, and telling the log which day it is for the reader.

// Without HTTPS there is no clipboard API, and only selected text can be copied.
async function copy(button) {
  const source = document.getElementById(button.dataset.copy);
  getSelection().selectAllChildren(source);
  try {
    await navigator.clipboard.writeText(source.textContent);
    button.textContent = button.dataset.copied;
  } catch {
    if (document.execCommand("copy")) button.textContent = button.dataset.copied;
  }
}

document.addEventListener("click", ({ target }) => {
  if (target.dataset?.copy) copy(target);
});

// A browser may keep a page whole for its Back button, whatever the headers say.
addEventListener("pagehide", () => document.getElementById("issued")?.remove());

for (const input of document.querySelectorAll("input[data-zone]")) {
  input.value = Intl.DateTimeFormat().resolvedOptions().timeZone;
}
