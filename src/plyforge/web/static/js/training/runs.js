// The list of runs. Its rows are updated in place, so that the focus stays where it is.
import { addressOf } from "../page/address.js";
import { fill, h } from "../ui/dom.js";
import { capital, compact, duration } from "../ui/format.js";
import { icon } from "../ui/icons.js";

const KINDS = { ntuple: "n-tuple", alphazero: "AlphaZero" };

export class RunList {
  element = h("ul.runs", {});
  #rows = new Map();
  #ontick;

  constructor(ontick) {
    this.#ontick = ontick;
  }

  /** `runs` come newest first. `colourOf` maps each ticked run's name to its colour. */
  show(runs, colourOf) {
    for (const [name, row] of this.#rows) {
      if (runs.some((run) => run.name === name)) continue;
      row.element.remove();
      this.#rows.delete(name);
    }
    for (const run of runs.toReversed()) {
      const { element, tick, live, facts, watch } = this.#rows.get(run.name) ?? this.#add(run.name);
      element.style.setProperty("--colour", colourOf.get(run.name) ?? "var(--muted)");
      tick.checked = colourOf.has(run.name);
      live.hidden = !run.active;
      watch.hidden = !run.model;
      if (run.model) watch.href = watchAddress(run.model);
      fill(
        facts,
        describe(run).map((line) => h("span", {}, line)),
      );
    }
  }

  #add(name) {
    const tick = h("input", { type: "checkbox", onchange: () => this.#ontick(name, tick.checked) });
    const [live, facts] = [h("span.live", {}, "live"), h("small", {})];
    const watch = h("a.button", { "aria-label": `Watch ${name}` }, icon("play"), "Watch");
    const label = h("label", {}, tick, h("span", {}, h("b", {}, name), live, facts));
    const row = { element: h("li", {}, label, watch), tick, live, facts, watch };
    this.element.prepend(row.element);
    this.#rows.set(name, row);
    return row;
  }
}

function describe({ model, latest, active }) {
  const what = model && [
    capital(model.game),
    model.size?.replace("x", "×"),
    KINDS[model.kind] ?? model.kind,
  ];
  const work =
    "seconds" in latest && `${duration(latest.seconds)} · ${compact(latest.games ?? 0)} games`;
  const made = what ? what.filter(Boolean).join(" · ") : "No checkpoint to play";
  return [made, work || (active ? "Starting…" : "No log")];
}

function watchAddress({ agent, game, size, spawn }) {
  if (game !== "amazons") return addressOf("play", { game, size, spawn, agent, watch: 1 });
  return addressOf("amazons", { size: size?.split("x")[0], agent, seconds: 0.3, watch: 1 });
}
