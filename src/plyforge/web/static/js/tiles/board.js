// Draws a tile board, and animates its slides.
import { fill, h } from "../ui/dom.js";
import { roamWithArrows, setTabStop } from "../ui/focus.js";
import { icon } from "../ui/icons.js";

const SHADES = 17;
const PALE = 5;
const SLIDE = 110; // milliseconds
const stillness = matchMedia("(prefers-reduced-motion: reduce)");

export class TileBoard {
  #tiles = h("div.layer.tiles", { role: "img" });
  #markers = h("div.markers", {});
  #facts;
  #columns;
  #faces;
  #rows;
  #locked = [];

  constructor(facts, rows) {
    this.#facts = facts;
    this.#columns = rows[0].length;
    this.buttons = h("div.layer", {});
    roamWithArrows(this.buttons);
    const style = { "--rows": rows.length, "--columns": this.#columns };
    const cells = h(
      "div.layer",
      {},
      rows.flat().map(() => h("div.cell", {})),
    );
    this.frame = h("div.tile-frame", {}, cells, this.#tiles, this.buttons, this.#markers);
    this.element = h("div.tile-board", { style }, this.frame);
    this.show(rows);
  }

  /** Returns the tiles' elements, by cell. */
  show(rows) {
    [this.#rows, this.#faces] = [rows, rows.flat()];
    const tiles = this.#faces.map((face, cell) => (face ? this.#tile(face, cell) : null));
    fill(this.#tiles, tiles);
    this.#tiles.ariaLabel = `Board: ${rows.map((row) => row.join(" ")).join(", ")}`;
    return tiles;
  }

  /** Shows a step from the server, whose `paths` say where each tile went. */
  slide({ board, paths, spawned }, time = SLIDE) {
    const before = this.#faces;
    const tiles = this.show(board);
    const duration = Math.min(time, SLIDE);
    if (duration < 30 || stillness.matches) return;
    const later = { duration, delay: duration, fill: "backwards", easing: "ease-out" };
    for (const [from, to] of paths) {
      const merges = before[from] !== this.#faces[to];
      const mover = merges ? this.#tile(before[from], to) : tiles[to];
      const motion = mover.animate(
        { translate: [this.#offset(from, to), "0 0"] },
        { duration, easing: "ease-out" },
      );
      if (merges) {
        this.#tiles.prepend(mover);
        motion.onfinish = () => mover.remove();
        const popped = [
          { opacity: 0 },
          { opacity: 1, offset: 0.01 },
          { scale: 1.12 },
          { scale: 1 },
        ];
        tiles[to].animate(popped, later);
      }
    }
    if (spawned) tiles[spawned.cell].animate({ scale: [0, 1] }, later);
  }

  /** Arrows at the board's edges: {best, played}, each a direction or nothing. */
  mark(moves) {
    const marker = ([kind, move]) => move && h(`span.marker.${kind}.${move}`, {}, icon(move));
    fill(this.#markers, Object.entries(moves).map(marker));
  }

  /** Dims the tiles of some cells, which must stay in place. */
  lock(cells) {
    this.#locked = cells;
    this.show(this.#rows);
  }

  /** Lays `control(cell, face)` over each cell. */
  offer(control) {
    const placed = (face, cell) => h("div.slot", { style: this.#area(cell) }, control(cell, face));
    fill(this.buttons, control && this.#faces.map(placed));
    setTabStop(this.buttons);
  }

  cellName(cell) {
    return `row ${Math.floor(cell / this.#columns) + 1}, column ${(cell % this.#columns) + 1}`;
  }

  #tile(face, cell) {
    const style = { ...this.#area(cell), "--digits": String(face).length };
    const kind = this.#locked.includes(cell) ? "div.tile.locked" : "div.tile";
    return h(kind, { "data-shade": shade(this.#facts, face), style }, face);
  }

  #area(cell) {
    return {
      "grid-area": `${Math.floor(cell / this.#columns) + 1} / ${(cell % this.#columns) + 1}`,
    };
  }

  #offset(from, to) {
    const across = (from % this.#columns) - (to % this.#columns);
    const down = Math.floor(from / this.#columns) - Math.floor(to / this.#columns);
    return [across, down].map((cells) => `calc(${cells} * (100% + var(--gap)))`).join(" ");
  }
}

/** A colour for each rank. Past the last, they repeat from the first strong one. */
export function shade({ faces }, face) {
  const rank = faces.indexOf(face) + 1;
  return rank > SHADES ? ((rank - PALE - 1) % (SHADES - PALE)) + PALE + 1 : rank;
}
