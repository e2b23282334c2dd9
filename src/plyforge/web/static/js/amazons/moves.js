// A game's moves, as buttons that each show the position after theirs.
import { card, iconButton, released, toolbar } from "../ui/controls.js";
import { h, refill } from "../ui/dom.js";
import { roamWithArrows, setTabStop } from "../ui/focus.js";

export class MoveList {
  #list = h("div.move-list", { role: "group", "aria-label": "Moves" });
  #goTo;
  #at = 0;
  #shown;

  constructor(visit, goTo) {
    this.#goTo = goTo;
    const steps = [
      ["First position", "first", "Home", () => goTo(0)],
      ["Previous move", "previous", ",", () => goTo(this.#at - 1)],
      ["Next move", "next", ".", () => goTo(this.#at + 1)],
      ["Last position", "last", "End", () => goTo(Infinity)],
    ];
    visit.onKeys(Object.fromEntries(steps.map(([, , key, step]) => [key, step])));
    roamWithArrows(this.#list);
    const buttons = steps.map(([label, icon, , step]) => iconButton(label, icon, step));
    this.element = card("Moves", this.#list, toolbar(buttons));
    new ResizeObserver(() => this.#reveal()).observe(this.#list);
  }

  /** `at` moves have been made in the position that is shown. */
  show({ moves, positions }, at) {
    if (this.#shown === `${moves}/${at}`) return;
    [this.#shown, this.#at] = [`${moves}/${at}`, at];
    const entry = (move, place) => {
      const props = {
        onclick: released(() => this.#goTo(place + 1)),
        "aria-current": place + 1 === at && "step",
        "data-control": `move ${place}`,
      };
      return h(`button.${positions[place].turn}`, props, h("em", {}, `${place + 1}. `), move);
    };
    refill(this.#list, moves.length ? moves.map(entry) : h("p.note", {}, "None yet."));
    setTabStop(this.#list, this.#list.children[Math.max(at - 1, 0)]);
    this.#reveal();
  }

  /** Scrolls only the list: `scrollIntoView` would move the page too. */
  #reveal() {
    const list = this.#list;
    const { offsetTop: top = 0, offsetHeight: height = 0 } = list.children[this.#at - 1] ?? {};
    list.scrollTop = Math.min(top, Math.max(list.scrollTop, top + height - list.clientHeight));
  }
}
