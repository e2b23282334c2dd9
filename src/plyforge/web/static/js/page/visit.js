// The lifetime of one screen. When it ends, so do its requests, timers and listeners.
import { addressOf, flush, whenAllowed } from "./address.js";
import { request } from "./api.js";
import { sleep } from "./tasks.js";

export class Visit {
  #ended = new AbortController();
  #screen;
  #tab;

  constructor(screen, params, about, tab) {
    this.#screen = screen;
    this.#tab = tab;
    this.params = params;
    this.about = about;
    this.signal = this.#ended.signal;
  }

  /** A `signal` can abort the request before the visit ends. */
  ask(path, body, signal = this.signal) {
    return request(path, body, AbortSignal.any([this.signal, signal]));
  }

  sleep(milliseconds) {
    return sleep(milliseconds, this.signal);
  }

  /** Keeps the address, and the tab's link back here, in step with `params()`. */
  remember(params) {
    whenAllowed(() => {
      this.#tab.href = addressOf(this.#screen, params());
      if (!this.signal.aborted) history.replaceState(null, "", this.#tab.href);
    });
  }

  /** Moves on to a new address, from which the browser's Back button returns. */
  go(screen, params) {
    flush();
    history.pushState(null, "", addressOf(screen, params));
    dispatchEvent(new PopStateEvent("popstate"));
  }

  end() {
    this.#ended.abort();
    flush();
  }

  listen(type, listener) {
    document.addEventListener(type, listener, { signal: this.signal });
  }

  /** Shortcuts, by `event.key`. A focused control keeps the keys that it needs. */
  onKeys(actions) {
    this.listen("keydown", (event) => {
      const key = event.key?.length === 1 ? event.key.toLowerCase() : event.key;
      const modified = event.ctrlKey || event.metaKey || event.altKey;
      const presses = [" ", "Enter"].includes(key) && event.target.closest("button, a, input");
      if (!actions[key] || event.defaultPrevented || modified || presses || isField(event)) return;
      event.preventDefault();
      actions[key]();
    });
  }

  /** Text pasted outside any field. */
  onPaste(action) {
    this.listen("paste", (event) => {
      const text = event.clipboardData.getData("text");
      if (text.trim() && !isField(event)) action(text);
    });
  }
}

function isField(event) {
  return event.target.closest?.("textarea, select, input:not([type=checkbox])");
}
