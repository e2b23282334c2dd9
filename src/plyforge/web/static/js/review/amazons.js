// A game of Amazons, as the review's viewer sees it.
import { AmazonsBoard } from "../amazons/board.js";
import { SIDES, gameParams, movesIn } from "../amazons/notation.js";
import { Credits } from "../page/credits.js";
import { agentPicker } from "../ui/agents.js";
import { capital, percent } from "../ui/format.js";
import { accuracyFigure } from "./verdicts.js";

const CAPTIONS = ["white", "black", "winner", "reason", "event", "date", "place", "comment"];
const USUAL_SECONDS = 0.2;
const STRENGTHS = [0.01, 0.05, 0.2, 1, 3].map((time) => [`seconds=${time}`, `${time} s a search`]);
const FORMATS = [
  ["sgf", "SGF", "sgf"],
  ["little-golem", "Little Golem", "txt"],
  ["championship", "Championship", "txt"],
  ["moves", "List of moves", "txt"],
];
const HELP = [
  "The graph is the reviewer’s estimate after each move. A move’s loss is how much chance to win it gave away, beside the best move.",
];

export async function amazonsSubject(visit) {
  const { params } = visit;
  const moves = movesIn(params);
  const whole = {
    game: "amazons",
    start: params.start,
    moves,
    ...Object.fromEntries(CAPTIONS.map((key) => [key, params[key]])),
  };
  const { positions } = await visit.ask("amazons/replay", { record: whole });
  const { size } = positions[0];
  const board = new AmazonsBoard(size);
  const winner = params.winner ?? positions.at(-1).winner;
  const result = winner
    ? `${capital(winner)} won${params.reason ? ` by ${params.reason}` : ""}`
    : "Unfinished";
  const options = {
    game: "amazons",
    size,
    strengths: STRENGTHS,
    usual: `seconds=${USUAL_SECONDS}`,
    without: "random",
  };
  return {
    family: "amazons",
    key: [positions[0].fen, moves],
    count: moves.length,
    element: board.element,
    title: `${params.white ?? "White"} – ${params.black ?? "Black"}`,
    caption: [result, params.event, params.date].filter(Boolean).join(" · "),
    formats: FORMATS,
    graph: { label: "White’s chance to win", format: percent, levels: [0, 1], base: 0.5 },
    picker: (onchange) => agentPicker(visit, { ...options, onchange }),
    mostSeconds: (count, { seconds = USUAL_SECONDS }) => (2 * count + 1) * seconds,
    record: (from, to) => ({
      game: "amazons",
      start: positions[from].fen,
      moves: moves.slice(from, to),
    }),
    records: () => [{ ...whole, original: params.original }],
    playOn(at, settings) {
      const players = positions[0].turn === "white" ? SIDES : SIDES.toReversed();
      const by = Credits.of(...players.map((side) => params[side])).param;
      const game = gameParams(positions[0].fen, moves.slice(0, at));
      return ["amazons", { by, you: positions[at].turn, ...settings, ...game }];
    },
    help: HELP,
    played: (at) => moves[at],
    moveText: String,
    mover: (at) => `${capital(positions[at].turn)} played`,
    height: (verdict, at) => (positions[at].turn === "white" ? verdict.value : 1 - verdict.value),
    cost: () => (verdict) => verdict.loss,
    lossText: ({ loss }) => `${(100 * loss).toFixed(1)}%`,
    figures: () => null,
    summary: (verdicts, extent) =>
      SIDES.map((side) =>
        accuracyFigure(
          `${capital(side)}’s accuracy${extent}`,
          verdicts.filter((_, at) => positions[at].turn === side),
        ),
      ),
    show(at, best) {
      board.show(positions[at]);
      const played = moves[at] !== best && moves[at];
      board.drawMoves(
        [
          [best, "best"],
          [played, "played"],
        ].filter(([move]) => move),
      );
    },
  };
}
