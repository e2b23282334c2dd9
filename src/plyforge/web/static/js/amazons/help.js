// The rules of Amazons, and what its analysis means.
import { helpCard } from "../ui/controls.js";

export function amazonsRules() {
  return helpCard(
    "The rules of Amazons",
    "On your turn, move one amazon as a queen moves in chess. From where it lands, it shoots an arrow, which flies the same way and blocks its square for good.",
    "Nothing passes an amazon or an arrow, and nothing is captured. White moves first. Whoever cannot move loses.",
  );
}

export function analysisHelp() {
  return helpCard(
    "What the analysis means",
    "A chance to win is an engine’s estimate for the position shown, if both sides play well. It is 100% or 0% only where the result is proven. Beside a move, it is the mover’s chance after that move.",
    "An empty square is the territory of the side that can reach it in fewer queen moves. Late in a game, each such square is about one move in hand.",
  );
}
