// What the rating page adds in a study with a crowd: training, feedback on practice, and the way out.

import { markAnswers } from "./form.js";

const $ = (id) => document.getElementById(id);
export const wayBack = $("desk").dataset.wayBack;
let wasTraining = false;

if (wayBack) {
  const remember = (action) => { try { sessionStorage[action]("trigpoint:way-back", wayBack); } catch { /* switched off */ } };
  remember("setItem");
  document.querySelector(".account").addEventListener("submit", (event) => {
    if (confirm("You have no password. To come back, you may need the personal link under Guidelines. Sign out?")) remember("removeItem");
    else event.preventDefault();
  });
}

export function countWords({ stage, progress }) {
  if (stage) return `${stage.kind === "test" ? "Test" : "Practice"} ${stage.number} of ${stage.of}`;
  return `You have rated ${progress.mine.toLocaleString("en")}${progress.quota ? ` of ${progress.quota.toLocaleString("en")}` : ""}`;
}

// Shows what kind of text this is, and returns the words.
export function showStage(item) {
  const { kind, attempt } = item.stage ?? {};
  let words = wasTraining && item.state === "text" ? "Training is over. The real texts start here." : "";
  if (kind === "practice") words = "This is practice. After you answer, you see the right answers.";
  if (kind === "test") words = `${attempt > 1 ? "You did not reach the pass mark, so here is another try." : "This is the test."} Answers cannot be changed, and a skip counts as wrong.`;
  if (item.state) wasTraining = Boolean(kind);
  $("stage").textContent = words;
  $("stage").hidden = !words;
  return words;
}

export function showFeedback(feedback) {
  const { missed, extra } = markAnswers(feedback?.right);
  $("feedback").hidden = !feedback;
  if (!feedback) return;
  const lines = [missed.length && `You missed: ${missed.join(", ")}`, extra.length && `Does not apply: ${extra.join(", ")}`].filter(Boolean);
  $("feedback").className = `notice ${lines.length ? "warning" : "success"}`;
  $("verdict").textContent = lines.length ? "Not quite" : "That's right";
  $("mistakes").replaceChildren(...lines.map((textContent) => Object.assign(document.createElement("li"), { textContent })));
  $("explanation").textContent = feedback.explanation;
}

export function showExit(exit) {
  $("exit").hidden = !exit?.code && !exit?.url;
  $("no-code").hidden = !exit?.name;
  $("rater-name").textContent = exit?.name ?? "";
  $("code-line").hidden = !exit?.code;
  $("code").textContent = $("copy-code").dataset.copy = exit?.code ?? "";
  $("leave").hidden = !exit?.url;
  $("leave").href = exit?.url ?? "";
}
