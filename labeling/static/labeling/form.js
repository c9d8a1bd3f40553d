// The questions: reading and setting the answers, and the key of each label.

const fieldsets = [...document.querySelectorAll("[data-question]")];
const ticked = (fieldset) => [...fieldset.querySelectorAll(":checked")].map((input) => input.value);

export function readAnswers() {
  return Object.fromEntries(
    fieldsets.map((set) => [set.dataset.question, set.dataset.kind === "many" ? ticked(set) : (ticked(set)[0] ?? null)]),
  );
}

export function writeAnswers(answers) {
  for (const set of fieldsets) {
    const chosen = [answers?.[set.dataset.question]].flat();
    for (const input of set.elements) input.checked = chosen.includes(input.value);
    set.classList.remove("missing");
  }
}

// Marks the ticks on the screen against the right answers, or with none clears the marks. Returns the labels' names.
export function markAnswers(right) {
  const found = { missed: [], extra: [] };
  for (const set of fieldsets) {
    for (const input of set.elements) {
      const label = input.parentElement;
      const isRight = label.classList.toggle("is-right", [right?.[set.dataset.question]].flat().includes(input.value));
      label.classList.toggle("is-wrong", Boolean(right) && input.checked && !isRight);
      input.disabled = Boolean(right);
      if (isRight !== input.checked) found[isRight ? "missed" : "extra"].push(label.querySelector(".name").textContent);
    }
  }
  return found;
}

export const isEmpty = () => fieldsets.every((set) => !ticked(set).length);
export const mayBeEmpty = fieldsets.every((set) => set.dataset.kind === "many");

// Marks the questions that need an answer and have none, and returns the first.
export function markMissing() {
  return fieldsets.filter((set) => set.classList.toggle("missing", set.dataset.kind !== "many" && !ticked(set).length))[0];
}

// Where a layout has no such character on the key (digits on AZERTY, letters in Arabic), its position counts.
export function keyOf(event) {
  const digit = event.code.match(/^Digit(\d)$/)?.[1];
  if (digit && event.key !== "?") return digit;
  const letter = event.code.match(/^Key(\w)$/)?.[1];
  return (letter && !/^[ -~]$/.test(event.key) ? letter : event.key).toLowerCase();
}

export function inputFor(key, within) {
  return [...within.querySelectorAll("input[aria-keyshortcuts]")].find((input) => input.ariaKeyShortcuts === key);
}
