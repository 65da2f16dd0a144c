// A decision that needs words, or a second thought, waits in its field until Ctrl+Enter sends it.

const ON_A_MAC = /Mac|iPhone|iPad/.test(navigator.platform);
export const inLocalKeys = (text) => (ON_A_MAC ? text.replaceAll("Ctrl+", "⌘+") : text);

let named = null;

const fieldOf = (button) => button.form?.querySelector("textarea[data-key]");

function say(form, text) {
  const prompt = form?.querySelector(".prompt");
  if (prompt) prompt.textContent = inLocalKeys(text);
}

function forget() {
  named?.removeAttribute("data-named");
  for (const prompt of document.querySelectorAll(".prompt")) prompt.textContent = "";
  named = null;
}

export function name(button) {
  (fieldOf(button) ?? button).focus();
  forget();
  named = button;
  button.toggleAttribute("data-named", true);
  say(button.form, button.dataset.prompt);
}

// `data-needs-words` is empty, or a selector that must match for words to be needed.
function lacksWords(button) {
  const when = button?.dataset.needsWords;
  return when !== undefined && (!when || document.querySelector(when)) && !fieldOf(button).value.trim();
}

// With several buttons and none named, there is nothing to send: no decision is ever the default.
export function send(form) {
  const buttons = [...form.elements].filter((each) => each.type === "submit" && !each.disabled);
  const usual = buttons.length === 1 && !form.matches("[data-decides]") ? buttons[0] : form.querySelector("[data-usual]");
  const button = buttons.includes(named) ? named : usual;
  if (button) button.click();
  else say(form, form.dataset.prompt ?? "");
}

document.addEventListener("submit", (event) => {
  if (event.defaultPrevented || !lacksWords(event.submitter)) return;
  event.preventDefault();
  name(event.submitter);
});

// Going to another window, to copy something, leaves the field active and the decision named.
document.addEventListener("focusout", ({ target }) => target !== document.activeElement && forget());
