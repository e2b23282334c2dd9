// Fetches a review in stretches, so that each request is short and the graph grows as it comes.
import { oneAtATime } from "../page/tasks.js";
import { figure } from "../ui/controls.js";
import { number } from "../ui/format.js";

const STRETCH_TIME = 800; // milliseconds
const LONGEST_STRETCH = 400; // moves
const WORST = 5;

export class Verdicts {
  moves = [];
  #choice;
  #fetch;

  constructor(visit, subject, onchange) {
    this.#fetch = oneAtATime(async () => {
      const [moves, choice] = [this.moves, this.#choice];
      const fits = (count) => subject.mostSeconds(count, choice) < visit.about.limits.seconds;
      let length = 1;
      while (moves === this.moves && moves.length < subject.count) {
        const began = performance.now();
        const record = subject.record(moves.length, moves.length + length);
        moves.push(...(await visit.ask(`${subject.family}/review`, { record, ...choice })).moves);
        onchange();
        const affordable = Math.round((length * STRETCH_TIME) / (performance.now() - began));
        const next = Math.min(Math.max(affordable, 2), 4 * length, LONGEST_STRETCH);
        if (fits(next)) length = next;
      }
    });
  }

  start(choice) {
    [this.moves, this.#choice] = [[], choice];
    this.#fetch();
  }

  /** The places of the moves that lost most, worst first. */
  get worst() {
    const lossy = [...this.moves.keys()].filter((at) => this.moves[at].loss > 0);
    return lossy.sort((a, b) => this.moves[b].loss - this.moves[a].loss).slice(0, WORST);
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
