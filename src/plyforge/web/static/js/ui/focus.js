// The focus: how it came, and moving it by arrow keys among buttons that are one stop for Tab.

const STEPS = { ArrowUp: [0, -1], ArrowRight: [1, 0], ArrowDown: [0, 1], ArrowLeft: [-1, 0] };

let lastInput = "key";
let focusedBy = "key";
addEventListener("pointerdown", () => (lastInput = focusedBy = "pointer"), true);
addEventListener("keydown", () => (lastInput = "key"), true);
addEventListener("focusin", () => (focusedBy = lastInput), true);

export function focusCameByPointer() {
  return focusedBy === "pointer";
}

export function roamWithArrows(container) {
  container.addEventListener("focusin", (event) => setTabStop(container, event.target));
  container.addEventListener("keydown", (event) => {
    if (!STEPS[event.key] || event.altKey || event.metaKey) return;
    event.preventDefault();
    nearest(container, event.target, STEPS[event.key])?.focus();
  });
}

export function setTabStop(container, stop = container.querySelector("button")) {
  for (const each of container.querySelectorAll("button")) each.tabIndex = each === stop ? 0 : -1;
}

export function focusWithin(container) {
  container.querySelector('button[tabindex="0"]')?.focus();
}

/** Shortcuts that let any arrow key focus a board. If the board's tab stop is `marked`, it looks
 * focused already, so the key also moves the focus from there. */
export function arrowsEnter(container, { marked = false } = {}) {
  const enter = (step) => {
    focusWithin(container);
    if (marked) nearest(container, document.activeElement, step)?.focus();
  };
  return Object.fromEntries(Object.entries(STEPS).map(([key, step]) => [key, () => enter(step)]));
}

function nearest(container, from, [stepX, stepY]) {
  const origin = from.getBoundingClientRect();
  let best = { distance: Infinity };
  for (const button of container.querySelectorAll("button")) {
    const box = button.getBoundingClientRect();
    const [x, y] = [box.x - origin.x, box.y - origin.y];
    const ahead = x * stepX + y * stepY;
    const distance = ahead + 10 * Math.abs(x * stepY + y * stepX);
    if (ahead > 1 && distance < best.distance) best = { distance, button };
  }
  return best.button;
}
