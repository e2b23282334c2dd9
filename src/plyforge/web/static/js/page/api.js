// Requests. The server keeps no state, so any of them can safely be sent again.
import { showServerGone } from "./notices.js";
import { sleep } from "./tasks.js";

const ROOT = "api/v1/";
const BUSY = 503;
const MOST_TRIES = 20; // a second apart, while the server is busy
const HEARTBEAT = 4000;

const checks = { sent: 0, shown: 0 }; // of whether the server is up

export class ApiError extends Error {
  name = "ApiError";

  /** `offer` is a way out, as a toast takes it. */
  constructor(message, offer) {
    super(message);
    this.offer = offer;
  }
}

/** A GET, or a POST of an object or a Blob. Returns the parsed JSON, or a Blob with `headers`. */
export async function request(path, body, signal) {
  for (let tries = 1; ; tries++) {
    const response = await send(path, body, signal);
    const isJson = response.headers.get("Content-Type") === "application/json";
    const answer = await (isJson ? response.json() : response.blob());
    if (!isJson) answer.headers = response.headers;
    if (response.ok) return answer;
    if (response.status !== BUSY || tries === MOST_TRIES) {
      throw new ApiError(answer.message ?? `The server answered with status ${response.status}.`);
    }
    await sleep(1000, signal);
  }
}

export async function watchServer() {
  for (;;) {
    await sleep(HEARTBEAT);
    if (!document.hidden) await isUp();
  }
}

async function send(path, body, signal) {
  const isFile = body instanceof Blob;
  const options = body && {
    method: "POST",
    headers: { "Content-Type": isFile ? "application/octet-stream" : "application/json" },
    body: isFile ? body : JSON.stringify(body),
  };
  for (;;) {
    try {
      return await fetch(ROOT + path, { ...options, signal });
    } catch {
      signal?.throwIfAborted();
      if (await isUp()) throw new ApiError("The request did not get through. Try again.");
      do await sleep(1000, signal);
      while (!(await isUp()));
    }
  }
}

/** Checks can overlap, and a slow one must not overrule one that was sent after it. */
async function isUp() {
  const own = ++checks.sent;
  const response = await fetch(`${ROOT}about`).catch(() => null);
  if (own > checks.shown) {
    checks.shown = own;
    showServerGone(!response);
  }
  return Boolean(response);
}
