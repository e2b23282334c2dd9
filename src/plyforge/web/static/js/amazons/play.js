// Playing Amazons against an agent or oneself, or watching.
import { addressOf } from "../page/address.js";
import { HUMAN } from "../page/credits.js";
import { isServerGone } from "../page/notices.js";
import { Query } from "../page/query.js";
import { oneAtATime, queue } from "../page/tasks.js";
import { agentName, playerName } from "../ui/agents.js";
import {
  button,
  card,
  heading,
  keyHelp,
  layout,
  select,
  toolbar,
  undoButton,
} from "../ui/controls.js";
import { fill, h } from "../ui/dom.js";
import { arrowsEnter } from "../ui/focus.js";
import { capital } from "../ui/format.js";
import { WatchButton } from "../ui/watch.js";
import { Analysis } from "./analysis.js";
import { AmazonsBoard, amazon } from "./board.js";
import { MoveEntry } from "./entry.js";
import { fenField } from "./fen.js";
import { AmazonsGame } from "./game.js";
import { amazonsRules, analysisHelp } from "./help.js";
import { MoveList } from "./moves.js";
import { AMAZONS_SIZES, gameParams, partsOf, setUpParams } from "./notation.js";
import { amazonsPlayers } from "./players.js";

const STAGES = ["Pick an amazon.", "Pick where it lands.", "Pick where its arrow lands."];
const SHORTEST_TURN = 350; // milliseconds, so that the eye can follow

export async function amazonsScreen(visit) {
  const game = await AmazonsGame.open(visit);
  let at = game.clamped(visit.params.at); // the moves made in the position that is shown
  let paused = "paused" in visit.params; // no agent moves until the user says so
  let lastRequest; // for an agent's move, as JSON

  const inOrder = queue();
  const onseat = (you) => visit.go("amazons", { ...params(), you });
  const players = await amazonsPlayers(visit, game.size, { onchange: turnChanged, onseat });
  const entry = new MoveEntry();
  const board = new AmazonsBoard(game.size, { flipped: players.you === "black", onsquare: click });
  const analysis = new Analysis(visit, board, { onchange: update, onmove: play });
  const details = new Query(visit, "amazons/position", (state) => {
    Object.assign(shown(), state);
    turnChanged();
  });
  const list = new MoveList(visit, goTo);
  const watch = new WatchButton(() => (watch.on ? goOn() : pause()));
  const fen = fenField(visit, load);
  const status = h("div.turn", { role: "status" });
  const goOnButton = button("Let it move", null, goOn, { primary: true });
  const undoer = undoButton(visit, undo);
  const reviewButton = button("Review", "graph", review);

  const shown = () => game.positions[at];
  const isAgentsTurn = () => !shown().over && (watch.on || !players.isYours(shown().turn));
  const agentMoves = () => isAgentsTurn() && at === game.length && !paused;
  const question = () => agentMoves() && { position: shown().fen, ...players.choice(shown().turn) };
  const yourLastTurn = () =>
    game.moves.findLastIndex((_, place) => players.isYours(game.positions[place].turn));
  const settings = () => ({ ...players.params, ...analysis.params });
  const params = () => ({
    ...game.params,
    by: game.credits.param,
    ...settings(),
    at: at < game.length ? at : null,
    watch: watch.on ? 1 : null,
    paused: paused && isAgentsTurn() ? 1 : null,
  });

  function describe() {
    const { turn, over, winner } = shown();
    const [side, agent] = [capital(turn), agentName(players.choice(turn).agent)];
    if (over) return [`${capital(winner)} wins`, `${side} has no move left.`];
    const past = at < game.length && `After ${at} of ${game.length} moves. `;
    if (agentMoves()) return [`${side} to move`, `${agent} is thinking…`];
    if (isAgentsTurn()) return [`${side} to move`, past || `${agent} is paused.`];
    const last = past || (at ? `${game.moves[at - 1]} was played. ` : "");
    return [`${side} to move`, (entry.stage ? "" : last) + STAGES[entry.stage]];
  }

  function update() {
    const position = shown();
    details.ask(!position.legal && { position: position.fen });
    analysis.update(position, !agentMoves());
    const last = at && !entry.stage ? partsOf(game.moves[at - 1]) : [];
    board.show(entry.preview(position), { ...analysis.marks, last, ...entry.marks });
    fill(status, amazon(position.winner ?? position.turn), heading(...describe()));
    list.show(game, at);
    fen.show(position.fen);
    visit.remember(params);
    goOnButton.hidden = !isAgentsTurn() || agentMoves();
    undoer.disabled = !entry.stage && yourLastTurn() < 0 && !visit.canRestore;
    reviewButton.disabled = !game.length;
    watch.element.disabled = position.over;
  }

  function turnChanged() {
    if (shown().over) watch.set(false);
    entry.reset(isAgentsTurn() ? {} : shown().legal);
    update();
    if (JSON.stringify(question()) !== lastRequest) think.cancel();
    think();
  }

  function goTo(wanted) {
    at = Math.min(Math.max(wanted, 0), game.length);
    if (watch.on) pause();
    else turnChanged();
  }

  function pause() {
    watch.set(false);
    paused = true;
    turnChanged();
  }

  /** Play goes on from the position that is shown. */
  function goOn() {
    leaveLaterMoves();
    turnChanged();
  }

  function leaveLaterMoves() {
    if (at < game.length) visit.keepForUndo();
    game.cut(at);
    paused = false;
  }

  function accept(step, player) {
    leaveLaterMoves();
    game.push(step, player);
    at = game.length;
    turnChanged();
  }

  function click(square) {
    const move = entry.click(square);
    if (move) play(move);
    else update();
  }

  function play(move) {
    const asked = shown();
    entry.reset(); // so that an Undo from now on takes back the whole move
    update();
    undoer.disabled = false;
    return inOrder(async (signal) => {
      if (shown() !== asked || agentMoves()) return;
      const step = await visit.ask("amazons/move", { position: asked.fen, move }, signal);
      if (shown() === asked) accept(step, HUMAN);
    }).finally(() => shown() === asked && !visit.signal.aborted && turnChanged());
  }

  const think = oneAtATime(async (signal) => {
    if (!agentMoves()) return;
    const [asked, player] = [shown(), playerName(players.choice(shown().turn))];
    lastRequest = JSON.stringify(question());
    const thinking = visit.ask("amazons/play", question(), signal);
    const [step] = await Promise.all([thinking, visit.sleep(SHORTEST_TURN)]).catch((error) => {
      if (error.name !== "AbortError") pause();
      throw error;
    });
    const isWanted = () => !signal.aborted && shown() === asked && agentMoves();
    await inOrder(() => isWanted() && accept(step, player));
  });

  /** Takes back a part of a move; or else lets go of the board. */
  function escape(event) {
    if (!entry.stage) event.target.blur();
    entry.takeBack();
    update();
  }

  function undo(isFirst) {
    if (entry.stage) {
      entry.takeBack();
      return update();
    }
    // A move that is waiting for the server to come back is the last one made.
    if (isServerGone() && inOrder.cancel()) return turnChanged();
    if (watch.on) pause();
    return inOrder(() => {
      if (at < game.length) return goTo(game.length); // it never takes back a move out of sight
      if (yourLastTurn() < 0) return visit.restore(isFirst);
      game.cut(yourLastTurn());
      [at, paused] = [game.length, false];
      turnChanged();
    });
  }

  /** Text that leads to a position by some moves brings them along. */
  async function load(state, text) {
    const { record } = await visit.ask("records/read", new Blob([text])).catch(() => ({}));
    const played = record?.game === "amazons" && gameParams(record.start, record.moves);
    visit.go("amazons", { ...setUpParams(state, settings()), ...played });
  }

  function review() {
    const resume = addressOf("amazons", { ...settings(), by: game.credits.param });
    return inOrder(() =>
      visit.go("review", { game: "amazons", ...game.params, ...game.names, resume }),
    );
  }

  const restart = (size) => visit.go("amazons", { size, ...settings() });
  const edit = () => inOrder(() => visit.go("editor", params()));
  visit.onKeys({ ...arrowsEnter(board.grid), Escape: escape, " ": () => watch.press() });
  watch.set("watch" in visit.params);
  turnChanged();
  return layout(
    [
      h("div.bar", {}, status, goOnButton),
      board.element,
      toolbar(
        button("New game", "plus", () => restart(game.size)),
        undoer,
        watch.element,
        reviewButton,
      ),
      keyHelp(["← ↑ → ↓", "move"], ["Enter", "pick"], ["Esc", "take back"], [", .", "step"]),
    ],
    [
      analysis.element,
      list.element,
      players.element,
      card(
        "Position",
        h(
          "div.fields",
          {},
          select("Board", AMAZONS_SIZES, String(game.size), restart),
          button("Edit", "edit", edit),
        ),
        fen.element,
      ),
      amazonsRules(),
      analysisHelp(),
    ],
  );
}
