// The four moves' values, kept up to date with a game. Each is a button that makes its move.
import { oneAtATime } from "../page/tasks.js";
import { released } from "../ui/controls.js";
import { fill, h } from "../ui/dom.js";
import { amount, capital } from "../ui/format.js";
import { icon } from "../ui/icons.js";

const MOVES = ["up", "right", "down", "left"];

export class MoveValues {
  #rows;
  #board;
  #question;
  #fetch;
  #wanted = null;
  #chance = h("p.outlook", {});

  /** The best move of the current board, once it is known. */
  best = null;

  /** `question()` gives the request for advice, or nothing if none is wanted. */
  constructor(visit, board, question, slide) {
    this.#board = board;
    this.#question = question;
    this.#rows = MOVES.map((move) => h("button.value", { onclick: released(() => slide(move)) }));
    this.element = h("div.values", {}, this.#rows, this.#chance);
    this.#show({ moves: [] });
    this.#fetch = oneAtATime(async (signal) => {
      const asked = this.#wanted;
      if (!asked) return;
      const advice = await visit.ask("tiles/advise", asked, signal).catch((error) => {
        if (asked === this.#wanted) this.#want(null); // or an earlier board's values would stay
        throw error;
      });
      if (!this.#wanted) return;
      this.#show(advice);
      if (asked !== this.#wanted) return;
      this.best = advice.best;
      this.element.ariaBusy = "false";
      board.mark({ best: advice.best });
    });
  }

  /** Aborts the current search. A move does not, or fast play would never show values. */
  cancel() {
    this.#want(null);
    this.#fetch.cancel();
  }

  refresh() {
    const question = this.#question();
    if (JSON.stringify(question) !== JSON.stringify(this.#wanted)) this.#want(question);
  }

  #want(question) {
    this.#wanted = question;
    this.best = null;
    this.element.ariaBusy = String(Boolean(this.#wanted));
    this.#board.mark({});
    if (!this.#wanted) this.#show({ moves: [] });
    this.#fetch();
  }

  #show({ moves, chance_tile: tile }) {
    const [best, worst] = [moves[0], moves.at(-1)];
    this.#chance.textContent = tile
      ? `${Math.round(100 * best.chance)}% to reach ${tile}, if the network plays on with no search.`
      : "";
    const floor = Math.min(worst?.value, 0);
    MOVES.forEach((move, at) => {
      const entry = moves.find((each) => each.move === move);
      const row = this.#rows[at];
      row.ariaDisabled = String(!entry);
      row.classList.toggle("best", Boolean(entry) && entry === best);
      row.style.setProperty(
        "--share",
        entry ? (entry.value - floor) / (best.value - floor) || 0 : 0,
      );
      const gap = entry && (entry === best ? "best" : amount(entry.value - best.value));
      const value = entry ? amount(entry.value) : moves.length ? "no move" : "–";
      fill(row, icon(move), h("b", {}, capital(move)), h("span", {}, value), h("em", {}, gap));
    });
  }
}
