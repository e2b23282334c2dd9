// The menus that the tile screens share.
import { agentPicker } from "../ui/agents.js";
import { segmented, select } from "../ui/controls.js";
import { h } from "../ui/dom.js";

const SIDES = [2, 3, 4, 5];
export const TILE_SIZES = SIDES.flatMap((rows) =>
  SIDES.map((n) => [`${rows}x${n}`, `${rows} × ${n}`]),
);

const DEPTHS = [
  ["", "Usual"],
  ...[1, 2, 3, 4].map((depth) => [`depth=${depth}`, `Depth ${depth}`]),
];
const CLOCKS = [0.05, 0.25, 1, 5].map((seconds) => [`seconds=${seconds}`, `${seconds} s a move`]);

export function tileAgentPicker(visit, game, options) {
  const strengths = [...DEPTHS, ...CLOCKS];
  return agentPicker(visit, { game: game.rules.game, size: game.size, strengths, ...options });
}

/** `restart({game, size})` is called when either changes. */
export function gameMenus(visit, game, size, restart) {
  const games = Object.keys(visit.about.tile_games).map((name) => [name, name]);
  return h(
    "div.fields",
    {},
    segmented("Game", games, game, (name) => name !== game && restart({ game: name, size })),
    select("Board", TILE_SIZES, size, (chosen) => restart({ game, size: chosen })),
  );
}
