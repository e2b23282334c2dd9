// Names of squares and moves, as the server writes them.

const FILES = "abcdefghij";

export const SIDES = ["white", "black"];
export const AMAZONS_SIZES = [4, 5, 6, 7, 8, 9, 10].map((size) => [
  String(size),
  `${size} × ${size}`,
]);

export function squareName(file, rank) {
  return FILES[file] + (rank + 1);
}

export function fileAndRank(square) {
  return [FILES.indexOf(square[0]), Number(square.slice(1)) - 1];
}

/** The amazon's square, its landing and its arrow. */
export function partsOf(move) {
  return move.split(/[-/]/);
}

/** A game in the address. */
export function gameParams(start, moves) {
  return { start, moves: moves.join(",") || null };
}

/** The user moves first in a position that they set up, so that no agent changes it at once. */
export function setUpParams({ fen, turn }, settings) {
  return { start: fen, ...settings, you: settings.you === "both" ? "both" : turn };
}

export function movesIn(params) {
  return params.moves?.split(",").filter(Boolean) ?? [];
}
