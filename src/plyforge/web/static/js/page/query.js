// An answer that always belongs to the question last asked.
import { oneAtATime } from "./tasks.js";

const GRACE = 100; // milliseconds; aborting a request costs its connection, so a quick one may end

export class Query {
  /** Both are null until the present question is answered or refused. */
  answer = null;
  error = null;
  #key = null;
  #fetch;
  #giveUp = null;

  constructor(visit, path, onanswer) {
    this.#fetch = oneAtATime(async (signal) => {
      clearTimeout(this.#giveUp);
      this.#giveUp = null;
      const key = this.#key;
      if (!this.isWaiting) return;
      let [answer, error] = [null, null];
      try {
        answer = await visit.ask(path, JSON.parse(key), signal);
      } catch (caught) {
        if (caught.name !== "ApiError") throw caught;
        error = caught.message;
      }
      if (key !== this.#key) return;
      [this.answer, this.error] = [answer, error];
      onanswer(answer);
    });
  }

  get isWaiting() {
    return this.#key != null && !this.answer && !this.error;
  }

  /** With no question, nothing is wanted. */
  ask(question) {
    const key = question ? JSON.stringify(question) : null;
    if (key === this.#key) return;
    [this.#key, this.answer, this.error] = [key, null, null];
    this.#giveUp ??= setTimeout(this.#fetch.cancel, GRACE);
    this.#fetch();
  }
}
