// A game of Amazons, and how it is encoded in the address. The server makes every move.
import { Credits } from "../page/credits.js";
import { gameParams, movesIn } from "./notation.js";

export class AmazonsGame {
  /** `positions` are before each move, and then the last. Some may lack their legal moves. */
  constructor(positions, moves, credits) {
    this.positions = positions;
    this.moves = moves;
    this.credits = credits;
    this.size = positions[0].size;
  }

  static async open(visit) {
    const { start, size, by } = visit.params;
    const moves = movesIn(visit.params);
    const first = await (start
      ? visit.ask("amazons/position", { position: start })
      : visit.ask("amazons/start", { size }));
    const record = { game: "amazons", start: first.fen, moves };
    const { positions = [] } = moves.length ? await visit.ask("amazons/replay", { record }) : {};
    return new AmazonsGame([first, ...positions.slice(1)], moves, new Credits(by, moves.length));
  }

  get length() {
    return this.moves.length;
  }

  /** A number of moves from the address, which may be anything. By default, all. */
  clamped(at) {
    return /^\d+$/.test(at) ? Math.min(Number(at), this.length) : this.length;
  }

  push(step, player) {
    this.credits.note(this.length, player);
    this.moves.push(step.move);
    this.positions.push(step);
  }

  cut(length) {
    this.moves.length = length;
    this.positions.length = length + 1;
    this.credits.cut(length);
  }

  /** The players, by colour. */
  get names() {
    const sides = this.positions[0].turn === "white" ? ["white", "black"] : ["black", "white"];
    return Object.fromEntries(sides.map((side, turn) => [side, this.credits.nameFor(turn)]));
  }

  get params() {
    return gameParams(this.positions[0].fen, this.moves);
  }
}
