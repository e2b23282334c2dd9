// The address holds the whole state of a screen: #/screen?key=value&...

// Safari allows 100 rewrites in 30 seconds, so after a first burst they are spaced out.
const BURST = 20;
const SPACING = 400; // milliseconds
const CHARACTERS_A_MILLISECOND = 50; // a browser takes long over a long address

let allowance = BURST;
let pending = null;

export function readAddress(address = location.hash) {
  const [, screen, query] = address.match(/^#?\/?([^?]*)\??(.*)$/s);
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

(function tick() {
  allowance = Math.min(allowance + 1, BURST);
  flush();
  setTimeout(tick, SPACING + location.hash.length / CHARACTERS_A_MILLISECOND);
})();
