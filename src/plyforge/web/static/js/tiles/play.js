// Playing 2048 or 2584, or watching an agent do so.
import { addressOf } from "../page/address.js";
import { Credits, HUMAN } from "../page/credits.js";
import { isServerGone } from "../page/notices.js";
import { oneAtATime, queue } from "../page/tasks.js";
import { playerName } from "../ui/agents.js";
import {
  button,
  card,
  figure,
  keyHelp,
  layout,
  released,
  select,
  toggle,
  toolbar,
  undoButton,
} from "../ui/controls.js";
import { fill, h } from "../ui/dom.js";
import { number } from "../ui/format.js";
import { WatchButton } from "../ui/watch.js";
import { TileBoard } from "./board.js";
import { TileGame, boardText, rulesOf } from "./game.js";
import { onSwipe, slideKeys } from "./gestures.js";
import { tileRules, valuesHelp } from "./help.js";
import { gameMenus, tileAgentPicker } from "./setup.js";
import { MoveValues } from "./values.js";

const SPAWNERS = [
  ["random", "Random"],
  ["evil", "Evil: picks the worst cell"],
  ["evil:tile=choose", "Evil: picks the cell and the tile"],
];
const SPEEDS = [0.5, 1, 2, 4, 8, 15, 30, 60, Infinity]; // moves a second
const USUAL_SPEED = 4;

export async function playScreen(visit) {
  const game = await (visit.params.board ? TileGame.open(visit) : deal(visit));
  // A move and its new tile are a turn each.
  const credits = new Credits(visit.params.by, 2 * game.length);
  let state = await visit.ask("tiles/position", game.question); // null from an undo until needed
  let spawner = new Map(SPAWNERS).has(visit.params.spawner) ? visit.params.spawner : "random";

  const inOrder = queue();
  const board = new TileBoard(game.facts, game.board);
  const picker = await tileAgentPicker(visit, game, { onchange: changePlayers });
  const hints = toggle("Show the moves’ values", "values" in visit.params, update, "H");
  const values = new MoveValues(visit, board, slide);
  const watch = new WatchButton(() => (update(), keepPlaying()));
  const speed = speedSlider(visit.params.speed, update);
  const newButton = button("New game", "plus", () => restart());
  const undoer = undoButton(visit, undo);
  const reviewButton = button("Review", "graph", review);
  const headline = h("div.headline", { role: "status" });
  const figures = h("div.figures", {});
  const again = button("Play again", null, () => restart(), { primary: true });
  const ending = h("div.ending", {}, h("div.card", {}, h("strong", {}, "Game over"), again));
  board.frame.append(ending);

  function settings() {
    const unusual = { spawner: spawner === "random" ? null : spawner, speed: speed.param };
    return { ...unusual, ...picker.choice, values: hints.checked ? 1 : null };
  }

  function update() {
    const isOver = Boolean(state?.over);
    if (isOver) watch.set(false);
    if (!watch.on) keepPlaying.cancel();
    const { goal } = game.facts;
    const isWon = Math.max(...game.board.flat()) >= goal;
    const task = isWon ? `${goal} is made. Play on!` : `Join the tiles to make ${goal}.`;
    const note = isOver ? "No move is left." : task;
    if (headline.lastChild?.textContent !== note)
      fill(headline, h("strong", {}, game.rules.game), h("span", {}, note));
    fill(figures, figure("Moves", number(game.length)), figure("Score", number(game.score)));
    ending.hidden = !isOver;
    reviewButton.disabled = !game.length;
    watch.element.disabled = isOver;
    values.element.hidden = !hints.checked;
    values.ask(hints.checked && { ...game.question, ...picker.choice });
    const watched = watch.on ? 1 : null;
    visit.remember(() => ({ ...game.params(), by: credits.param, ...settings(), watch: watched }));
    undoer.disabled = !game.length && !visit.canRestore;
  }

  function accept(step, names, time) {
    names.forEach((name, turn) => credits.note(2 * game.length + turn, name));
    game.push((state = step));
    board.slide(step, time);
    update();
    if (game.length < visit.about.limits.moves) return;
    // The server could not replay a longer game, so it goes on as a new one.
    const start = { ...game.rules, board: boardText(game.board), score: game.score };
    visit.go("play", { ...start, ...settings(), watch: watch.on ? 1 : null });
  }

  function slide(move) {
    watch.set(false);
    undoer.disabled = false; // it may be pressed before the move is answered
    return inOrder(async (signal) => {
      state ??= await visit.ask("tiles/position", game.question, signal);
      if (!state.legal.includes(move)) return update();
      const names = [HUMAN, spawner];
      accept(await visit.ask("tiles/move", { ...game.question, spawner, move }, signal), names);
    });
  }

  function undo(isFirst) {
    watch.set(false);
    // A move that is waiting for the server to come back is the last one made.
    if (isServerGone() && inOrder.cancel()) return update();
    return inOrder(() => {
      if (game.length) game.takeBackMove();
      else visit.restore(isFirst);
      credits.cut(2 * game.length);
      state = null;
      board.show(game.board);
      update();
    });
  }

  const keepPlaying = oneAtATime(async (signal) => {
    try {
      while (watch.on) {
        const [asked, pause] = [game.question, 1000 / speed.value];
        const names = [playerName(picker.choice), spawner];
        const thinking = visit.ask("tiles/play", { ...asked, spawner, ...picker.choice }, signal);
        const [step] = await Promise.all([thinking, pause && visit.sleep(pause)]);
        const isCurrent = () => !signal.aborted && String(asked.board) === String(game.board);
        await inOrder(() => watch.on && isCurrent() && accept(step, names, 0.45 * pause));
      }
    } catch (error) {
      if (error.name === "AbortError") throw error;
      watch.set(false);
      update();
      throw error;
    }
  });

  function changePlayers() {
    keepPlaying.cancel();
    update();
    keepPlaying();
  }

  function review() {
    const names = { player: credits.nameFor(0), spawner: credits.nameFor(1) };
    const resume = addressOf("play", { ...settings(), by: credits.param });
    return inOrder(() => visit.go("review", { ...game.params(), ...names, resume }));
  }

  function restart(other = { ...game.rules, size: game.size }) {
    const isSame = other.game === game.rules.game && other.size === game.size;
    const isRun = picker.choice.agent.startsWith("run:"); // which plays only its own board
    visit.go("play", { ...settings(), ...other, ...(isRun && !isSame && { agent: null }) });
  }

  visit.onKeys({ ...slideKeys(slide), h: hints.flip, " ": () => watch.press() });
  onSwipe(board.frame, slide);
  watch.set("watch" in visit.params);
  changePlayers();
  return layout(
    [
      h("div.bar", {}, headline, figures),
      board.element,
      toolbar(newButton, undoer, watch.element, reviewButton),
      keyHelp(["← ↑ → ↓", "slide"], ["U", "undo"], ["H", "values"], ["Space", "watch"]),
    ],
    [
      card("Advice", hints.element, values.element),
      card("Who advises, or plays", picker.element, speed.element),
      card(
        "Game",
        gameMenus(visit, game.rules.game, game.size, restart),
        select("New tiles", SPAWNERS, spawner, (value) => changePlayers((spawner = value))),
      ),
      tileRules(game.rules.game),
      valuesHelp(),
    ],
  );
}

async function deal(visit) {
  const rules = rulesOf(visit);
  const { board } = await visit.ask("tiles/start", { ...rules, size: visit.params.size });
  return new TileGame(visit.about, rules, board);
}

function speedSlider(given, onchange) {
  const props = { type: "range", max: SPEEDS.length - 1, "aria-label": "Speed" };
  const input = h("input", { ...props, value: given ?? USUAL_SPEED, onchange: released(onchange) });
  const caption = h("output", {});
  const describe = () => {
    const speed = SPEEDS[input.value];
    caption.textContent = input.ariaValueText = speed < Infinity ? `${speed} a second` : "flat out";
  };
  input.addEventListener("input", describe);
  describe();
  return {
    element: h("label.field", {}, h("span", {}, "Speed", caption), input),
    get value() {
      return SPEEDS[input.value];
    },
    get param() {
      return input.valueAsNumber === USUAL_SPEED ? null : input.value;
    },
  };
}
