// Keys and swipes, turned into directions.

const SHORTEST_SWIPE = 24; // pixels
const KEYS = {
  up: ["ArrowUp", "w"],
  right: ["ArrowRight", "d"],
  down: ["ArrowDown", "s"],
  left: ["ArrowLeft", "a"],
};

export function slideKeys(slide) {
  const shortcuts = ([move, keys]) => keys.map((key) => [key, () => slide(move)]);
  return Object.fromEntries(Object.entries(KEYS).flatMap(shortcuts));
}

export function onSwipe(element, slide) {
  let start = null;
  element.classList.add("swipes");
  // Otherwise Chromium takes a swipe for a fling, and the next tap only stops it.
  element.addEventListener("touchmove", (event) => event.preventDefault(), { passive: false });
  element.addEventListener("pointerdown", (event) => {
    start = event.target.closest("button") ? null : event;
    if (start) element.setPointerCapture(event.pointerId);
  });
  element.addEventListener("pointermove", (event) => {
    if (!start || !event.buttons) return;
    const [x, y] = [event.clientX - start.clientX, event.clientY - start.clientY];
    if (Math.hypot(x, y) < SHORTEST_SWIPE) return;
    start = null;
    if (Math.abs(x) > Math.abs(y)) slide(x > 0 ? "right" : "left");
    else slide(y > 0 ? "down" : "up");
  });
}
