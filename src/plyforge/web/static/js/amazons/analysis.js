// The card with the chance to win, the best moves and the territory.
import { oneAtATime } from "../page/tasks.js";
import { card, released, toggle } from "../ui/controls.js";
import { fill, h } from "../ui/dom.js";
import { capital, percent } from "../ui/format.js";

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
    territory: h("p.note", {}),
  };
  #board;
  #onmove;
  #fetch;
  #state;
  #wanted = false;
  #advice = null;
  #whiteChance = null;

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
    this.#fetch = oneAtATime(async () => {
      const asked = this.#state;
      if (!this.#wanted || this.#advice) return;
      const advice = await visit.ask("amazons/advise", { position: asked.fen, ...SEARCH });
      if (asked !== this.#state) return;
      this.#advice = advice;
      this.noteChance(asked.turn, advice.moves[0].value);
      this.#render();
    });
  }

  get params() {
    return {
      show: Object.keys(VIEWS)
        .filter((view) => this.#shows(view))
        .join(","),
    };
  }

  get marks() {
    const { white, black } = this.#shows("territory") ? this.#state.territory : {};
    return { "white-owned": white, "black-owned": black };
  }

  noteChance(side, value) {
    if (value != null) this.#whiteChance = side === "white" ? value : 1 - value;
  }

  /** `idle` says that no agent is about to move, so that a search is worth starting. */
  update(state, idle) {
    if (state !== this.#state) this.#advice = null;
    this.#state = state;
    this.#wanted = idle && !state.over && (this.#shows("chance") || this.#shows("moves"));
    if (state.over) this.noteChance(state.winner, 1);
    this.#render();
    this.#fetch();
  }

  #shows(view) {
    return this.#toggles[view].checked;
  }

  #render() {
    for (const [view, part] of Object.entries(this.#parts)) part.hidden = !this.#shows(view);
    const { white, black, ties } = this.#state.territory;
    fill(
      this.#parts.territory,
      `Squares: White ${white.length}, Black ${black.length}, tied ${ties.length}`,
    );
    this.#renderChance();
    this.#renderMoves(this.#shows("moves") ? (this.#advice?.moves ?? []) : []);
  }

  #renderChance() {
    const certain = this.#state.over || this.#advice?.moves[0].proven;
    const white = this.#whiteChance;
    const label = (side, share) =>
      h("span", {}, `${capital(side)} `, h("b", {}, white == null ? "–" : chance(share, certain)));
    this.#parts.chance.style.setProperty("--share", white ?? 0.5);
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
    const waiting = h(
      "p.note",
      {},
      this.#wanted ? "Searching…" : "They show when it is your move.",
    );
    fill(this.#parts.moves, moves.length ? moves.map(row) : waiting);
    draw(moves[0]);
  }
}

/** Shows 0% or 100% only for a proven result. */
function chance(share, certain) {
  return percent(certain ? share : Math.min(Math.max(share, 0.01), 0.99));
}
