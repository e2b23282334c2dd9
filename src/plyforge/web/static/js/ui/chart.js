// A line chart in SVG, redrawn to fit its width.
import { fill, h, svg } from "./dom.js";

const MARGIN = { top: 10, right: 12, bottom: 24, left: 46 };

export class Chart {
  #picture = svg("svg", { "aria-hidden": "true" });
  #cursor = svg("line.cursor", { visibility: "hidden" });
  #options;
  #data;
  #x;
  #at = null;

  /** `onpoint(x, pressed)` follows the pointer, and gets null when it leaves. */
  constructor(options) {
    this.#options = options;
    const point = (event) => this.#x && options.onpoint(this.#pointed(event), event.buttons === 1);
    // A finger leaves as it lifts, and what it pointed at should stay.
    const leave = (event) => event.pointerType === "mouse" && options.onpoint(null);
    const events = { onpointerdown: point, onpointermove: point };
    const props = { role: "img", "aria-label": options.label, ...events };
    this.element = h("div.chart", { ...props, onpointerleave: leave }, this.#picture);
    new ResizeObserver(() => this.#render()).observe(this.element);
  }

  /**
   * Each of `series` has `points` of [x, y], and may have `colour`, `dashes`, `faint` and `base`,
   * the level that it is filled down or up to. `marks` are points to ring. `xs` and `ys` are
   * values that the axes must include.
   */
  draw(data) {
    this.#data = data;
    this.#render();
  }

  showCursor(at) {
    this.#at = at;
    this.#cursor.setAttribute("visibility", at == null ? "hidden" : "visible");
    if (at == null || !this.#x) return;
    for (const end of ["x1", "x2"]) this.#cursor.setAttribute(end, this.#x.place(at));
  }

  #pointed(event) {
    return this.#x.valueAt(event.clientX - this.element.getBoundingClientRect().x);
  }

  #render() {
    const { clientWidth: width, clientHeight: height } = this.element;
    if (!this.#data || !width) return;
    const { series, marks = [], xs = [], ys = [] } = this.#data;
    const { formatX, formatY, logarithmic } = this.#options;
    const points = series.flatMap((line) => line.points);
    const [left, right] = [MARGIN.left, width - MARGIN.right];
    const [top, bottom] = [MARGIN.top, height - MARGIN.bottom];
    const x = (this.#x = linear([...xs, ...points.map((p) => p[0])], left, right, 60));
    const y = (logarithmic ? byDecades : rounded)([...ys, ...points.map((p) => p[1])], bottom, top);
    const label = (text, props) => svg("text", props, text);
    this.#cursor.setAttribute("y1", top);
    this.#cursor.setAttribute("y2", bottom);
    fill(
      this.#picture,
      y.ticks.map((tick) => [
        svg("line.rule", { x1: left, x2: right, y1: y.place(tick), y2: y.place(tick) }),
        label(formatY(tick), { x: left - 8, y: y.place(tick) + 4, "text-anchor": "end" }),
      ]),
      x.ticks.map((tick) =>
        label(formatX(tick), { x: x.place(tick), y: height - 5, "text-anchor": "middle" }),
      ),
      series.map((line) => curve(line, x, y, width)),
      this.#cursor,
      marks.map(([at, value]) => svg("circle.mark", { cx: x.place(at), cy: y.place(value), r: 4 })),
    );
    this.showCursor(this.#at);
  }
}

/** A stub of a series' line, for a legend. */
export function lineSample({ colour, dashes }) {
  const line = svg("path.line", { d: "M1 4H23", "stroke-dasharray": dashes });
  return svg(
    "svg",
    { width: 24, height: 8, "aria-hidden": "true", style: { color: colour } },
    line,
  );
}

function curve({ points, colour = "var(--accent)", dashes, faint, base }, x, y, width) {
  if (!points.length) return null;
  const stride = Math.ceil(points.length / (2 * width));
  const kept = points.filter((_, at) => at % stride === 0 || at === points.length - 1);
  const spots = kept.map(([at, value]) => `${x.place(at).toFixed(1)},${y.place(value).toFixed(1)}`);
  const line = `M${spots[0]}L${spots.join("L")}`;
  const closed = () => `${line}V${y.place(base)}H${x.place(points[0][0])}Z`;
  return svg(
    "g",
    { style: { color: colour } },
    base != null && svg("path.area", { d: closed() }),
    svg(faint ? "path.line.faint" : "path.line", { d: line, "stroke-dasharray": dashes }),
  );
}

function extent(values) {
  const low = values.reduce((a, b) => Math.min(a, b), Infinity);
  const high = values.reduce((a, b) => Math.max(a, b), -Infinity);
  return low < high ? [low, high] : Number.isFinite(low) ? [low, low + 1] : [0, 1];
}

function roundStep(least) {
  const power = 10 ** Math.floor(Math.log10(least));
  return power * [1, 2, 5, 10].find((factor) => factor * power >= least * 0.999);
}

function multiples(step, low, high) {
  const first = Math.ceil(low / step - 1e-9);
  const length = Math.floor(high / step + 1e-9) - first + 1;
  return Array.from({ length }, (_, at) => (first + at) * step + 0);
}

function linear(values, from, to, room, step) {
  const [low, high] = extent(values);
  const scale = (to - from) / (high - low);
  return {
    place: (value) => from + (value - low) * scale,
    valueAt: (place) => Math.min(Math.max(low + (place - from) / scale, low), high),
    ticks: multiples(step ?? roundStep(room / Math.abs(scale)), low, high),
  };
}

/** An axis that ends on ticks. */
function rounded(values, from, to) {
  const [low, high] = extent(values);
  const step = roundStep(((high - low) * 32) / (from - to));
  return linear([Math.floor(low / step) * step, Math.ceil(high / step) * step], from, to, 0, step);
}

function byDecades(values, from, to) {
  const [low, high] = extent(values.map(Math.log10));
  const powers = linear(
    [Math.floor(low), Math.ceil(high)],
    from,
    to,
    0,
    Math.ceil((high - low) / 6),
  );
  return {
    place: (value) => powers.place(Math.log10(value)),
    ticks: powers.ticks.map((power) => 10 ** power),
  };
}
