// Playing Amazons against an agent or oneself, or watching.
import { oneAtATime, queue } from "../page/tasks.js";
import { agentName, agentPicker } from "../ui/agents.js";
import {
  button,
  card,
  heading,
  keyHelp,
  layout,
  segmented,
  select,
  toolbar,
} from "../ui/controls.js";
import { fill, h } from "../ui/dom.js";
import { arrowsEnter } from "../ui/focus.js";
import { capital } from "../ui/format.js";
import { WatchButton } from "../ui/watch.js";
import { Analysis } from "./analysis.js";
import { AmazonsBoard, amazon } from "./board.js";
import { MoveEntry } from "./entry.js";
import { fenField } from "./fen.js";
import { AMAZONS_SIZES, SIDES, gameParams, movesIn, partsOf, setUpParams } from "./notation.js";

const SEATS = [
  ["white", "White"],
  ["black", "Black"],
  ["both", "Both"],
];
const STRENGTHS = [0.001, 0.01, 0.1, 0.3, 1, 3, 10].map((time) => [
  `seconds=${time}`,
  `${time} s a move`,
]);
const STAGES = ["Pick an amazon.", "Pick where it lands.", "Pick where its arrow lands."];
const SHORTEST_TURN = 350; // milliseconds, so that the eye can follow

export async function amazonsScreen(visit) {
  const start = await firstPosition(visit);
  const you =
    SIDES.includes(visit.params.you) || visit.params.you === "both" ? visit.params.you : "white";
  let moves = movesIn(visit.params);
  let state = moves.length
    ? await visit.ask("amazons/position", { position: start.fen, moves })
    : start;
  let refused = false; // whether the agent's last request failed
  let lastRequest; // that request, as JSON

  const inOrder = queue();
  const entry = new MoveEntry();
  const board = new AmazonsBoard(start.size, { flipped: you === "black", onsquare: click });
  const analysis = new Analysis(visit, board, { onchange: update, onmove: play });
  const options = { game: "amazons", size: start.size, strengths: STRENGTHS, usual: "seconds=1" };
  const picker = await agentPicker(visit, { ...options, onchange: turnChanged });
  const watch = new WatchButton(turnChanged);
  const fen = fenField(visit, (loaded) => visit.go("amazons", setUpParams(loaded, settings())));
  const status = h("div.turn", { role: "status" });
  const newButton = button("New game", "plus", () => restart());
  const undoButton = button("Undo", "undo", undo, { key: "U" });
  const reviewButton = button("Review", "graph", review);

  const isYours = (side) => you === side || you === "both";
  const agentMoves = () => !state.over && (watch.on || !isYours(state.turn));
  const question = () => agentMoves() && { position: state.fen, ...picker.choice };
  const undoCount = () => (isYours(state.turn) && you !== "both" ? 2 : 1);
  const settings = () => ({ you, ...picker.choice, ...analysis.params });
  const params = () => ({
    ...gameParams(start.fen, moves),
    ...settings(),
    watch: watch.on ? 1 : null,
  });

  function describe() {
    const [side, last] = [capital(state.turn), moves.length ? `${moves.at(-1)} was played. ` : ""];
    if (state.over) return [`${capital(state.winner)} wins`, `${side} has no move left.`];
    const doing = refused ? "gave no move. Reload to try again." : "is thinking…";
    if (agentMoves()) return [`${side} to move`, `${agentName(picker.choice.agent)} ${doing}`];
    return [`${side} to move`, (entry.stage ? "" : last) + STAGES[entry.stage]];
  }

  function update() {
    analysis.update(state, !agentMoves());
    const last = moves.length && !entry.stage ? partsOf(moves.at(-1)) : [];
    board.show(entry.preview(state), { ...analysis.marks, last, ...entry.marks });
    const [title, note] = describe();
    fill(status, amazon(state.winner ?? state.turn), heading(title, note));
    fen.show(state.fen);
    undoButton.disabled = !entry.stage && moves.length < undoCount();
    reviewButton.disabled = !moves.length;
    watch.element.disabled = state.over;
    visit.remember(params);
  }

  function turnChanged() {
    if (state.over) watch.set(false);
    entry.reset(agentMoves() ? {} : state.legal);
    update();
    if (JSON.stringify(question()) !== lastRequest) think.cancel();
    think();
  }

  function accept(step) {
    analysis.noteChance(state.turn, step.value);
    [state, moves] = [step, [...moves, step.move]];
    turnChanged();
  }

  function click(square) {
    const move = entry.click(square);
    if (move) play(move);
    else update();
  }

  function play(move) {
    const asked = state;
    return inOrder(async () => {
      if (state === asked && !agentMoves())
        accept(await visit.ask("amazons/move", { position: state.fen, move }));
    });
  }

  const think = oneAtATime(async (signal) => {
    if (!agentMoves()) return;
    if (refused) update((refused = false));
    const asked = state;
    lastRequest = JSON.stringify(question());
    const thinking = visit.ask("amazons/play", question(), signal);
    const [step] = await Promise.all([thinking, visit.sleep(SHORTEST_TURN)]).catch(giveUp);
    await inOrder(() => state === asked && agentMoves() && accept(step));
  });

  function giveUp(error) {
    if (error.name === "AbortError") throw error;
    refused = true;
    watch.set(false);
    entry.reset(agentMoves() ? {} : state.legal);
    update();
    throw error;
  }

  function takeBack() {
    entry.takeBack();
    update();
  }

  function undo() {
    if (entry.stage) return takeBack();
    return inOrder(async () => {
      if (moves.length < undoCount()) return;
      const kept = moves.slice(0, -undoCount());
      state = await visit.ask("amazons/position", { position: start.fen, moves: kept });
      moves = kept;
      watch.set(false);
      turnChanged();
    });
  }

  function review() {
    const name = (side) => [side, isYours(side) ? null : agentName(picker.choice.agent)];
    visit.go("review", {
      game: "amazons",
      ...gameParams(start.fen, moves),
      ...Object.fromEntries(SIDES.map(name)),
    });
  }

  const restart = (changes) => visit.go("amazons", { size: start.size, ...settings(), ...changes });
  visit.onKeys({ ...arrowsEnter(board.grid), u: undo, Escape: takeBack, " ": () => watch.press() });
  watch.set("watch" in visit.params);
  turnChanged();
  return layout(
    [
      h("div.bar", {}, status),
      board.element,
      toolbar(newButton, undoButton, watch.element, reviewButton),
      keyHelp(["← ↑ → ↓", "move"], ["Enter", "pick"], ["Esc", "take back"], ["U", "undo"]),
    ],
    [
      analysis.element,
      card(
        "Players",
        segmented("You play", SEATS, you, (seat) =>
          visit.go("amazons", { ...params(), you: seat }),
        ),
        picker.element,
      ),
      card(
        "Position",
        h(
          "div.fields",
          {},
          select("Board", AMAZONS_SIZES, String(start.size), (size) => restart({ size })),
          button("Edit", "edit", () => visit.go("editor", { start: state.fen, ...settings() })),
        ),
        fen.element,
      ),
    ],
  );
}

export function firstPosition(visit) {
  const { start, size } = visit.params;
  return start
    ? visit.ask("amazons/position", { position: start })
    : visit.ask("amazons/start", { size });
}
