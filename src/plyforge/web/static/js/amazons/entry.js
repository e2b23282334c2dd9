// A move made in three clicks, from the server's table of legal ones.

export class MoveEntry {
  #legal = {};
  #parts = [];

  /** Starts again. With no table, no move can be made. */
  reset(legal = {}) {
    this.#legal = legal;
    this.#parts = [];
  }

  get stage() {
    return this.#parts.length;
  }

  /** The squares that can be clicked next. */
  get choices() {
    const next = this.#parts.reduce((table, part) => table[part], this.#legal);
    return Array.isArray(next) ? next : Object.keys(next);
  }

  get marks() {
    return { [["movable", "landing", "target"][this.stage]]: this.choices, chosen: this.#parts };
  }

  /** Returns the move's text once it is whole. A click elsewhere takes a part back. */
  click(square) {
    if (!this.choices.includes(square)) {
      const another = square in this.#legal && square !== this.#parts[0];
      this.#parts = another ? [square] : this.#parts.slice(0, -1);
    } else if (this.stage < 2) {
      this.#parts.push(square);
    } else {
      return `${this.#parts.join("-")}/${square}`;
    }
    return null;
  }

  takeBack() {
    this.#parts.pop();
  }

  /** The position with the amazon where it has landed. */
  preview(position) {
    const [amazon, landing = amazon] = this.#parts;
    const moved = position[position.turn].map((square) => (square === amazon ? landing : square));
    return { ...position, [position.turn]: moved };
  }
}
