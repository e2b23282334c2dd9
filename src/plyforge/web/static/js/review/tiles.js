// A tile game, as the review's viewer sees it.
import { Credits } from "../page/credits.js";
import { TileBoard } from "../tiles/board.js";
import { TileGame } from "../tiles/game.js";
import { tileAgentPicker } from "../tiles/setup.js";
import { figure } from "../ui/controls.js";
import { amount, capital, compact, number, percent } from "../ui/format.js";
import { accuracyFigure, mean } from "./verdicts.js";

const COURSE_FORMATS = [
  ["text", "Course, text", "txt"],
  ["binary", "Course, binary", "bin"],
];

const HELP = [
  "A move’s value is the reviewer’s: from a trained network, the points still to come. Its loss is how much less it was worth than the best move.",
  "Luck is the share of possible new tiles that would have been worse than those that came.",
];

export async function tileSubject(visit) {
  const game = await TileGame.open(visit);
  const board = new TileBoard(game.facts, game.boardAt(0));
  const { player, spawner, original } = visit.params;
  return {
    family: "tiles",
    key: game.params(),
    count: game.length,
    element: board.element,
    title: game.rules.game,
    caption:
      player && player !== "player" ? `Played by ${player}` : `Final score ${number(game.score)}`,
    formats: [["jsonl", "Plyforge", "jsonl"], ...(fitsCourse(game) ? COURSE_FORMATS : [])],
    graph: { label: "Value of the move played", format: compact, levels: [0], base: 0 },
    picker: (onchange) => tileAgentPicker(visit, game, { without: "random", onchange }),
    mostSeconds: (count, { seconds = 0 }) => count * seconds,
    record: (from, to) => game.record(from, to),
    records: () => game.partStarts.map((at) => ({ ...game.record(at), player, spawner, original })),
    playOn: (at, settings) => [
      "play",
      {
        by: Credits.of(player, spawner).param,
        ...settings,
        ...game.params(Math.min(at, game.length - game.awaitsTile)),
      },
    ],
    help: HELP,
    played: (at) => game.moveAt(at),
    moveText: capital,
    mover: () => "Played",
    height: (verdict) => verdict.value,
    lossText: amount,
    figures: (at) => figure("Score", number(game.scores[at])),
    summary(verdicts, extent) {
      const luck = mean(verdicts.map((verdict) => verdict.luck));
      return [
        accuracyFigure(`Accuracy${extent}`, verdicts),
        figure(`Luck${extent}; 50% is fair`, luck == null ? "–" : percent(luck)),
      ];
    },
    show(at, best) {
      board.show(game.boardAt(at));
      board.mark({ played: game.moveAt(at), best });
    },
  };
}

/** The course's formats hold one usual game on 4x4, from its first two tiles. */
function fitsCourse(game) {
  const tiles = game.boardAt(0).flat().filter(Boolean);
  const isOpening = tiles.length === 2 && tiles.every((face) => face <= game.facts.faces[1]);
  return isOpening && game.size === "4x4" && !game.rules.spawn && game.partStarts.length === 1;
}
