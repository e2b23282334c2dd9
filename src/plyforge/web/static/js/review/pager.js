// The strip that leads to a file's other games. It lies outside the screen, and outlasts its
// rebuilding, so its buttons stay under the pointer and take every press.
import { readAddress } from "../page/address.js";
import { toast } from "../page/notices.js";
import { queue } from "../page/tasks.js";
import { iconButton } from "../ui/controls.js";
import { h } from "../ui/dom.js";
import { number } from "../ui/format.js";
import { held, openGame } from "./files.js";

const strip = document.getElementById("pager");
const inOrder = queue();
const previous = iconButton("Previous game", "previous", () => turn(({ index }) => index - 1));
const next = iconButton("Next game", "next", () => turn(({ index, more }) => more && index + 1));
const input = h("input", { type: "number", min: 1, "aria-label": "Game number", onchange: jump });
const note = h("span.note", {});
strip.append(previous, input, next, note);
let shown; // the last visit, and its reviewer's picker

export function showPager(visit, picker) {
  if (visit.signal.aborted) return;
  const { file, source, index, more } = place();
  shown = { visit, picker };
  strip.hidden = !file || (index === 1 && !more);
  previous.hidden = input.hidden = next.hidden = !source;
  [previous.disabled, next.disabled, input.value] = [index === 1, !more, index];
  note.textContent = source ? `Game in ${file}` : `Game ${index}. For others, open ${file} again.`;
}

export function hidePager() {
  strip.hidden = true;
}

function place() {
  const { file, source, index, more } = readAddress().params;
  return { file, source: held.get(source), index: Number(index), more };
}

function turn(indexFrom) {
  return inOrder(async () => {
    const [{ source }, index] = [place(), indexFrom(place())];
    if (source && index) await openGame(shown.visit, source, index, shown.picker?.choice);
  });
}

function jump() {
  const [wanted, { games }] = [input.valueAsNumber, shown.visit.about.limits];
  input.value = place().index; // until that game is shown
  input.blur();
  if (Number.isInteger(wanted) && wanted >= 1 && wanted <= games) turn(() => wanted);
  else toast(`Choose a game from 1 to ${number(games)}.`);
}
