// Messages that are shown on any screen.
import { fill, h } from "../ui/dom.js";

let timer;

/** `offer` is {label, run}, for a button. */
export function toast(message, offer) {
  const element = document.getElementById("toast");
  const onclick = () => (toast(""), offer.run());
  fill(
    element,
    message !== "" && [h("span", {}, message), offer && h("button", { onclick }, offer.label)],
  );
  clearTimeout(timer);
  timer = setTimeout(() => fill(element), (offer ? 7000 : 2500) + 60 * message.length);
}

export function showServerGone(gone) {
  document.getElementById("gone").hidden = !gone;
}

export function isServerGone() {
  return !document.getElementById("gone").hidden;
}

/** Handlers simply throw. Leaving a screen aborts its work, which is not an error. */
export function showError(event) {
  const { name, message, offer } = event.reason;
  if (name !== "AbortError") toast(message, offer);
  if (name === "AbortError" || name === "ApiError") event.preventDefault();
}
