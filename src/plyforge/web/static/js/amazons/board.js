// Draws an Amazons board: squares, amazons, burnt squares, territory and moves as arrows.
import { released } from "../ui/controls.js";
import { fill, h, setStyle, svg } from "../ui/dom.js";
import { roamWithArrows, setTabStop } from "../ui/focus.js";
import { SIDES, fileAndRank, partsOf, squareName } from "./notation.js";

const CROWN = "M27 63 22 36l16 12 12-20 12 20 16-12-5 27zM28 68h44v6H28z";

export class AmazonsBoard {
  #size;
  #flipped;
  #squares = new Map();
  #pieces = h("div.pieces", {});
  #arrows;

  /** With no `onsquare`, the board is read-only. */
  constructor(size, { flipped = false, onsquare } = {}) {
    this.#size = size;
    this.#flipped = flipped;
    const lines = [...Array(size).keys()];
    for (const y of lines) {
      for (const x of lines) {
        const [file, rank] = flipped ? [size - 1 - x, y] : [x, size - 1 - y];
        const name = squareName(file, rank);
        const selector = `${onsquare ? "button" : "div"}.square${(file + rank) % 2 ? "" : ".dark"}`;
        const onclick = onsquare && released(() => onsquare(name));
        this.#squares.set(name, h(selector, { "data-square": name, onclick }));
      }
    }
    const names = [...this.#squares.keys()];
    const ranks = lines.map((y) => h("span", {}, names[y * size].slice(1)));
    const files = lines.map((x) => h("span", {}, names[x][0]));
    this.grid = h("div.squares", { role: onsquare ? "group" : "img", "aria-label": "Board" }, [
      ...this.#squares.values(),
    ]);
    this.#arrows = svg("svg.arrows", { viewBox: `0 0 ${size} ${size}`, "aria-hidden": "true" });
    this.element = h(
      "div.amazons-board",
      { style: { "--size": size } },
      h("div.ranks", { "aria-hidden": "true" }, ranks),
      h("div.field-of-play", {}, this.grid, this.#pieces, this.#arrows),
      h("div.files", { "aria-hidden": "true" }, files),
    );
    roamWithArrows(this.grid);
    setTabStop(this.grid, this.#squares.get(names.at(-size)));
  }

  /** `marks` maps a kind of mark, such as "landing" or "last", to its squares. */
  show(position, marks = {}) {
    const all = Object.entries({ burnt: position.arrows, ...marks });
    for (const [name, square] of this.#squares) {
      const kinds = all.filter(([, squares]) => squares?.includes(name)).map(([kind]) => kind);
      const side = SIDES.find((each) => position[each].includes(name));
      square.dataset.marks = kinds.join(" ");
      square.ariaLabel = [name, side && `${side} amazon`, ...kinds].filter(Boolean).join(", ");
    }
    for (const side of SIDES) this.#place(side, position[side]);
  }

  /** Each of `moves` is [its text, "best" | "other" | "played"]. The first lies on top. */
  drawMoves(moves) {
    fill(this.#arrows, moves.map(([move, kind]) => this.#arrow(move, kind)).reverse());
  }

  /** Reuses the element of an amazon that has left its square, so that it glides. */
  #place(side, squares) {
    const pieces = [...this.#pieces.querySelectorAll(`.${side}`)];
    const spare = pieces.filter((piece) => !squares.includes(piece.dataset.on));
    for (const square of squares.filter((s) => !pieces.some((piece) => piece.dataset.on === s))) {
      const piece = spare.pop() ?? this.#pieces.appendChild(amazon(side));
      const [x, y] = this.#spot(square);
      piece.dataset.on = square;
      setStyle(piece, { "--x": x, "--y": y });
    }
    for (const piece of spare) piece.remove();
  }

  #spot(square) {
    const [file, rank] = fileAndRank(square);
    return this.#flipped ? [this.#size - 1 - file, rank] : [file, this.#size - 1 - rank];
  }

  #arrow(move, kind) {
    const [from, landing, target] = partsOf(move).map((square) =>
      this.#spot(square).map((n) => n + 0.5),
    );
    const leg = (start, end, ...parts) => {
      const [x, y] = [end[0] - start[0], end[1] - start[1]];
      const transform = `translate(${start}) rotate(${(Math.atan2(y, x) * 180) / Math.PI})`;
      return svg(
        "g",
        { transform },
        parts.map((part) => part(Math.hypot(x, y))),
      );
    };
    const walk = (far) =>
      svg("path.walk", { d: `M.3-.07H${far - 0.36}v-.15l.36.22-.36.22v-.15H.3z` });
    const flight = (far) => svg("path.flight", { d: `M.14 0H${far - 0.26}` });
    const ring = (far) => svg("circle", { cx: far, r: 0.2 });
    return svg(`g.move.${kind}`, {}, leg(landing, target, flight, ring), leg(from, landing, walk));
  }
}

export function amazon(side) {
  const parts = [svg("circle", { cx: 50, cy: 50, r: 41 }), svg("path", { d: CROWN })];
  return svg(`svg.amazon.${side}`, { viewBox: "0 0 100 100", "aria-hidden": "true" }, parts);
}
