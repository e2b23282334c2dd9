// The four moves' values, kept up to date with a game. Each is a button that makes its move.
import { Query } from "../page/query.js";
import { released } from "../ui/controls.js";
import { fill, h } from "../ui/dom.js";
import { amount, capital, chance, exactChance } from "../ui/format.js";
import { icon } from "../ui/icons.js";

const MOVES = ["up", "right", "down", "left"];

export class MoveValues {
  #rows;
  #board;
  #advice;
  #outlook = h("p.outlook", {});

  constructor(visit, board, slide) {
    this.#board = board;
    this.#rows = moveButtons(slide);
    this.#advice = new Query(visit, "tiles/advise", () => this.#show());
    this.element = h("div.values", {}, this.#rows, this.#outlook);
  }

  /** The best move of the current board, once it is known. */
  get best() {
    return this.#advice.answer?.best;
  }

  /** Takes the request for advice, or nothing if none is wanted. */
  ask(question) {
    this.#advice.ask(question);
    this.#show();
  }

  #show() {
    const { moves = [], chance_tile: tile, formation } = this.#advice.answer ?? {};
    this.element.ariaBusy = String(this.#advice.isWaiting);
    this.#board.mark({ best: this.best });
    const [best, worst] = [moves[0], moves.at(-1)];
    if (formation) return this.#showExact(moves, formation);
    this.#outlook.textContent = tile
      ? `${chance(best.chance, best.after.flat().includes(tile))} to reach ${tile}, if the network plays on with no search.`
      : (this.#advice.error ?? "");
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
      const isValued = entry?.value != null;
      const gap = entry === best ? entry && "best" : isValued && amount(entry.value - best.value);
      const value = isValued ? amount(entry.value) : moves.length && !entry ? "no move" : "–";
      fill(row, icon(move), h("b", {}, capital(move)), h("span", {}, value), h("em", {}, gap));
    });
  }

  #showExact(moves, formation) {
    this.#outlook.textContent = `Exact chances, from your table of ${formation}.`;
    showChances(this.#rows, moves);
  }
}

/** Fills the four moves' rows from a list, best first, in which a move may lack a chance. */
export function showChances(rows, moves) {
  MOVES.forEach((move, at) => {
    const entry = moves.find((each) => each.move === move);
    const isBest = Boolean(entry) && entry.chance === moves[0].chance;
    rows[at].ariaDisabled = String(!entry);
    rows[at].classList.toggle("best", isBest);
    rows[at].style.setProperty("--share", entry?.chance ?? 0);
    const text = !entry
      ? "no move"
      : entry.chance == null
        ? "leaves it"
        : exactChance(entry.chance);
    const remark = h("em", {}, isBest ? "best" : entry?.rating);
    fill(rows[at], icon(move), h("b", {}, capital(move)), h("span", {}, text), remark);
  });
}

export function moveButtons(slide) {
  return MOVES.map((move) => h("button.value", { onclick: released(() => slide(move)) }));
}
