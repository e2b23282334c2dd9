// The rules of the tile games, and what an agent's figures mean.
import { helpCard } from "../ui/controls.js";

const JOINING = {
  2048: "Two equal tiles that meet join into their sum.",
  2584: "Two tiles that are neighbours in 1, 1, 2, 3, 5, 8, 13… join into their sum when they meet.",
};

export function tileRules(game) {
  return helpCard(
    `The rules of ${game}`,
    `Each move slides all tiles one way. ${JOINING[game]} You score each tile that you make.`,
    `Then a small tile appears in an empty cell. The game ends when no slide changes the board. Making ${game} wins, and you may play on.`,
  );
}

export function valuesHelp() {
  return helpCard(
    "What a value means",
    "From a trained network, such as Best on 4 × 4, it is the points still to come if you make that move and the network plays on. From Perfect, it is the exact mean of those points.",
    "Expectimax and Minimax rate boards on a scale of their own, so only compare the moves with each other. Greedy counts the move’s own points.",
    "The last figure is how far a move falls behind the best.",
  );
}
