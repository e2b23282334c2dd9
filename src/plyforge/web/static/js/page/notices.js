// Messages that are shown on any screen.

let timer;

export function toast(message) {
  const element = document.getElementById("toast");
  element.textContent = message;
  clearTimeout(timer);
  timer = setTimeout(() => (element.textContent = ""), 2500 + 60 * message.length);
}

export function showServerGone(gone) {
  document.getElementById("gone").hidden = !gone;
}

/** Handlers simply throw. Leaving a screen aborts its work, which is not an error. */
export function showError(event) {
  const { name, message } = event.reason;
  if (name !== "AbortError") toast(message);
  if (name === "AbortError" || name === "ApiError") event.preventDefault();
}
