// The runs folder: a list, and the live curves of the runs that are ticked.
import { oneAtATime } from "../page/tasks.js";
import { card, segmented } from "../ui/controls.js";
import { h } from "../ui/dom.js";
import { Curves } from "./curves.js";
import { RunList } from "./runs.js";

const AXES = [
  ["seconds", "Time"],
  ["games", "Games"],
  ["moves", "Moves"],
];
const POLL = 2000; // milliseconds
const FIRST_SHOWN = 3;
const COLOURS = 8;

export async function trainingScreen(visit) {
  let axis = new Map(AXES).has(visit.params.axis) ? visit.params.axis : "seconds";
  let ticked = visit.params.runs?.split("/").filter(Boolean); // until the user picks, the newest
  let runs = [];
  const logs = new Map();
  const slots = [];

  const curves = new Curves();
  const list = new RunList((name, on) => {
    ticked = on ? [...shown(), name] : shown().filter((each) => each !== name);
    refresh();
  });
  const empty = h(
    "section.card.empty",
    {},
    h("h2", {}, "No runs yet"),
    h("p", {}, "Start one beside the server, and its curves appear here as it learns."),
    h("code", {}, "plyforge train td 2584 --time 1m"),
  );
  const axes = segmented("Draw against", AXES, axis, (value) => refresh((axis = value)));
  const content = h("div.training", {}, card("Runs", axes, list.element), curves.element);

  function shown() {
    const logged = runs.filter((run) => "seconds" in run.latest);
    const game = logged.find((run) => run.model)?.model.game;
    const newest = logged
      .filter((run) => !run.model || run.model.game === game)
      .slice(0, FIRST_SHOWN);
    return (ticked ?? newest.map((run) => run.name)).filter((name) =>
      runs.some((run) => run.name === name),
    );
  }

  /** A run keeps its colour for as long as it is shown. */
  function colours(names) {
    slots.forEach((name, slot) => names.includes(name) || (slots[slot] = null));
    for (const name of names.filter((each) => !slots.includes(each))) {
      slots[slots.includes(null) ? slots.indexOf(null) : slots.length] = name;
    }
    return new Map(names.map((name) => [name, `var(--series-${slots.indexOf(name) % COLOURS})`]));
  }

  async function rowsOf(name) {
    const { updated } = runs.find((run) => run.name === name);
    if (logs.get(name)?.updated !== updated) {
      logs.set(name, { updated, rows: [] }); // so that a damaged log is reported only once
      logs.get(name).rows = (await visit.ask(`runs/${encodeURIComponent(name)}/metrics`)).rows;
    }
    return logs.get(name).rows;
  }

  const refresh = oneAtATime(async () => {
    ({ runs } = await visit.ask("runs"));
    const colourOf = colours(shown());
    [empty.hidden, content.hidden] = [runs.length > 0, !runs.length];
    list.show(runs, colourOf);
    visit.remember(() => ({ runs: ticked?.join("/"), axis }));
    const load = async ([name, colour]) => ({ name, colour, rows: await rowsOf(name) });
    curves.show(await Promise.all([...colourOf].map(load)), axis);
  });

  const timer = setInterval(() => document.hidden || refresh(), POLL);
  visit.signal.addEventListener("abort", () => clearInterval(timer));
  empty.hidden = content.hidden = true;
  refresh();
  return [empty, content];
}
