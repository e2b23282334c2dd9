// Opening a file of games. The game shown is then kept in the address.
import { gameParams } from "../amazons/notation.js";
import { readAddress } from "../page/address.js";
import { request } from "../page/api.js";
import { toast } from "../page/notices.js";
import { recordParams } from "../tiles/game.js";

const MOST_HELD = 10;

// The last files, so that their other games can be reached. Two may have one name.
export const held = new Map();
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

/** Shows a game of a file, unless another has been asked for meanwhile. */
export async function openGame(visit, source, index, reviewer) {
  const given = Object.entries(source.hints).filter(([, value]) => value);
  const query = new URLSearchParams([["index", index], ...given]);
  // Not the visit's request: the pager's next press may come while the screen is being rebuilt.
  const mine = (latest = request(`records/read?${query}`, source.bytes));
  const { screen } = readAddress();
  await mine.catch(() => {});
  if (mine !== latest || screen !== readAddress().screen) return;
  const { record, problem, more } = await mine;
  held.set(source.id, source);
  if (held.size > MOST_HELD) held.delete(held.keys().next().value);
  const place = { file: source.name, source: source.id, index, more: more ? 1 : null };
  const game = record ? { ...paramsOf(visit, record), fault: problem } : { problem };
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
