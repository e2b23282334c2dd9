// Opening a file of games, and paging through it. The game shown is then kept in the address.
import { gameParams } from "../amazons/notation.js";
import { toast } from "../page/notices.js";
import { recordParams } from "../tiles/game.js";
import { iconButton } from "../ui/controls.js";
import { h } from "../ui/dom.js";
import { number } from "../ui/format.js";

const MOST_HELD = 10;

// The last files, so that their other games can be reached. Two may have one name.
const held = new Map();
let latest; // the request that counts, if several are under way

/** `hints` is {game, size}, for a file that does not say. */
export async function openFile(visit, file, hints = {}) {
  const most = visit.about.limits.file_bytes;
  const bytes = new Blob([await file.slice(0, most).arrayBuffer()]); // the file may yet change
  const id = crypto.getRandomValues(new Uint32Array(1))[0].toString(36);
  await openGame(visit, { id, name: file.name, bytes, hints }, 1);
  if (file.size > most)
    toast(`The file is large, so only the games in its first ${most >> 20} MiB can be reached.`);
}

/** A strip for the file's other games, if it has any. They keep the `picker`'s reviewer. */
export function pager(visit, picker) {
  const { file, more } = visit.params;
  const [source, index] = [held.get(visit.params.source), Number(visit.params.index)];
  if (!file || (index === 1 && !more)) return null;
  if (!source) {
    const note = `Game ${index} of ${file}. For its other games, open it again.`;
    return h("p.pager.note", {}, note);
  }
  const { games } = visit.about.limits;
  async function turnTo(wanted) {
    input.value = index; // until that game is shown
    if (Number.isInteger(wanted) && wanted >= 1 && wanted <= games)
      await openGame(visit, source, wanted, picker?.choice);
    else toast(`Choose a game from 1 to ${number(games)}.`);
  }
  const previous = iconButton("Previous game", "previous", () => turnTo(index - 1));
  const next = iconButton("Next game", "next", () => turnTo(index + 1));
  [previous.disabled, next.disabled] = [index === 1, !more];
  const input = h("input", {
    type: "number",
    min: 1,
    value: index,
    "aria-label": "Game number",
    "data-control": "Game number",
    onchange: () => turnTo(input.valueAsNumber),
  });
  return h("div.pager", {}, previous, input, next, h("span.note", {}, `Game in ${file}`));
}

async function openGame(visit, source, index, reviewer) {
  const given = Object.entries(source.hints).filter(([, value]) => value);
  const query = new URLSearchParams([["index", index], ...given]);
  const mine = (latest = visit.ask(`records/read?${query}`, source.bytes));
  await mine.catch(() => {});
  if (mine !== latest) return;
  const { record, problem, more } = await mine;
  held.set(source.id, source);
  if (held.size > MOST_HELD) held.delete(held.keys().next().value);
  const place = { file: source.name, source: source.id, index, more: more ? 1 : null };
  const game = record ? paramsOf(visit, record) : { problem };
  visit.go("review", { ...place, ...reviewer, ...game });
}

function paramsOf(visit, record) {
  const { game, start, moves, spawns, original, ...captions } = record;
  const played = spawns
    ? recordParams(record, visit.about.tile_games[game])
    : gameParams(start, moves);
  // An empty caption is the default in Amazons, but a tile record's default is a name.
  const given = Object.entries(captions).filter(([, value]) => value || spawns);
  return { game, ...Object.fromEntries(given), ...played, original: original || null };
}
