// One try at a drill: a game, and the grades of each of its positions.
import { toast } from "../page/notices.js";
import { TileGame, boardText, rulesOf } from "../tiles/game.js";

const SEGMENT = 200; // boards in a request
const PATIENCE = 400; // milliseconds, before a wait is explained

export class Drill {
  #visit;
  #graded = [];

  constructor(visit, name, game) {
    [this.#visit, this.name, this.game] = [visit, name, game];
  }

  /** From an address. Without a board one is dealt, and without a drill the board's is found. */
  static async open(visit, usual) {
    const notice = setTimeout(() => toast("Solving the formation…"), PATIENCE);
    const began = performance.now();
    try {
      const drill = await Drill.#begun(visit, usual);
      await drill.#grade();
      return drill;
    } finally {
      clearTimeout(notice);
      if (performance.now() - began >= PATIENCE && !visit.signal.aborted) toast("");
    }
  }

  static async #begun(visit, usual) {
    const rules = rulesOf(visit);
    if (!visit.params.board) {
      const asked = { ...rules, drill: visit.params.drill ?? usual };
      const { drill, board } = await visit.ask("drills/start", asked);
      return new Drill(visit, drill, new TileGame(visit.about, rules, board));
    }
    const game = await TileGame.open(visit);
    const asked = { ...rules, board: game.boardAt(0) };
    const name = visit.params.drill ?? (await visit.ask("drills/start", asked)).drill;
    return new Drill(visit, name, game);
  }

  /** The present position's {target, locked, moves}, or null if it is outside the drill. */
  get position() {
    return this.#graded[this.game.length];
  }

  get locked() {
    return this.#graded[0]?.locked ?? [];
  }

  /** "open", "won", "lost" or "outside". */
  get state() {
    if (this.verdictAt(this.game.length - 1)?.wins) return "won";
    if (!this.position) return "outside";
    return this.position.moves[0]?.chance > 0 ? "open" : "lost";
  }

  /** The product of the moves' grades. */
  get fit() {
    const grades = Array.from({ length: this.game.length }, (_, at) => this.verdictAt(at)?.grade);
    return grades.reduce((product, grade) => product * (grade ?? 1), 1);
  }

  /** A played move's grade, with the `best` move and the `target`. */
  verdictAt(at) {
    const { moves = [], target } = this.#graded[at] ?? {};
    const played = moves.find(({ move }) => move === this.game.moveAt(at));
    return played && { ...played, best: moves[0], target };
  }

  /** The address of one position, with no moves. */
  paramsAt(at) {
    return { ...this.game.rules, drill: this.name, board: boardText(this.game.boardAt(at)) };
  }

  /** Makes a move, once its new position is graded too. */
  async play(move, signal) {
    const step = await this.#visit.ask("tiles/move", { ...this.game.question, move }, signal);
    const [graded] = await this.#ask([step.board], signal);
    this.game.push(step);
    this.#graded[this.game.length] = graded;
    return step;
  }

  async #grade() {
    while (this.#graded.length <= this.game.length) {
      const from = this.#graded.length;
      const length = Math.min(SEGMENT, this.game.length + 1 - from);
      const boards = Array.from({ length }, (_, at) => this.game.boardAt(from + at));
      this.#graded.push(...(await this.#ask(boards)));
    }
  }

  async #ask(boards, signal) {
    const asked = { ...this.game.rules, drill: this.name, boards };
    const answer = await this.#visit.ask("drills/grades", asked, signal);
    this.title = answer.title;
    return answer.boards;
  }
}
