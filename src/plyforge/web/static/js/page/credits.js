// Who made a game's moves. Its two sides take turns, and either may change hands.

export const HUMAN = "Human";

export class Credits {
  #changes; // each is a turn, and who played its side from then on

  /** From the address: `0:Human|1:Best|9:Greedy`. */
  constructor(text, turns) {
    const entries = [...(text ?? "").matchAll(/(\d+):([^|]+)/g)];
    this.#changes = entries.map(([, turn, name]) => [Number(turn), name]);
    this.cut(turns);
  }

  static of(first, second) {
    const credits = new Credits("", 0);
    [first, second].forEach((name, turn) => name && credits.note(turn, name));
    return credits;
  }

  note(turn, name) {
    if (this.#names(turn).at(-1) !== name) this.#changes.push([turn, name.replaceAll("|", "/")]);
  }

  cut(turns) {
    this.#changes = this.#changes.filter(([turn]) => turn < turns);
  }

  /** All who played the side that has this turn. */
  nameFor(turn) {
    return [...new Set(this.#names(turn))].join(" and ") || null;
  }

  get param() {
    return this.#changes.map((change) => change.join(":")).join("|") || null;
  }

  #names(turn) {
    return this.#changes.filter(([from]) => from % 2 === turn % 2).map(([, name]) => name);
  }
}
