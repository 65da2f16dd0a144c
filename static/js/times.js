// Times in the browser's zone and the page's language.

const format = (options) => new Intl.DateTimeFormat(document.documentElement.lang, { hourCycle: "h23", ...options });

const SHORT = { day: "numeric", month: "short", hour: "2-digit", minute: "2-digit" };
const thisYear = format({ ...SHORT, second: "2-digit" });
const anotherYear = format({ ...SHORT, year: "numeric" });
const inFull = format({ dateStyle: "full", timeStyle: "long" });

// One with `data-age` keeps the server's words, such as "12 min", and only gains a title.
export function localiseTimes(within) {
  for (const time of within.querySelectorAll("time[datetime]")) {
    const moment = new Date(time.dateTime);
    if (Number.isNaN(moment.getTime())) continue;
    time.title = inFull.format(moment);
    if (time.hasAttribute("data-age")) continue;
    time.textContent = (moment.getFullYear() === new Date().getFullYear() ? thisYear : anotherYear).format(moment);
  }
}
