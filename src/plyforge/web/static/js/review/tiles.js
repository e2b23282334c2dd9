// A tile game, as the review's viewer sees it.
import { TileBoard } from "../tiles/board.js";
import { TileGame } from "../tiles/game.js";
import { tileAgentPicker } from "../tiles/setup.js";
import { figure } from "../ui/controls.js";
import { amount, capital, compact, number, percent } from "../ui/format.js";
import { accuracyFigure, mean } from "./verdicts.js";

// They name no board, so a short game on another could be read back as one on 4x4.
const COURSE_FORMATS = [
  ["text", "Course, text", "txt"],
  ["binary", "Course, binary", "bin"],
];

export async function tileSubject(visit) {
  const game = await TileGame.open(visit);
  const board = new TileBoard(game.facts, game.boards[0]);
  const { player, spawner } = visit.params;
  return {
    family: "tiles",
    count: game.moves.length,
    element: board.element,
    title: game.rules.game,
    caption:
      player && player !== "player" ? `Played by ${player}` : `Final score ${number(game.score)}`,
    formats: [
      ["jsonl", "Plyforge", "jsonl"],
      ...(game.size === "4x4" ? COURSE_FORMATS : []),
    ],
    graph: { label: "Value of the move played", format: compact, levels: [0], base: 0 },
    picker: (onchange) => tileAgentPicker(visit, game, { without: "random", onchange }),
    mostSeconds: (count, { seconds = 0 }) => count * seconds,
    record: (from, to) => ({ ...game.record(from, to), player, spawner }),
    playOn: (at) => ["play", game.params(Math.min(at, game.spawns.length))],
    played: (at) => game.moves[at],
    moveText: capital,
    mover: () => "Played",
    height: (verdict) => verdict.value,
    lossText: amount,
    figures: (at) => figure("Score", number(game.scores[at])),
    summary(verdicts) {
      const luck = mean(verdicts.map((verdict) => verdict.luck));
      return [
        accuracyFigure("Accuracy", verdicts),
        figure("Luck; 50% is fair", luck == null ? "–" : percent(luck)),
      ];
    },
    show(at, best) {
      board.show(game.boards[at]);
      board.mark({ played: game.moves[at], best });
    },
  };
}
