// Following a game that is played elsewhere: advice, the move, then a tap for the new tile.
import { isServerGone } from "../page/notices.js";
import { readPaste } from "../page/pastes.js";
import { queue } from "../page/tasks.js";
import {
  button,
  card,
  figure,
  keyHelp,
  layout,
  released,
  toolbar,
  undoButton,
} from "../ui/controls.js";
import { fill, h } from "../ui/dom.js";
import { focusWithin } from "../ui/focus.js";
import { number } from "../ui/format.js";
import { copy } from "../ui/transfer.js";
import { TileBoard, shade } from "./board.js";
import { tileEditor } from "./editor.js";
import { TileGame, blank, boardText, withTile } from "./game.js";
import { onSwipe, slideKeys } from "./gestures.js";
import { tileRules, valuesHelp } from "./help.js";
import { tileAgentPicker } from "./setup.js";
import { MoveValues } from "./values.js";

const PROMPTS = {
  move: ["Make your move", "Slide here as you do in your game."],
  tile: ["Tap the new tile", "Where did it appear in your game?"],
  over: ["Game over", "No slide changes this board."],
};

export async function helperScreen(visit) {
  if (!visit.params.board || "edit" in visit.params) return tileEditor(visit);
  const game = await TileGame.open(visit);
  let state = await visit.ask("tiles/position", game.question); // null from an undo until needed
  const spawnFaces = state.spawn_faces;

  const inOrder = queue();
  const board = new TileBoard(game.facts, game.board);
  const picker = await tileAgentPicker(visit, game, { onchange: update, withTables: true });
  const values = new MoveValues(visit, board, slide);
  const headline = h("div.headline.prompt", { role: "status" });
  const figures = h("div.figures", {});
  const undoer = undoButton(visit, undo);
  const reviewButton = button("Review", "graph", () =>
    inOrder(() => visit.go("review", game.params())),
  );
  const params = () => ({ ...game.params(), ...picker.choice });

  function update() {
    const [title, note] = PROMPTS[game.awaitsTile ? "tile" : state?.over ? "over" : "move"];
    fill(headline, h("strong", {}, title), h("span", {}, note));
    fill(figures, figure("Moves", number(game.length)));
    board.offer(game.awaitsTile && ((cell, face) => !face && newTileButtons(cell)));
    values.ask(!game.awaitsTile && { ...game.question, ...picker.choice });
    visit.remember(params);
    undoer.disabled = !game.length && !visit.canRestore;
    reviewButton.disabled = !game.length;
  }

  function newTileButtons(cell) {
    return spawnFaces.map((face) => {
      const props = {
        "aria-label": `${face} at ${board.cellName(cell)}`,
        "data-shade": shade(game.facts, face),
      };
      const onclick = released(() => place({ cell, face }));
      return h("button.new-tile", { ...props, onclick }, face);
    });
  }

  function slide(move) {
    undoer.disabled = false; // it may be pressed before the move is answered
    return inOrder(async (signal) => {
      if (game.awaitsTile) return focusWithin(board.buttons);
      state ??= await visit.ask("tiles/position", game.question, signal);
      if (!state.legal.includes(move)) return update();
      state = await visit.ask("tiles/move", { ...game.question, move, spawner: "none" }, signal);
      game.push(state);
      board.slide(state);
      update();
    });
  }

  function place(tile) {
    return inOrder(async (signal) => {
      if (!game.awaitsTile) return;
      const asked = { ...game.rules, board: withTile(game.board, tile) };
      state = await visit.ask("tiles/position", asked, signal);
      game.place(tile);
      board.show(game.board);
      update();
    });
  }

  function undo(isFirst) {
    // A move that is waiting for the server to come back is the last one made.
    if (isServerGone() && inOrder.cancel()) return update();
    return inOrder(() => {
      if (!game.length) return visit.restore(isFirst);
      game.takeBackEntry();
      state = null;
      board.show(game.board);
      update();
    });
  }

  const edit = (draft) => inOrder(() => visit.go("helper", { ...params(), ...draft() }));
  const newBoard = () => edit(() => ({ edit: boardText(blank(game.size)), new: 1 }));
  visit.onKeys({ ...slideKeys(slide), Enter: () => slide(values.best) });
  visit.onPaste(async (text) => {
    const pasted = await readPaste(visit, text, game.rules.game);
    visit.go("helper", { ...game.rules, board: boardText(pasted.board), ...picker.choice });
  });
  onSwipe(board.frame, slide);
  update();
  return layout(
    [
      h("div.bar", {}, headline, figures),
      board.element,
      toolbar(
        button("New board", "plus", newBoard),
        undoer,
        button("Edit", "edit", () => edit(() => ({ edit: boardText(game.board) }))),
        reviewButton,
      ),
      keyHelp(
        ["← ↑ → ↓", "slide, or pick a cell"],
        ["Enter", "best move, or place"],
        ["U", "undo"],
      ),
    ],
    [
      card("The moves’ values", values.element),
      card(
        "Adviser",
        picker.element,
        button("Copy the board as text", "copy", () => copy(boardText(game.board))),
      ),
      tileRules(game.rules.game),
      valuesHelp(),
    ],
  );
}
