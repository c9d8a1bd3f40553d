// Talks to the server. A rating is written to this browser's storage before it is sent, and stays there until
// the server has answered. The server stores a repeat once, so sending again is always safe.

const { api, rater } = document.getElementById("desk").dataset;
const prefix = `trigpoint:${api}:${rater}:`;
const PATIENCE = 30_000;
const TROUBLES = { 401: "login", 403: "login", 404: "outsider", 412: "other rater" };

// Storage can be switched off or full. The page then still works, but cannot outlive a reload.
export const store = {
  get(name) {
    try { return JSON.parse(localStorage.getItem(prefix + name)); } catch { return null; }
  },
  set(name, value) {
    try {
      if (value === null) localStorage.removeItem(prefix + name);
      else localStorage.setItem(prefix + name, JSON.stringify(value));
      return true;
    } catch { return false; }
  },
  names() {
    try {
      return Object.keys(localStorage).filter((key) => key.startsWith(prefix)).map((key) => key.slice(prefix.length));
    } catch { return []; }
  },
};

// Resolves to {ok, data} once the server has accepted or refused. Until then it retries, telling `onTrouble` why.
// `inHand` is the handle of a text that the page already has, and that the reply can leave out.
export async function ask(route, body, onTrouble, inHand = "") {
  for (let pause = 1000; ; pause = Math.min(pause * 2, 15_000)) {
    try {
      const reply = await fetch(api + route, {
        method: body ? "POST" : "GET",
        body: body && JSON.stringify(body),
        headers: { "Content-Type": "application/json", "X-CSRFToken": document.cookie.match(/\bcsrftoken=(\w+)/)?.[1], "X-Rater": rater, "X-Language": document.documentElement.lang, "X-Ahead": "1", "X-In-Hand": inHand },
        signal: AbortSignal.timeout(PATIENCE),
      });
      const data = await reply.json();
      // A proxy or a hotel's sign-in page can answer too, so believe only what has our shape.
      if (reply.ok && (data.state || data.handle)) return { ok: true, data };
      if ([400, 409].includes(reply.status) || (reply.status === 404 && !body)) return { ok: false, data };
      onTrouble(TROUBLES[reply.status] ?? "server", data.detail);
    } catch {
      onTrouble("network");
    }
    await new Promise((resolve) => {
      setTimeout(resolve, pause);
      addEventListener("online", resolve, { once: true });
    });
  }
}

// Handles for which leaving the page needs a warning: their ratings are in its memory alone.
const notKept = new Set();
addEventListener("beforeunload", (event) => notKept.size && event.preventDefault());

export function keep(route, body) {
  if (!store.set(`unsent:${body.handle}`, { route, body, at: Date.now() })) notKept.add(body.handle);
}

// For what has been given to `keep`.
export async function deliver(route, body, onTrouble, inHand) {
  const result = await ask(route, body, (kind, detail) => onTrouble(kind, detail, !notKept.size), inHand);
  store.set(`unsent:${body.handle}`, null);
  notKept.delete(body.handle);
  return result;
}

export const unsent = () => store.names().filter((name) => name.startsWith("unsent:")).map(store.get).filter(Boolean).sort((a, b) => (a.at ?? 0) - (b.at ?? 0));
