// A tile game, as the review's viewer sees it.
import { Credits } from "../page/credits.js";
import { TileBoard } from "../tiles/board.js";
import { TileGame, boardText } from "../tiles/game.js";
import { tileAgentPicker } from "../tiles/setup.js";
import { button, figure } from "../ui/controls.js";
import { amount, capital, compact, exactChance, number, percent } from "../ui/format.js";
import { accuracyFigure, mean } from "./verdicts.js";

const COURSE_FORMATS = [
  ["text", "Course, text", "txt"],
  ["binary", "Course, binary", "bin"],
];

const HELP = [
  "A move’s value is the reviewer’s: from a trained network, the points still to come. Its loss is how much less it was worth than the best move.",
  "The worst moves are those that lost the most chance of the next large tile, if the reviewer knows it. Where an endgame table applies, a move’s grade is its exact chance as a share of the best move’s, and the goodness of fit is the product of the grades.",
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
    picker: (onchange) =>
      tileAgentPicker(visit, game, {
        without: "random",
        onchange,
        withTables: true,
        preferred: isWhole(game) && "perfect",
      }),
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
    cost(verdicts) {
      const isExact = verdicts.some((verdict) => verdict.grade != null);
      if (isExact) return (verdict) => (verdict.grade == null ? 0 : chanceLost(verdict));
      return verdicts.some(chanceLost) ? chanceLost : (verdict) => verdict.loss;
    },
    lossText(verdict) {
      if (verdict.grade != null)
        return `${exactChance(chanceLost(verdict))} for ${verdict.chance_tile}`;
      const lost = chanceLost(verdict);
      const chance = lost >= 0.0005 && `${number(100 * lost, 1)}% for ${verdict.chance_tile}`;
      return [amount(verdict.loss), chance].filter(Boolean).join(", ");
    },
    extraButton: (at) =>
      button("Practise it", "check", () =>
        visit.go("practice", { ...game.rules, board: boardText(game.boardAt(at())) }),
      ),
    figures: (at) => figure("Score", number(game.scores[at])),
    summary(verdicts, extent) {
      const luck = mean(verdicts.map((verdict) => verdict.luck));
      const grades = verdicts.map((verdict) => verdict.grade).filter((grade) => grade != null);
      const fit = grades.reduce((product, grade) => product * grade, 1);
      return [
        grades.length > 0 && figure(`Goodness of fit${extent}`, fit.toFixed(4)),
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

function chanceLost({ chance, best_chance: best }) {
  return chance == null ? 0 : Math.max(best - chance, 0);
}

/** The course's formats hold one usual game on 4x4. */
function fitsCourse(game) {
  return isWhole(game) && game.size === "4x4" && !game.rules.spawn;
}

/** It begins with its first two tiles, and has no correction. */
function isWhole(game) {
  const tiles = game.boardAt(0).flat().filter(Boolean);
  const isOpening = tiles.length === 2 && tiles.every((face) => face <= game.facts.faces[1]);
  return isOpening && game.partStarts.length === 1;
}
