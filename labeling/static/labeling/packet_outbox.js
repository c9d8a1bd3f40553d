// In a packet, this takes the place of outbox.js, and answers the rating page as the server would.
// It keeps a log of ratings, corrections and skips, which is only ever added to. The server replays it on upload.

import { store } from "./outbox.js";
import { say } from "./words.js";

export { store };
export const packet = JSON.parse(document.getElementById("packet").textContent);
export const changes = new EventTarget();
export let isKept = store.set("opened", true); // whether the browser's storage has the whole log

const { codebook } = document.getElementById("desk").dataset;
const texts = new Map(packet.texts.map((text) => [text.position, text]));
// Each entry is stored under a name of its own, so that two tabs cannot write over each other.
const entries = new Map();

export function log() {
  for (const name of store.names()) {
    const entry = name.startsWith("entry:") && !entries.has(name) && store.get(name);
    if (entry) entries.set(name, entry);
  }
  // The clock can be set back, so it only breaks ties.
  return [...entries.values()].sort((a, b) => a.order - b.order || a.at - b.at || (a.id < b.id ? -1 : 1));
}

export function add(...added) {
  for (const entry of added) {
    entries.set(`entry:${entry.id}`, entry);
    if (!store.set(`entry:${entry.id}`, entry)) isKept = false;
  }
  changes.dispatchEvent(new Event("change"));
}

// The rating that stands for each text, the latest last. A correction replaces only the rating that it names.
function standing() {
  const ratings = new Map();
  for (const entry of log()) {
    if (!entry.answers || entry.corrects !== ratings.get(entry.text)?.id) continue;
    ratings.delete(entry.text);
    ratings.set(entry.text, entry);
  }
  return ratings;
}

export function tally() {
  const ratings = standing();
  const skips = new Set(log().filter((entry) => entry.reason).map((entry) => entry.text));
  const rated = packet.texts.filter((text) => ratings.has(text.position) || text.done === "rated");
  const waiting = packet.texts.filter((text) => !ratings.has(text.position) && !skips.has(text.position) && !text.done);
  return { rated: rated.length, skipped: texts.size - rated.length - waiting.length, waiting };
}

function turn() {
  const { rated, waiting: [text] } = tally();
  const progress = { mine: rated, quota: texts.size, filled: 0, seats: 0 };
  if (!text) return { state: "done", exit: { reason: "packet" }, codebook, progress };
  return { state: "text", handle: String(text.position), html: text.html, text: text.text, place: text.place, codebook, progress };
}

function earlier(back) {
  const recent = [...standing().values()].filter((entry) => texts.has(entry.text)).reverse().slice(0, packet.recent);
  const entry = recent[back - 1];
  if (!entry) return { ok: false, data: { detail: say("noEarlier") } };
  const { html, text, place } = texts.get(entry.text);
  return { ok: true, data: { handle: `${entry.text}:${entry.id}`, answers: entry.answers, highlights: entry.highlights, last: back === recent.length, html, text, place } };
}

export async function ask(route) {
  return route === "next/" ? { ok: true, data: turn() } : earlier(Number(route.split("/")[1]));
}

export async function deliver(route, { handle, answers, highlights, seconds, reason, note }) {
  const [position, corrects] = handle.split(":");
  const before = standing().get(Number(position));
  const isNews = answers ? JSON.stringify([answers, highlights]) !== JSON.stringify([before?.answers, before?.highlights]) : !before;
  if (isNews) {
    const id = [...crypto.getRandomValues(new Uint8Array(6))].map((byte) => byte.toString(16).padStart(2, "0")).join("");
    const what = answers ? { answers, highlights, ms: Math.round(seconds * 1000), corrects } : { reason, note };
    add({ id, order: (log().at(-1)?.order ?? 0) + 1, text: Number(position), at: Date.now(), ...what });
  }
  if (isNews && answers && corrects !== before?.id) {
    return { ok: false, data: { detail: say("otherTab") } };
  }
  return { ok: true, data: turn(), saved: isKept ? "kept" : "notKept" };
}

export const keep = () => {};
export const unsent = () => [];
