// The card with the chance to win, the best moves and the territory.
import { Query } from "../page/query.js";
import { card, released, toggle } from "../ui/controls.js";
import { fill, h } from "../ui/dom.js";
import { capital, chance } from "../ui/format.js";

const SEARCH = { seconds: 0.5, count: 3 };
const VIEWS = {
  chance: ["Win chance", "C"],
  moves: ["Best moves", "H"],
  territory: ["Territory", "T"],
};

export class Analysis {
  #toggles = {};
  #parts = {
    chance: h("div.chance", {}),
    moves: h("div.candidates", {}),
    territory: h("ul.territory", {}),
  };
  #board;
  #onmove;
  #advice;
  #position;

  constructor(visit, board, { onchange, onmove }) {
    this.#board = board;
    this.#onmove = onmove;
    const shown = (visit.params.show ?? "chance").split(",");
    for (const [view, [label, key]] of Object.entries(VIEWS)) {
      this.#toggles[view] = toggle(label, shown.includes(view), onchange, key);
      visit.onKeys({ [key.toLowerCase()]: this.#toggles[view].flip });
    }
    this.element = card(
      "Analysis",
      Object.keys(VIEWS).map((view) => [this.#toggles[view].element, this.#parts[view]]),
    );
    this.#advice = new Query(visit, "amazons/advise", () => this.#render());
  }

  get params() {
    return {
      show: Object.keys(VIEWS)
        .filter((view) => this.#shows(view))
        .join(","),
    };
  }

  get marks() {
    const { white, black } = (this.#shows("territory") && this.#position.territory) || {};
    return { "white-owned": white, "black-owned": black };
  }

  /** `idle` says that no agent is about to move, so that a search is worth starting. */
  update(position, idle) {
    this.#position = position;
    const isWanted = idle && !position.over && (this.#shows("chance") || this.#shows("moves"));
    this.#advice.ask(isWanted && { position: position.fen, ...SEARCH });
    this.#render();
  }

  #shows(view) {
    return this.#toggles[view].checked;
  }

  #render() {
    for (const [view, part] of Object.entries(this.#parts)) part.hidden = !this.#shows(view);
    const entry = (kind, label) =>
      h(`li.${kind}`, {}, `${label} `, h("b", {}, this.#position.territory?.[kind].length ?? "–"));
    fill(
      this.#parts.territory,
      entry("white", "White is nearer"),
      entry("black", "Black is nearer"),
      entry("ties", "Tied"),
    );
    this.#renderChance();
    this.#renderMoves(this.#shows("moves") ? (this.#advice.answer?.moves ?? []) : []);
  }

  /** The chance of the side to move. An agent that moved here may have left its own estimate. */
  #estimate() {
    const { over, value } = this.#position;
    if (over) return { value: 0, proven: true };
    return this.#advice.answer?.moves[0] ?? { value: value == null ? null : 1 - value };
  }

  #renderChance() {
    const { value, proven } = this.#estimate();
    const white = value == null || this.#position.turn === "white" ? value : 1 - value;
    const label = (side, share) =>
      h("span", {}, `${capital(side)} `, h("b", {}, white == null ? "–" : chance(share, proven)));
    this.#parts.chance.style.setProperty("--share", white ?? 0.5);
    this.#parts.chance.classList.toggle("unknown", white == null);
    fill(this.#parts.chance, label("white", white), label("black", 1 - white));
  }

  #renderMoves(moves) {
    const draw = (strong) =>
      this.#board.drawMoves(
        [strong, ...moves.filter((entry) => entry !== strong)]
          .filter(Boolean)
          .map((entry) => [entry.move, entry === strong ? "best" : "other"]),
      );
    const row = (entry) => {
      const [enter, leave] = [() => draw(entry), () => draw(moves[0])];
      const events = {
        onpointerenter: enter,
        onfocus: enter,
        onpointerleave: leave,
        onblur: leave,
      };
      const props = {
        ...events,
        onclick: released(() => this.#onmove(entry.move)),
        title: entry.line.join("  "),
      };
      const reply = entry.proven ? "proven" : entry.line[1] && `then ${entry.line[1]}`;
      return h(
        "button.row",
        props,
        h("b", {}, entry.move),
        h("em", {}, reply),
        h("span", {}, chance(entry.value, entry.proven)),
      );
    };
    const idle = this.#position.over ? "No move is left." : "They show when no agent is moving.";
    const note = this.#advice.error ?? (this.#advice.isWaiting ? "Searching…" : idle);
    const waiting = h("p.note", {}, note);
    fill(this.#parts.moves, moves.length ? moves.map(row) : waiting);
    draw(moves[0]);
  }
}
