// The review screen: a game if the address holds one, and otherwise the way to open a file.
import { amazonsSubject } from "./amazons.js";
import { acceptFiles, openerView } from "./opener.js";
import { tileSubject } from "./tiles.js";
import { viewer } from "./viewer.js";

export async function reviewScreen(visit) {
  const { game } = visit.params;
  if (!game) return openerView(visit);
  acceptFiles(visit);
  return viewer(visit, await (game === "amazons" ? amazonsSubject : tileSubject)(visit));
}
