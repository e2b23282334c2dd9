// The runs folder: a list, and the live curves of the runs that are ticked.
import { oneAtATime } from "../page/tasks.js";
import { button, card, segmented } from "../ui/controls.js";
import { fill, h } from "../ui/dom.js";
import { copy } from "../ui/transfer.js";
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
  // A ticked run keeps its slot, and so its colour. At first the newest runs are ticked.
  let slots = visit.params.runs?.split("/");
  let runs = [];
  const logs = new Map();

  const curves = new Curves();
  const list = new RunList(tick);
  const advice = h("div.stack", {});
  const empty = h("section.card.empty", {}, h("h2", {}, "No runs yet"), advice);
  const axes = segmented("Draw against", AXES, axis, (value) => refresh((axis = value)));
  const content = h("div.training", {}, card("Runs", axes, list.element), curves.element);

  function tick(name, on) {
    slots = (slots ?? []).map((each) => (each === name ? "" : each));
    if (on) slots[[...slots, ""].indexOf("")] = name;
    refresh();
  }

  function newest() {
    const logged = runs.filter((run) => run.active || "seconds" in run.latest);
    const game = logged.find((run) => run.model)?.model.game;
    const alike = logged.filter((run) => !run.model || run.model.game === game);
    return alike.length ? alike.slice(0, FIRST_SHOWN).map((run) => run.name) : undefined;
  }

  function showAdvice(command) {
    if (advice.childElementCount) return; // so that a selection of its text stays
    const how = command ? "Start one like this" : "Train into the server’s folder of runs";
    fill(
      advice,
      h("p", {}, `${how}, and its curves appear here as it learns.`),
      command && [h("code", {}, command), button("Copy the command", "copy", () => copy(command))],
    );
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
    const folder = await visit.ask("runs");
    runs = folder.runs;
    const haveGone = slots?.some(Boolean) && !runs.some((run) => slots.includes(run.name));
    if (!slots || haveGone) slots = newest();
    const isListed = ([name]) => runs.some((run) => run.name === name);
    const colourOf = new Map(slots?.map((name, slot) => [name, colour(slot)]).filter(isListed));
    [empty.hidden, content.hidden] = [runs.length > 0, !runs.length];
    showAdvice(folder.command);
    list.show(runs, colourOf);
    visit.remember(() => ({ runs: slots?.join("/"), axis }));
    const load = async ([name, colour]) => ({ name, colour, rows: await rowsOf(name) });
    curves.show(await Promise.all([...colourOf].map(load)), axis);
  });

  const timer = setInterval(() => document.hidden || refresh(), POLL);
  visit.signal.addEventListener("abort", () => clearInterval(timer));
  empty.hidden = content.hidden = true;
  refresh();
  return [empty, content];
}

/** Past the palette, hues step by the golden angle, which never comes back to one. */
function colour(slot) {
  if (slot < COLOURS) return `var(--series-${slot})`;
  const tone = (lightness) => `oklch(${lightness} 0.14 ${(slot * 137.5) % 360})`;
  return `light-dark(${tone(slot % 2 ? 0.68 : 0.4)}, ${tone(slot % 2 ? 0.6 : 0.9)})`;
}
