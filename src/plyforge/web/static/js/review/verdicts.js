// Fetches a review in segments, so that each request is short and the graph grows as it comes.
import { oneAtATime } from "../page/tasks.js";
import { figure } from "../ui/controls.js";
import { number } from "../ui/format.js";

const SEGMENT_TIME = 800; // milliseconds
const LONGEST_SEGMENT = 400; // moves
const WORST = 5;
const MOST_KEPT = 10; // reviews

// The last reviews, by game and reviewer, so that coming back to one does not start it again.
const kept = new Map();

export class Verdicts {
  /** The server's message, if it stopped the review. */
  error = null;
  #review;
  #subject;
  #fetch;

  constructor(visit, subject, onchange) {
    this.#subject = subject;
    this.#fetch = oneAtATime(async (signal) => {
      const { moves, choice, isStopped } = this.#review;
      if (isStopped) return;
      try {
        for await (const segment of segments(visit, subject, choice, moves.length, signal)) {
          moves.push(...segment);
          onchange();
        }
      } catch (error) {
        if (error.name !== "ApiError" || signal.aborted) throw error;
        this.error = error.message;
        onchange();
      }
    });
  }

  get moves() {
    return this.#review.moves;
  }

  get isDone() {
    return this.moves.length === this.#subject.count;
  }

  get isRunning() {
    return !this.isDone && !this.#review.isStopped && !this.error;
  }

  start(choice) {
    const key = JSON.stringify([this.#subject.key, choice]);
    this.#review = kept.get(key) ?? { moves: [], choice, isStopped: false };
    kept.delete(key);
    kept.set(key, this.#review);
    if (kept.size > MOST_KEPT) kept.delete(kept.keys().next().value);
    this.setStopped(this.#review.isStopped);
  }

  setStopped(isStopped) {
    [this.#review.isStopped, this.error] = [isStopped, null];
    this.#fetch.cancel();
    this.#fetch();
  }

  /** The indices of the moves that lost most, worst first. */
  get worst() {
    const costs = this.moves.map(this.#subject.cost(this.moves));
    const lossy = [...costs.keys()].filter((at) => costs[at] > 0);
    return lossy.sort((a, b) => costs[b] - costs[a]).slice(0, WORST);
  }
}

async function* segments(visit, subject, choice, from, signal) {
  const fits = (count) => subject.mostSeconds(count, choice) < visit.about.limits.seconds;
  let [done, length] = [from, 1];
  while (done < subject.count) {
    const began = performance.now();
    const question = { record: subject.record(done, done + length), ...choice };
    const { moves } = await visit.ask(`${subject.family}/review`, question, signal);
    signal.throwIfAborted();
    yield moves;
    done += moves.length;
    const affordable = Math.round((length * SEGMENT_TIME) / (performance.now() - began));
    const next = Math.min(Math.max(affordable, 2), 4 * length, LONGEST_SEGMENT);
    if (fits(next)) length = next;
  }
}

export function mean(values) {
  const known = values.filter((value) => value != null);
  return known.length ? known.reduce((sum, value) => sum + value) / known.length : null;
}

export function accuracyFigure(label, verdicts) {
  const accuracy = mean(verdicts.map((verdict) => verdict.accuracy));
  return figure(label, accuracy == null ? "–" : `${number(100 * accuracy, 1)}%`);
}
