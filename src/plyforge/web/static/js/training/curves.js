// A chart for each figure that some run logs. `loss_policy` joins the chart of `loss`, and so on.
import { Chart, lineSample } from "../ui/chart.js";
import { card } from "../ui/controls.js";
import { fill, h } from "../ui/dom.js";
import { amount, compact, percent } from "../ui/format.js";

const PANELS = {
  mean_score: { label: "Mean score while training", ys: [0] },
  goal_rate: { label: "Games that reach the goal tile", ys: [0, 1], format: percent },
  fitness: { label: "Fitness" },
  diversity: { label: "Diversity", ys: [0] },
  elo: { label: "Elo against fixed opponents" },
  loss: { label: "Losses", logarithmic: true },
  moves_per_second: { label: "Moves a second", ys: [0] },
};
const TIME_UNITS = [
  [3600, " h"],
  [60, " min"],
];
const DASHES = [null, "7 5", "1 5", "9 4 1 4", "3 7"];
const SMOOTHING = 0.04; // the share of a curve's points that each one averages, on either side

export class Curves {
  #panels = Object.entries(PANELS).map(([key, look]) => new Panel(key, look));
  #hint = h("section.card.empty", {}, h("p", {}, "Tick a run that has a log, to see its curves."));
  element = h(
    "div.curves",
    {},
    this.#hint,
    this.#panels.map((panel) => panel.element),
  );

  /** Each of `runs` has a `name`, a `colour` and its log's `rows`. */
  show(runs, axis) {
    const end = Math.max(...runs.map(({ rows }) => rows.at(-1)?.[axis] ?? 0));
    const [size, unit] =
      axis === "seconds"
        ? (TIME_UNITS.find(([seconds]) => end >= 3 * seconds) ?? [1, " s"])
        : [1, ""];
    for (const panel of this.#panels) panel.show(runs, { key: axis, size, unit });
    this.#hint.hidden = this.#panels.some((panel) => !panel.element.hidden);
  }
}

class Panel {
  #key;
  #look;
  #chart;
  #legend = h("ul.legend", {});
  #lines = [];
  #axis;
  #pointed = null;

  constructor(key, look) {
    [this.#key, this.#look] = [key, look];
    this.#chart = new Chart({
      ...look,
      formatX: (x) => compact(x) + this.#axis.unit,
      formatY: look.format ?? compact,
      onpoint: (x) => this.#point(x),
    });
    this.element = card(look.label, this.#chart.element, this.#legend);
    this.element.hidden = true;
  }

  show(runs, axis) {
    const keys = new Set(runs.flatMap((run) => run.rows.flatMap(Object.keys)));
    const own = [...keys].filter((key) => `${key}_`.startsWith(`${this.#key}_`));
    const lowest = this.#look.logarithmic ? 0 : -Infinity;
    const line = ({ name, colour, rows }, key, place) => {
      const raw = rows
        .filter((row) => axis.key in row && row[key] > lowest)
        .map((row) => [row[axis.key] / axis.size, row[key]]);
      const part = key.slice(this.#key.length + 1).replaceAll("_", " ");
      return {
        name,
        part,
        colour,
        raw,
        points: smoothed(raw),
        dashes: DASHES[place % DASHES.length],
      };
    };
    this.#axis = axis;
    this.#lines = runs
      .flatMap((run) => own.map((key, place) => line(run, key, place)))
      .filter(({ raw }) => raw.length);
    this.element.hidden = !this.#lines.length;
    const faint = this.#lines.map(({ colour, raw }) => ({ colour, points: raw, faint: true }));
    this.#chart.draw({ series: [...faint, ...this.#lines], xs: [0], ys: this.#look.ys });
    this.#point(this.#pointed);
  }

  /** The legend gives each curve's value under the pointer, or else its last. */
  #point(x) {
    this.#pointed = x;
    this.#chart.showCursor(x);
    const entry = ({ name, part, colour, dashes, points }) => {
      const [, value] = (x != null && points.find(([at]) => at >= x)) || points.at(-1);
      return h(
        "li",
        {},
        lineSample({ colour, dashes }),
        h("span", {}, name, part && h("em", {}, ` ${part}`)),
        h("b", {}, (this.#look.format ?? amount)(value)),
      );
    };
    fill(this.#legend, this.#lines.map(entry));
  }
}

/** A centred moving average, narrowing at the ends so that it has no lag. */
function smoothed(points) {
  return points.map(([x], place) => {
    const reach = Math.min(Math.floor(points.length * SMOOTHING), place, points.length - 1 - place);
    const near = points.slice(place - reach, place + reach + 1);
    return [x, near.reduce((sum, [, y]) => sum + y, 0) / near.length];
  });
}
