// The keys of the adjudicator's page.

import { inputFor, keyOf } from "./form.js";

const form = document.getElementById("answers");

document.addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || event.repeat) return;
  const key = keyOf(event);
  if (key === "enter" && !event.target.closest("button, a")) {
    event.preventDefault();
    form.requestSubmit();
  } else {
    (key === "-" ? document.getElementById("pass") : inputFor(key, form))?.click();
  }
});
