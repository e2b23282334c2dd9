// One of the page's tabs. It keeps its latest address, and those of the games that it replaced.
import { addressOf, readAddress } from "./address.js";
import { store, stored } from "./storage.js";

const MOST_REPLACED = 10;

export class Tab {
  #name;

  constructor(link) {
    this.link = link;
    this.#name = link.dataset.tab;
    link.href = this.address;
  }

  get address() {
    return stored(this.#name) ?? `#/${this.#name}`;
  }

  set address(address) {
    store(this.#name, (this.link.href = address), { shared: true });
  }

  get hasReplaced() {
    return this.#replaced.length > 0;
  }

  /** Whether going to these parameters would lose some of the tab's game. */
  wouldLose(params) {
    const old = gameIn(readAddress(this.address).params);
    return Boolean(old) && !gameIn(params).startsWith(old);
  }

  setAside() {
    // The game itself, and not an editor that was open on it.
    const { edit, edit_game, new: isNew, ...params } = readAddress(this.address).params;
    const game = addressOf(this.#name, params);
    this.#replaced = [...this.#replaced.filter((address) => address !== game), game].slice(
      -MOST_REPLACED,
    );
  }

  takeReplaced() {
    const address = this.#replaced.at(-1);
    this.#replaced = this.#replaced.slice(0, -1);
    return address;
  }

  get #replaced() {
    return stored(`${this.#name}.replaced`) ?? [];
  }

  set #replaced(addresses) {
    store(`${this.#name}.replaced`, addresses);
  }
}

function gameIn({ game, board, start = board, moves }) {
  return start ? [game, start, moves].join("|") : "";
}
