// Small behaviours that any page can ask for with a data attribute.

// <form data-confirm="Question?">
document.addEventListener("submit", (event) => {
  const question = event.submitter?.dataset.confirm ?? event.target.dataset.confirm;
  if (question && !confirm(question)) event.preventDefault();
});

// <button data-copy="text">, on a translated page with data-copied="Copied"
document.addEventListener("click", async ({ target }) => {
  if (!target.dataset?.copy) return;
  if (!navigator.clipboard) return prompt(target.textContent, target.dataset.copy);
  await navigator.clipboard.writeText(target.dataset.copy);
  target.textContent = target.dataset.copied ?? "Copied";
});

// The menu of languages closes on a click elsewhere.
document.addEventListener("click", ({ target }) => {
  if (!target.closest("#languages")) document.getElementById("languages")?.removeAttribute("open");
});

// <a data-with-form="id"> or <form data-with-form="id">: its address takes what that form shows, applied or not.
for (const type of ["click", "auxclick", "contextmenu"]) {
  document.addEventListener(type, ({ target }) => {
    const taker = target.closest("[data-with-form]");
    const form = taker && document.getElementById(taker.dataset.withForm);
    if (!form) return;
    const attribute = taker.hasAttribute("href") ? "href" : "action";
    taker.setAttribute(attribute, `${taker.getAttribute(attribute).split("?")[0]}?${new URLSearchParams(new FormData(form))}`);
  });
}

// <div data-job="URL">: follow a job's progress, and when it stops reload, or go to data-then.
// With data-reload-on-progress, also reload once the job has a total.
for (const box of document.querySelectorAll("[data-job]")) {
  const poll = async () => {
    const job = await fetch(box.dataset.job).then((reply) => (reply.status === 404 ? { state: "gone" } : reply.json())).catch(() => null);
    if (job?.state && job.state !== "running") return box.dataset.then ? location.replace(box.dataset.then) : location.reload();
    if (job?.total && "reloadOnProgress" in box.dataset) return location.reload();
    if (job?.total) box.querySelector("progress")?.setAttribute("value", job.percent);
    const message = box.querySelector("[data-job-message]");
    if (message && job?.message) message.textContent = job.message;
    setTimeout(poll, 1000);
  };
  setTimeout(poll, 400);
}
