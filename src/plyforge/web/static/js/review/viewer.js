// Stepping through a game of any kind. Its `subject` comes from tiles.js or amazons.js.
import { Chart } from "../ui/chart.js";
import {
  button,
  card,
  figure,
  heading,
  iconButton,
  keyHelp,
  layout,
  released,
  select,
  toolbar,
} from "../ui/controls.js";
import { fill, h } from "../ui/dom.js";
import { number } from "../ui/format.js";
import { download } from "../ui/transfer.js";
import { pager } from "./opener.js";
import { Verdicts } from "./verdicts.js";

export async function viewer(visit, subject) {
  const { count, graph } = subject;
  let at = 0; // the moves made so far; the next one is the one under review
  let [format] = subject.formats[0];

  const picker = await subject.picker(restart);
  const verdicts = new Verdicts(visit, subject, showVerdicts);
  const onpoint = (x, pressed) => pressed && goTo(Math.round(x) - 1);
  const formatX = (x) => (Number.isInteger(x) ? number(x) : "");
  const chart = new Chart({ label: graph.label, formatX, formatY: graph.format, onpoint });
  const slider = h("input", {
    type: "range",
    max: count,
    "aria-label": "Move",
    oninput: () => goTo(slider.valueAsNumber),
    onchange: released(() => {}),
  });
  const progress = h("progress", { max: count || 1, "aria-label": "Moves reviewed" });
  const [figures, summary] = [h("div.figures", {}), h("div.figures.even", {})];
  const [remark, worst] = [h("p.remark", { role: "status" }), h("div.worst", {})];

  function goTo(wanted) {
    slider.value = at = Math.min(Math.max(wanted, 0), count);
    subject.show(at, verdicts.moves[at]?.best);
    chart.showCursor(Math.min(at + 1, count));
    fill(
      figures,
      subject.figures(at),
      figure("Move", at < count ? `${number(at + 1)} / ${number(count)}` : "End"),
    );
    fill(remark, remarks());
    const budget = { depth: null, seconds: null, ...picker.choice };
    visit.remember(() => ({ ...visit.params, ...budget, at }));
  }

  function remarks() {
    if (at === count) return "The last position.";
    const verdict = verdicts.moves[at];
    const named = (kind, label, move) =>
      h(`span.${kind}`, {}, `${label} `, h("b", {}, subject.moveText(move)));
    const played = subject.played(at);
    if (verdict?.best === played)
      return [named("best", subject.mover(at), played), h("em", {}, "the best move")];
    const loss =
      verdict && h("em", {}, verdict.loss ? `lost ${subject.lossText(verdict.loss)}` : "no loss");
    return [
      named("played", subject.mover(at), played),
      verdict && named("best", "Best", verdict.best),
      loss,
    ];
  }

  function showVerdicts() {
    const points = verdicts.moves.map((verdict, place) => [
      place + 1,
      subject.height(verdict, place),
    ]);
    const places = verdicts.worst;
    const series = [{ points, base: graph.base }];
    chart.draw({
      series,
      marks: places.map((place) => points[place]),
      xs: [1, count],
      ys: graph.levels,
    });
    const done = points.length === count;
    progress.value = points.length;
    progress.classList.toggle("done", done);
    fill(summary, subject.summary(verdicts.moves));
    const stopped = verdicts.error && `The review stopped. ${verdicts.error}`;
    const note = stopped ?? (places.length ? null : done ? "No move lost anything." : "Reviewing…");
    if (worst.dataset.shown !== `${places}/${note}`) {
      const focused = [...worst.children].indexOf(document.activeElement);
      worst.dataset.shown = `${places}/${note}`;
      fill(worst, places.map(worstRow), note && h("p.note", { role: "status" }, note));
      worst.children[focused]?.focus();
    }
    goTo(at);
  }

  function worstRow(place) {
    const { played, best, loss } = verdicts.moves[place];
    return h(
      "button.row",
      { onclick: released(() => goTo(place)) },
      h("b", {}, `${number(place + 1)}. ${subject.moveText(played)}`),
      h("em", {}, `best ${subject.moveText(best)}`),
      h("span.loss", {}, `−${subject.lossText(loss)}`),
    );
  }

  function restart() {
    verdicts.start(picker.choice);
    showVerdicts();
  }

  async function save() {
    const file = await visit.ask("records/write", { record: subject.record(), format });
    const suffix = subject.formats.find(([name]) => name === format)[2];
    download(file, `${visit.params.game}-game.${suffix}`);
  }

  const steps = {
    Home: () => goTo(0),
    ArrowLeft: () => goTo(at - 1),
    ArrowRight: () => goTo(at + 1),
    End: () => goTo(count),
  };
  visit.onKeys(steps);
  at = Math.trunc(Number(visit.params.at)) || 0;
  restart();
  const screen = layout(
    [
      h("div.bar", {}, heading(subject.title, subject.caption), figures),
      subject.element,
      remark,
      h(
        "div.stepper",
        {},
        iconButton("First move", "first", steps.Home),
        iconButton("Previous move", "previous", steps.ArrowLeft),
        slider,
        iconButton("Next move", "next", steps.ArrowRight),
        iconButton("Last position", "last", steps.End),
      ),
      toolbar(
        button("Play on from here", "play", () => visit.go(...subject.playOn(at)), {
          primary: true,
        }),
        button("Open another", "upload", () => visit.go("review", {})),
      ),
    ],
    [
      card(graph.label, chart.element, progress, summary),
      card("Worst moves", worst),
      card(
        "Reviewer and file",
        picker.element,
        h(
          "div.fields",
          {},
          select("Format", subject.formats, format, (name) => (format = name)),
          button("Download", "download", save),
        ),
        pager(visit, picker),
      ),
      keyHelp(["← →", "step"], ["Home End", "first and last"]),
    ],
  );
  screen.classList.add("review");
  return screen;
}
