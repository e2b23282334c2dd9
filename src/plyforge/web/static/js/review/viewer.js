// Stepping through a game of any kind. Its `subject` comes from tiles.js or amazons.js.
import { readAddress } from "../page/address.js";
import { toast } from "../page/notices.js";
import { Chart } from "../ui/chart.js";
import {
  button,
  card,
  figure,
  heading,
  helpCard,
  iconButton,
  keyHelp,
  layout,
  released,
  select,
  toolbar,
} from "../ui/controls.js";
import { fill, h } from "../ui/dom.js";
import { capital, number } from "../ui/format.js";
import { download } from "../ui/transfer.js";
import { showPager } from "./pager.js";
import { Verdicts } from "./verdicts.js";

const ACCURACY =
  "Accuracy is 100% if every move was the reviewer’s best. The dots on the graph are the worst moves.";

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

  // On a phone the board is out of sight from the graph, so the graph has its own remark.
  const [readout, status] = [h("p.readout", {}), h("p.note", {})];
  const stopButton = button("Stop", null, () => setStopped(true));
  const goOnButton = button("Go on", null, () => setStopped(false));
  const state = h("div.review-state", {}, status, stopButton, goOnButton);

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
    const verdict = verdicts.moves[at];
    const height = verdict ? graph.format(subject.height(verdict, at)) : "not reviewed yet";
    fill(readout, at < count && h("b", {}, `Move ${number(at + 1)}: ${height}`), remarks());
    const budget = { depth: null, seconds: null, ...picker.choice };
    visit.remember(() => ({ ...visit.params, ...budget, at }));
  }

  function remarks() {
    if (at === count) return "The last position.";
    const verdict = verdicts.moves[at];
    const named = (kind, label, move) =>
      h(`span.${kind}`, {}, `${label} `, h("b", {}, subject.moveText(move)));
    const played = subject.played(at);
    const rating = verdict?.rating && h("b", {}, capital(verdict.rating));
    if (verdict?.best === played)
      return [named("best", subject.mover(at), played), rating || h("em", {}, "the best move")];
    const isLossy = verdict && (verdict.loss || verdict.grade != null);
    const loss = verdict && h("em", {}, isLossy ? `lost ${subject.lossText(verdict)}` : "no loss");
    return [
      named("played", subject.mover(at), played),
      verdict && named("best", "Best", verdict.best),
      loss,
      rating,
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
    const { isDone, isRunning, error } = verdicts;
    progress.value = points.length;
    progress.classList.toggle("done", isDone);
    fill(summary, subject.summary(verdicts.moves, isDone ? "" : " so far"));
    const share = `${number(points.length)} of ${number(count)} moves`;
    status.textContent = isRunning
      ? `Reviewed ${share}…`
      : `Stopped after ${share}. ${error ?? ""}`;
    [state.hidden, stopButton.hidden, goOnButton.hidden] = [isDone, !isRunning, isRunning];
    const whole = places.length ? null : "No move lost anything.";
    const note = isDone ? whole : "Not all moves have been reviewed.";
    if (worst.dataset.shown !== `${places}/${note}`) {
      const focused = [...worst.children].indexOf(document.activeElement);
      worst.dataset.shown = `${places}/${note}`;
      fill(worst, places.map(worstRow), note && h("p.note", { role: "status" }, note));
      worst.children[focused]?.focus();
    }
    goTo(at);
  }

  function worstRow(place) {
    const { played, best } = verdicts.moves[place];
    return h(
      "button.row",
      { onclick: released(() => goTo(place)) },
      h("b", {}, `${number(place + 1)}. ${subject.moveText(played)}`),
      h("em", {}, `best ${subject.moveText(best)}`),
      h("span.loss", {}, `−${subject.lossText(verdicts.moves[place])}`),
    );
  }

  function restart() {
    verdicts.start(picker.choice);
    showVerdicts();
  }

  function setStopped(isStopped) {
    verdicts.setStopped(isStopped);
    showVerdicts();
  }

  async function save() {
    const [name, label, suffix] = subject.formats.find(([each]) => each === format);
    const write = (record) => visit.ask("records/write", { record, format: name });
    const parts = await Promise.all(subject.records().map(write));
    download(new Blob(parts), `${visit.params.game}-game.${suffix}`);
    const lost = parts[0].headers.get("Not-Kept");
    if (lost) toast(`The format “${label}” has no place for: ${lost}.`);
    if (parts.length > 1) toast("Each correction of the board starts a new game in the file.");
  }

  /** With the opponent and the settings of the game that led here, if one did. */
  function playOn() {
    const [screen, params] = subject.playOn(at, readAddress(visit.params.resume ?? "").params);
    visit.go(screen, params);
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
  showPager(visit, picker);
  return layout(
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
        button("Play on from here", "play", playOn, { primary: true }),
        subject.extraButton?.(() => at),
        button("Open another", "upload", () => visit.go("review", {})),
      ),
    ],
    [
      visit.params.fault && card("Only the moves before a fault", h("p", {}, visit.params.fault)),
      card(graph.label, chart.element, progress, readout, state, summary),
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
      ),
      helpCard("What the review means", ...subject.help, ACCURACY),
      keyHelp(["← →", "step"], ["Home End", "first and last"]),
    ],
    "review",
  );
}
