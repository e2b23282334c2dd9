// Reading pasted text. What a screen cannot read may be meant for another, which is then offered.
import { openFile } from "../review/files.js";
import { boardText } from "../tiles/game.js";
import { ApiError } from "./api.js";

/** `kind` is a tile game's name, "amazons" or "record". Returns the server's answer. */
export async function readPaste(visit, text, kind, read = readers(visit, text)[kind].read) {
  try {
    return await read();
  } catch (error) {
    if (error.name !== "ApiError") throw error;
    const isTiles = (name) => Object.hasOwn(visit.about.tile_games, name);
    for (const [name, other] of Object.entries(readers(visit, text))) {
      const answer = name !== kind && (await other.read().catch(() => null));
      if (!answer) continue;
      // A board of the other tile game may just as well be a typing error.
      const isClose = isTiles(name) && isTiles(kind);
      const message = isClose ? error.message : `That is ${other.what}.`;
      throw new ApiError(message, { label: other.label, run: () => other.open(answer) });
    }
    throw error;
  }
}

function readers(visit, text) {
  const tiles = (game) => ({
    what: `a board of ${game}`,
    label: `Open as ${game}`,
    read: () => visit.ask("tiles/position", { game, board: text }),
    open: ({ board }) => visit.go("helper", { game, board: boardText(board) }),
  });
  const file = new File([text], "the pasted text");
  return {
    ...Object.fromEntries(Object.keys(visit.about.tile_games).map((game) => [game, tiles(game)])),
    amazons: {
      what: "a position of Amazons",
      label: "Open in Amazons",
      read: () => visit.ask("amazons/position", { position: text }),
      open: ({ fen, turn }) => visit.go("amazons", { start: fen, you: turn }),
    },
    record: {
      what: "a recorded game",
      label: "Open in Review",
      read: async () => (await visit.ask("records/read", file)).record,
      open: () => openFile(visit, file),
    },
  };
}
