// The rating page: show a text, take the answers, send them, show the next.
// The server sends one text ahead. That shows as soon as a rating is in the outbox, and the reply then confirms it.

import { BOUNCE, inputFor, isEmpty, isTyping, keyOf, leaveKeysToScroll, markMissing, mayBeEmpty, readAnswers, showFollowUps, writeAnswers } from "./form.js";
import { countWords, showExit, showFeedback, showStage, wayBack } from "./guidance.js";
import { ask, deliver, keep, store, unsent } from "./outbox.js";
import { say } from "./words.js";

const $ = (id) => document.getElementById(id);
const highlighter = $("highlights") && await import("./highlights.js");
const readForm = () => ({ handle: shown.handle, answers: readAnswers(), highlights: highlighter?.read() });
// In ms. As `BOUNCE`, for a rater who sees "Sending" and presses again.
const IMPATIENCE = 2000;
let turn = null; // the server's latest reply
let shown = null; // the text on the screen: `turn`, an earlier rating, or feedback on practice
let back = 0; // how many ratings back that is
let busy = false;
let ahead = null; // the text after `turn`, and `until` when its seat is held
let early = null; // that text, from when it is shown until the server confirms it
let underWay; // the sending of the rating before it
let shownAt = 0; // when that came into view
// The time spent on the text in hand, which outlasts a look back or a reload, and that spent on a correction.
let timer = store.get("timer") ?? {};
let correctionTimer = {};
const runningTimer = () => (back ? correctionTimer : timer);
let waiting;
// The last few, so that a tab which was left at an earlier text cannot write over that of the text in hand.
const drafts = () => [store.get("draft") ?? []].flat();

function warn(words) {
  $("problem").textContent = words ?? "";
  $("problem").hidden = !words;
}

function onTrouble(kind, detail, kept) {
  const rating = { true: say("safe"), false: say("keepOpen") }[kept] ?? "";
  if (kept !== undefined) $("saved").textContent = say("notSent");
  if (kind === "server" || kind === "network") return warn(`${kind === "server" && detail ? detail : say("offline")} ${rating} ${say("retrying")}`);
  const why = { login: say("signedOut"), outsider: say("outsider") }[kind] ?? detail;
  warn(`${why} ${rating} `);
  const link = Object.assign(document.createElement("a"), { href: wayBack ?? $("desk").dataset.login, textContent: say("signIn") });
  if (kept === false) link.target = "_blank";
  $("problem").append(link);
}

async function whileBusy(action) {
  if (busy) return;
  clearTimeout(waiting);
  $("work").ariaBusy = busy = true;
  try { await action(); } finally { $("work").ariaBusy = busy = false; }
}

function showCount() {
  if (!shown.right) $("count").textContent = countWords(turn);
  $("back").disabled = $("review").hidden = !turn.progress.mine || Boolean(shown.last);
}

function show(item, steps = 0) {
  const wasResting = !$("rest").hidden;
  [shown, back] = [item, steps];
  if (steps) correctionTimer = { seconds: 0 };
  else if (item.handle && item.handle !== timer.handle) timer = { handle: item.handle, seconds: 0 };
  $("work").hidden = !item.html && !item.handle;
  $("rest").hidden = !$("work").hidden;
  const stage = showStage(item);
  showCount();
  if ($("work").hidden) {
    for (const part of $("rest").querySelectorAll("[data-state]")) part.hidden = part.dataset.state !== (item.exit?.reason ?? item.state);
    showExit(item.exit);
    if (item.state !== "done") waiting = setTimeout(() => whileBusy(fetchNext), 1000 * (item.ask_again_seconds ?? 20));
    return wasResting || $("rest").focus();
  }
  $("text").innerHTML = item.html; // The server has escaped it.
  $("place").textContent = say("about", item);
  $("place").hidden = !item.place;
  $("correcting").hidden = !steps;
  $("open-skip").disabled = Boolean(steps || item.right);
  const form = item.answers || item.given ? item : drafts().find(({ handle }) => handle === item.handle);
  writeAnswers(form?.answers ?? form?.given);
  highlighter?.show(item, form?.highlights);
  showFeedback(item.right && item);
  nameSubmit();
  $("reading").scrollTop = $("answers").scrollTop = 0;
  scrollTo(0, 0);
  $(item.right ? "feedback" : "reading").focus({ preventScroll: true });
  const where = turn.stage ? countWords(turn) : say("textNumber", { number: item.number ?? turn.progress.mine + 1 });
  $("spoken").textContent = item.right ? say("goOn") : steps ? say("correcting", { number: steps }) : `${where}. ${stage}`;
  shownAt = performance.now();
}

function nameSubmit() {
  $("send-words").textContent = say(shown.right ? "continue" : isEmpty() && mayBeEmpty ? "nothingApplies" : back ? "saveCorrection" : "submit");
}

function take(reply) {
  const inHand = early;
  early = null;
  if (String(reply.codebook) !== $("desk").dataset.codebook || reply.state === "questions") return location.reload();
  // No code is shown while a rating, perhaps from another tab, has still to be stored.
  const [left] = reply.exit ? unsent() : [];
  if (left) return send(left.route, left.body);
  const isConfirmed = inHand && inHand.handle === reply.handle;
  turn = isConfirmed ? { ...inHand, ...reply, number: null } : reply;
  ahead = reply.ahead && { ...reply.ahead, until: Date.now() + reply.ahead.held_seconds * 1000 };
  const { mine, quota, filled, seats } = turn.progress;
  $("progress").value = quota ? mine / quota : filled / (seats || 1);
  $("whose").hidden = Boolean(quota);
  $("progress").ariaLabel = say(quota ? "yourProgress" : "studyProgress");
  $("progress").title = quota ? "" : say("studyHas", { number: filled, total: seats });
  if (isConfirmed) {
    shownAt = performance.now(); // A second tap may land just after the reply.
    return showCount();
  }
  if (inHand) {
    $("skip").close(); // It was opened for the text that is going.
    if (turn.handle && $("problem").hidden) warn(say("replaced"));
  }
  show(turn.feedback ?? turn);
}

async function fetchNext(problem) {
  const { ok, data } = await ask("next/", {}, onTrouble);
  warn(ok ? problem : data.detail);
  if (ok) await take(data);
}

export const refresh = () => whileBusy(fetchNext);

async function send(route, body) {
  $("saved").textContent = say("sending");
  const { ok, data, saved = "saved" } = await deliver(route, body, onTrouble, early?.handle);
  $("saved").textContent = say(!ok ? "notSaved" : route === "skips/" ? "skipped" : saved);
  if (!ok) return fetchNext(data.detail);
  warn(null);
  await take(data);
}

// One rating is sent at a time. A second waits in the outbox, and the page with it.
async function submit(route, body) {
  keep(route, body);
  await underWay;
  if (body.handle !== turn.handle || !(Date.now() < ahead?.until)) return send(route, body);
  turn = early = { ...ahead, state: "text", progress: turn.progress, number: turn.progress.mine + (body.answers ? 2 : 1) };
  ahead = null;
  warn(null);
  underWay = send(route, body);
  show(turn);
}

function goBack() {
  whileBusy(async () => {
    await underWay;
    const { ok, data } = await ask(`recent/${back + 1}/`, undefined, onTrouble);
    warn(ok ? null : data.detail);
    if (ok) show(data, back + 1);
  });
}

$("answers").addEventListener("submit", (event) => {
  event.preventDefault();
  if (busy || ((isEmpty() || shown.right) && performance.now() - shownAt < (early ? IMPATIENCE : BOUNCE))) return;
  if (shown.right) return show(turn);
  const missing = markMissing();
  if (missing) {
    missing.scrollIntoView({ block: "nearest" });
    return warn(say("pickFirst", { question: missing.querySelector("legend").firstChild.textContent }));
  }
  const unmarked = highlighter?.whatIsMissing();
  if (unmarked) return warn(unmarked);
  const seconds = Math.round(runningTimer().seconds * 10) / 10;
  whileBusy(() => submit("ratings/", { ...readForm(), seconds }));
});
leaveKeysToScroll($("answers"), $("reading"));
// While a rating is on its way, a tick would look as if it were part of it.
for (const type of ["click", "beforeinput"]) $("answers").addEventListener(type, (event) => busy && event.preventDefault(), { capture: true });
$("answers").addEventListener("input", ({ target }) => {
  target.closest("fieldset")?.classList.remove("missing");
  showFollowUps()[0]?.scrollIntoView({ block: "nearest" });
  if (target.matches("[type=checkbox], [type=radio]")) highlighter?.draw();
  if (!back) store.set("draft", [readForm(), ...drafts().filter(({ handle }) => handle !== shown.handle).slice(0, 2)]);
  nameSubmit();
});
$("skip").addEventListener("submit", (event) => {
  event.preventDefault();
  const why = Object.fromEntries(new FormData(event.target));
  event.target.reset();
  $("skip").close();
  whileBusy(() => submit("skips/", { handle: shown.handle, ...why }));
});
$("open-skip").onclick = () => busy || $("skip").showModal();
$("close-skip").onclick = () => $("skip").close();
$("open-help").onclick = () => $("help").showModal();
$("back").onclick = $("review").onclick = goBack;
$("resume").onclick = () => busy || show(turn);
$("use-keys").checked = store.get("keys") ?? true;
$("use-keys").onchange = () => store.set("keys", $("use-keys").checked);
// Closing a dialog would leave the focus on its button, where Enter opens it again.
for (const dialog of [$("help"), $("skip")]) dialog.onclose = () => $("reading").focus();
$("help").addEventListener("close", () => {
  store.set("guided", $("desk").dataset.codebook);
  shownAt = performance.now();
});

// A change of language loads the page anew. A draft outlives that anyway, and this keeps a correction or feedback too.
$("languages").addEventListener("click", (event) => {
  if (!event.target.matches("a") || $("work").hidden || busy) return;
  const item = shown.right ? shown : back && { ...shown, ...readForm() };
  const isKept = store.set("interrupted", { item, back, codebook: $("desk").dataset.codebook });
  if (!isKept && !shown.right && !confirm(say("loseAnswers"))) event.preventDefault();
});

function resumeInterrupted() {
  const interrupted = store.get("interrupted");
  store.set("interrupted", null);
  if (turn && interrupted?.item && interrupted.codebook === $("desk").dataset.codebook) show(interrupted.item, interrupted.back);
}

// While a rater types, the keys are theirs. Escape hands them back, as does Enter where it starts no new line.
function leaveField(event) {
  const isDone = event.key === "Escape" || (event.key === "Enter" && event.target.type === "text");
  if (!isDone || event.isComposing || $("skip").open) return;
  event.preventDefault();
  $("reading").focus({ preventScroll: true });
}

document.addEventListener("keydown", (event) => {
  if (isTyping(event)) return leaveField(event);
  if (event.ctrlKey || event.metaKey || event.altKey || event.defaultPrevented || $("help").open) return;
  const key = keyOf(event);
  if (key === "enter") {
    if (event.repeat) return event.preventDefault();
    if ($("skip").open || $("work").hidden || event.target.closest("button, a, summary")) return;
    event.preventDefault();
    // After choosing words, Enter is meant to confirm them, and not to say that nothing applies.
    const unlabelled = isEmpty() && highlighter?.askForLabel();
    return unlabelled ? warn(unlabelled) : $("answers").requestSubmit();
  }
  if (key === "escape" && back && !$("skip").open) return $("resume").click();
  if (!$("use-keys").checked || event.repeat || busy) return;
  const buttons = $("work").hidden ? { backspace: $("review") } : { backspace: $("back"), "-": $("open-skip") };
  const input = $("skip").open ? inputFor(key, $("skip")) : $("work").hidden ? null : inputFor(key, $("answers"));
  const target = input ?? ($("skip").open ? null : { ...buttons, "?": $("open-help") }[key]);
  if (!target || target.disabled || target.hidden) return;
  event.preventDefault();
  target.click();
  if (input) {
    input.scrollIntoView({ block: "nearest" });
    const label = input.parentElement.querySelector(".name")?.textContent ?? say("reason");
    $("spoken").textContent = say(input.checked ? "ticked" : "unticked", { label });
  }
});

// Time counts only while the page is in front and the text is waiting for the rater.
setInterval(() => { if (!document.hidden && !busy && shown?.handle) runningTimer().seconds += 0.1; }, 100);
addEventListener("pagehide", () => store.set("timer", timer));
// With the next text in view, a rater may think that the last rating has gone. A warning on the page says otherwise.
addEventListener("beforeunload", (event) => early && $("problem").hidden && event.preventDefault());
// Another tab is at work, and may rate the text ahead.
addEventListener("storage", () => { ahead = null; });

whileBusy(async () => {
  for (const { route, body } of unsent()) await send(route, body);
  if (!turn) await fetchNext();
  resumeInterrupted();
  if (shown?.handle && !turn.progress.mine && store.get("guided") !== $("desk").dataset.codebook) $("help").showModal();
});
