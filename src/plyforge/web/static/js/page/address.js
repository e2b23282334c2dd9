// The address holds the whole state of a screen: #/screen?key=value&...

// Safari allows 100 rewrites in 30 seconds, so after a first burst they are spaced out.
const BURST = 20;
const SPACING = 400;

let allowance = BURST;
let pending = null;

export function readAddress() {
  const [, screen, query] = location.hash.match(/^#?\/?([^?]*)\??(.*)$/s);
  return { screen, params: Object.fromEntries(new URLSearchParams(query)) };
}

export function addressOf(screen, params) {
  const readable = (value) =>
    encodeURIComponent(value)
      .replace(/%2C|%2F|%3A/g, decodeURIComponent)
      .replaceAll("%20", "+");
  const query = Object.entries(params)
    .filter(([, value]) => value != null)
    .map(([key, value]) => `${key}=${readable(value)}`);
  return `#/${screen}${query.length ? "?" : ""}${query.join("&")}`;
}

/** Runs `write` now or soon. A later one replaces it. */
export function whenAllowed(write) {
  pending = write;
  if (allowance > 0) flush();
}

export function flush() {
  if (!pending) return;
  const write = pending;
  pending = null;
  allowance = Math.max(allowance - 1, 0);
  write();
}

setInterval(() => {
  allowance = Math.min(allowance + 1, BURST);
  flush();
}, SPACING);
