// Keeps a page current: each hint from the socket makes it load itself again and morph.

const refresher = document.getElementById("refresh");
const RETRY_MILLISECONDS = 2000;
const FORBIDDEN = 4403;

export function refresh() {
  refresher?.dispatchEvent(new Event("refresh"));
}

function show(state, words) {
  const connection = document.getElementById("connection");
  connection.dataset.state = state;
  connection.textContent = words;
}

function localiseTimes() {
  const style = { day: "numeric", month: "short", hour: "2-digit", minute: "2-digit", second: "2-digit", hour12: false };
  for (const time of document.querySelectorAll("time[datetime]")) {
    const moment = new Date(time.dateTime);
    const year = moment.getFullYear() === new Date().getFullYear() ? undefined : "numeric";
    time.textContent = moment.toLocaleString(undefined, { ...style, year });
  }
}

document.addEventListener("htmx:ws:after:message:incoming", refresh);
document.addEventListener("htmx:ws:after:connection", () => show("live", "● Live"));
document.addEventListener("htmx:ws:close", ({ detail }) => {
  show("lost", detail.code === FORBIDDEN ? "○ No longer yours to see" : "○ Reconnecting…");
});

// A reply to a request from before the person acknowledged a change would undo that.
document.addEventListener("htmx:before:response", (event) => {
  const { sourceElement, response } = event.detail.ctx;
  const seen = document.getElementById("seen");
  if (sourceElement !== refresher || !seen || response.raw.redirected) return;
  if (new URL(response.raw.url).searchParams.getAll("seen").at(-1) === seen.value) return;
  event.preventDefault();
  refresh();
});

// An error page, or the sign-in page, must not be morphed over a half-written decision.
document.addEventListener("htmx:before:response", (event) => {
  const { sourceElement, response } = event.detail.ctx;
  if (sourceElement !== refresher || (response.raw.ok && !response.raw.redirected)) return;
  event.preventDefault();
  show("lost", response.raw.redirected ? "○ Signed out" : "○ Not up to date");
  if (response.status >= 500) setTimeout(refresh, RETRY_MILLISECONDS);
});

document.addEventListener("htmx:after:swap", ({ detail }) => {
  if (detail.ctx?.sourceElement === refresher) show("live", "● Live");
  localiseTimes();
});
localiseTimes();
