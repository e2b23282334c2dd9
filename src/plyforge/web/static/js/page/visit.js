// The lifetime of one screen. When it ends, so do its requests, timers and listeners.
import { addressOf, flush, readAddress, whenAllowed } from "./address.js";
import { request } from "./api.js";
import { isField, shortcutOf } from "./keys.js";
import { isServerGone, toast } from "./notices.js";
import { sleep } from "./tasks.js";

export class Visit {
  #ended = new AbortController();
  #requests = new Set();
  #screen;
  #tab;
  #mayReplace;

  /** `mayReplace` says that the screen's game may be taking the place of another. */
  constructor(screen, params, about, tab, mayReplace) {
    this.#screen = screen;
    this.#tab = tab;
    this.#mayReplace = mayReplace;
    this.params = params;
    this.about = about;
    this.signal = this.#ended.signal;
  }

  /** A `signal` can abort the request before the visit ends. */
  async ask(path, body, signal) {
    this.signal.throwIfAborted();
    signal?.throwIfAborted();
    // With AbortSignal.any, each request would be held for as long as the visit lasts.
    const own = new AbortController();
    const abort = () => own.abort();
    signal?.addEventListener("abort", abort);
    this.#requests.add(own);
    try {
      return await request(path, body, own.signal);
    } finally {
      signal?.removeEventListener("abort", abort);
      this.#requests.delete(own);
    }
  }

  sleep(milliseconds) {
    return sleep(milliseconds, this.signal);
  }

  /** Keeps the address, and the tab's link back here, in step with `params()`. */
  remember(params) {
    if (this.signal.aborted) return;
    if (this.#mayReplace && this.#tab.wouldLose(params())) this.#setAside("game was");
    this.#mayReplace = false;
    whenAllowed(() => {
      this.#tab.address = addressOf(this.#screen, params());
      if (!this.signal.aborted) history.replaceState(null, "", this.#tab.address);
    });
  }

  /** Call it before cutting the game short, so that both Undo and Back can bring it back. */
  keepForUndo() {
    flush();
    history.pushState(null, "", location.hash);
    this.#setAside("later moves were");
  }

  get canRestore() {
    return this.#tab.hasReplaced;
  }

  /** Returns to the game that was last replaced; or, if `atOnce` is false, offers to. */
  restore(atOnce = true) {
    if (!this.canRestore || isServerGone()) return;
    if (atOnce) this.#swap();
    else
      toast("This is the game’s start.", {
        label: "Bring back the one before",
        run: () => this.restore(),
      });
  }

  /** Moves on to a new address. `continues` says that it holds the same game, in a new form. */
  go(screen, params, options) {
    navigate(addressOf(screen, params), options);
  }

  end() {
    this.#ended.abort();
    for (const each of this.#requests) each.abort();
    flush();
  }

  listen(type, listener) {
    document.addEventListener(type, listener, { signal: this.signal });
  }

  /** Shortcuts, by `event.key`. Each action gets the event. */
  onKeys(actions) {
    this.listen("keydown", (event) => {
      const action = actions[shortcutOf(event)];
      if (!action) return;
      event.preventDefault();
      // Some browsers press a button or open a menu when the key comes up.
      if (event.key === " " || event.target.matches("select")) event.target.blur();
      action(event);
    });
  }

  /** Text pasted outside any field. */
  onPaste(action) {
    this.listen("paste", (event) => {
      const text = event.clipboardData.getData("text");
      if (text.trim() && !isField(event.target)) action(text);
    });
  }

  #swap() {
    flush();
    const address = this.#tab.takeReplaced();
    if (readAddress(this.#tab.address).params.moves) this.#tab.setAside();
    navigate(address, { continues: true });
    toast("The earlier game is back.");
  }

  #setAside(what) {
    this.#tab.setAside();
    if (!readAddress(this.#tab.address).params.moves) return;
    toast(`The ${what} replaced.`, { label: "Bring back", run: () => this.restore() });
  }
}

/** Shows another address, from which the browser's Back button returns. */
export function navigate(address, { continues = false } = {}) {
  flush();
  history.pushState(null, "", address);
  dispatchEvent(new PopStateEvent("popstate", { state: { continues } }));
}
