// The keys of the adjudicator's page, and its guard against a second tap.

import { BOUNCE, inputFor, keyOf, leaveKeysToScroll } from "./form.js";

const form = document.getElementById("answers");
let shownAt = performance.now();
let isTouched = false;

addEventListener("pageshow", ({ persisted }) => { if (persisted) shownAt = performance.now(); });
form.addEventListener("change", () => { isTouched = true; });
form.addEventListener("submit", (event) => {
  if (!isTouched && performance.now() - shownAt < BOUNCE) event.preventDefault();
});
// On a slow connection the page shows before this script has come, and a tap then would pass the guard.
document.getElementById("decide").disabled = false;
leaveKeysToScroll(form, document.getElementById("reading"));

document.addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  const key = keyOf(event);
  if (key === "enter" && !event.target.closest("button, a")) {
    event.preventDefault();
    if (!event.repeat) form.requestSubmit();
  } else if (!event.repeat) {
    const target = key === "-" ? document.getElementById("pass") : inputFor(key, form);
    target?.click();
    target?.scrollIntoView({ block: "nearest" });
  }
});
