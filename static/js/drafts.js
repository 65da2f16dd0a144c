// What is typed into a `data-draft` field, or ticked for a verdict, is kept until the server has taken it.

import { pin, refresh, seen } from "./live.js";
import { lasting, thisTab } from "./storage.js";
import { words } from "./words.js";

const PREFIX = "holdgate:draft:";
const SENT = "holdgate:sent";
const SEEN = "#seen";
const KEPT_MILLISECONDS = 7 * 24 * 60 * 60 * 1000;
const FIELDS = "[data-draft], input[type=checkbox][form=decision]";

const { account, draftScope, signIn } = document.body.dataset;
const own = `${PREFIX}${account}:`;
const restored = new WeakSet();

const fields = () => [...document.querySelectorAll(FIELDS)];
const isTick = (field) => ["checkbox", "radio"].includes(field.type);
const keyFor = (name) => `${own}${draftScope}:${name}`;
const keyOf = (field) => keyFor(field.dataset.draft ?? `${field.name}=${field.value}`);
const isForTheDecision = (field) => field.form?.getAttribute("id") === "decision";
const decisionDrafts = () => fields().filter((field) => isForTheDecision(field) && lasting.get(keyOf(field))?.value);
const keep = (key, value) => lasting.set(key, { value, at: Date.now() });

// An emptied field is a draft too, if the server would fill it again.
function save(field) {
  const [value, usual] = isTick(field) ? [field.checked, field.defaultChecked] : [field.value, field.defaultValue];
  if (value || usual) keep(keyOf(field), value);
  else lasting.remove(keyOf(field));
}

function restore() {
  for (const field of fields().filter((each) => !restored.has(each))) {
    restored.add(field);
    const draft = lasting.get(keyOf(field));
    if (draft) field[isTick(field) ? "checked" : "value"] = draft.value;
  }
}

// A half-made decision remembers what it was about, so that a reload cannot hide a new revision.
function saveSeen() {
  if (seen() === undefined) return;
  if (seen() && decisionDrafts().length) keep(keyFor(SEEN), seen());
  else lasting.remove(keyFor(SEEN));
}

function restoreSeen() {
  const digest = lasting.get(keyFor(SEEN))?.value;
  if (!digest || digest === seen() || !decisionDrafts().length) return;
  pin(digest);
  setTimeout(refresh); // htmx itself starts on a timer, and until then hears nothing.
}

const keysIn = (form) => fields().filter((field) => field.form === form).map(keyOf);

// The server answers a form that it takes with a redirect, and one that it refuses with a page.
function clearWhatWasTaken() {
  const sent = thisTab.get(SENT);
  thisTab.remove(SENT);
  const wasRedirected = performance.getEntriesByType("navigation")[0]?.redirectCount > 0;
  if (!sent || !wasRedirected || document.referrer !== sent.from || document.querySelector("#messages .bad")) return;
  sent.keys.filter((key) => key.startsWith(own)).forEach(lasting.remove);
}

function clearWhatIsOld() {
  const isOld = (key) => !(Date.now() - lasting.get(key)?.at < KEPT_MILLISECONDS);
  lasting.keys().filter((key) => key.startsWith(PREFIX) && isOld(key)).forEach(lasting.remove);
}

// Someone else may settle the question, or end the run, and so take the field away.
function showOrphans(before) {
  const left = new Set(fields().map(keyOf));
  for (const field of before.filter((each) => !isTick(each) && !left.has(keyOf(each)))) {
    if (!field.value.trim() || !lasting.get(keyOf(field))) continue;
    const notice = Object.assign(document.createElement("p"), { className: "notice warn prose", role: "status" });
    notice.textContent = `${words("unsent")}\n${field.value}`;
    document.getElementById("unsent")?.append(notice);
  }
}

function onEdit({ target }) {
  if (!target.matches(FIELDS)) return;
  // One tick may have cleared its neighbours.
  (isTick(target) ? fields().filter(isTick) : [target]).forEach(save);
  if (!isForTheDecision(target)) return;
  if (seen() === "") pin(target.form.elements.digest.value);
  saveSeen();
}

function listen() {
  let before = [];
  window.addEventListener("input", onEdit);
  window.addEventListener("change", onEdit);
  document.addEventListener("holdgate:seen", saveSeen);
  document.addEventListener("reset", ({ target }) => keysIn(target).forEach(lasting.remove));
  document.addEventListener("holdgate:sent", ({ target, detail: button }) => {
    const keys = button?.matches("[data-keeps-drafts]") ? [] : keysIn(target);
    // What the person's own form changes is no news to them. What they have yet to acknowledge still is.
    if (!document.getElementById("changed")) keys.push(keyFor(SEEN));
    thisTab.set(SENT, { keys, from: location.href.split("#")[0] });
  });
  document.addEventListener("htmx:after:request", ({ detail: { ctx } }) => {
    const wasTaken = ctx.request.method === "POST" && ctx.response.raw.ok && new URL(ctx.response.raw.url).pathname !== signIn;
    if (wasTaken) keysIn(ctx.sourceElement.form ?? ctx.sourceElement).forEach(lasting.remove);
  });
  document.addEventListener("htmx:before:swap", () => (before = fields()));
  document.addEventListener("htmx:after:swap", () => {
    restore();
    saveSeen();
    showOrphans(before);
  });
}

clearWhatWasTaken();
clearWhatIsOld();
if (account) {
  restore();
  restoreSeen();
  listen();
}
