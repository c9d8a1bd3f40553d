// The questions: reading and setting the answers, and the key of each label.

// In ms. Submitting an untouched form this soon after its text appeared is a second tap, meant for the text before.
export const BOUNCE = 400;

const fieldsets = [...document.querySelectorAll("[data-question]")];
const ticked = (fieldset) => [...fieldset.querySelectorAll(":checked")].map((input) => input.value);

// For each kind in codebook/kinds.py: its answer, whether an answer chooses an input, and whether it may be sent.
const tickAll = {
  read: ticked,
  chooses: (answer, input) => answer.includes(input.value),
  isComplete: () => true,
  mayBeEmpty: true,
};
const pickOne = {
  read: (set) => ticked(set)[0] ?? null,
  chooses: (answer, input) => answer === input.value,
  isComplete: (set) => ticked(set).length > 0,
};
const KINDS = { many: tickAll, one: pickOne, scale: pickOne };
const kindOf = (set) => KINDS[set.dataset.kind];

function isChosen(answers, set, input) {
  const answer = answers?.[set.dataset.question];
  return answer != null && kindOf(set).chooses(answer, input);
}

export function readAnswers() {
  return Object.fromEntries(fieldsets.map((set) => [set.dataset.question, kindOf(set).read(set)]));
}

export function writeAnswers(answers) {
  for (const set of fieldsets) {
    for (const input of set.elements) input.checked = isChosen(answers, set, input);
    set.classList.remove("missing");
  }
}

// Marks the ticks on the screen against the right answers, or with none clears the marks. Returns the labels' names.
export function markAnswers(right) {
  const found = { missed: [], extra: [] };
  for (const set of fieldsets) {
    for (const input of set.elements) {
      const label = input.parentElement;
      const isRight = label.classList.toggle("is-right", isChosen(right, set, input));
      label.classList.toggle("is-wrong", Boolean(right) && input.checked && !isRight);
      input.disabled = Boolean(right);
      if (isRight !== input.checked) found[isRight ? "missed" : "extra"].push(label.querySelector(".name").textContent);
    }
  }
  return found;
}

export const isEmpty = () => fieldsets.every((set) => !ticked(set).length);
export const mayBeEmpty = fieldsets.every((set) => kindOf(set).mayBeEmpty);

// Marks the questions that need an answer and have none, and returns the first.
export function markMissing() {
  for (const set of fieldsets) set.classList.toggle("missing", !kindOf(set).isComplete(set));
  return fieldsets.find((set) => set.classList.contains("missing"));
}

// Where a layout has no such character on the key (digits on AZERTY, letters in Arabic), its position counts.
// The page's own commands go by their character, wherever it is: AZERTY has "-" on the key for 6.
export function keyOf(event) {
  if (["-", "?"].includes(event.key)) return event.key;
  const digit = event.code.match(/^Digit(\d)$/)?.[1];
  if (digit) return digit;
  const letter = event.code.match(/^Key(\w)$/)?.[1];
  return (letter && !/^[ -~]$/.test(event.key) ? letter : event.key).toLowerCase();
}

export function inputFor(key, within) {
  return [...within.querySelectorAll("input[aria-keyshortcuts]")].find((input) => input.ariaKeyShortcuts === key);
}

// A click leaves the focus on an input, where Space and the arrows would change the answer. Tab may still put it there.
export function leaveKeysToScroll(form, text) {
  let byPointer = false;
  addEventListener("pointerdown", () => { byPointer = true; }, { capture: true });
  addEventListener("keydown", () => { byPointer = false; }, { capture: true });
  form.addEventListener("click", () => byPointer && text.focus({ preventScroll: true }));
}
