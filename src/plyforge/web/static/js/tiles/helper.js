// Following a game that is played elsewhere: advice, the move, then a tap for the new tile.
import { queue } from "../page/tasks.js";
import { button, card, figure, keyHelp, layout, released, toolbar } from "../ui/controls.js";
import { fill, h } from "../ui/dom.js";
import { focusWithin } from "../ui/focus.js";
import { number } from "../ui/format.js";
import { copy } from "../ui/transfer.js";
import { TileBoard, shade } from "./board.js";
import { pasteBoard, tileEditor } from "./editor.js";
import { TileGame, boardText, withTile } from "./game.js";
import { onSwipe, slideKeys } from "./gestures.js";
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
  let state = await visit.ask("tiles/position", game.question);

  const inOrder = queue();
  const board = new TileBoard(game.facts, game.board);
  const picker = await tileAgentPicker(visit, game, { onchange: update });
  const question = () => !game.awaitsTile && { ...game.question, ...picker.choice };
  const values = new MoveValues(visit, board, question, slide);
  const headline = h("div.headline.prompt", { role: "status" });
  const figures = h("div.figures", {});
  const undoButton = button("Undo", "undo", undo, { key: "U" });
  const reviewButton = button("Review", "graph", () => visit.go("review", game.params()));

  function update() {
    const [title, note] = PROMPTS[game.awaitsTile ? "tile" : state.over ? "over" : "move"];
    fill(headline, h("strong", {}, title), h("span", {}, note));
    fill(figures, figure("Moves", number(game.moves.length)));
    board.offer(game.awaitsTile && ((cell, face) => !face && newTileButtons(cell)));
    undoButton.disabled = reviewButton.disabled = !game.moves.length;
    values.refresh();
    visit.remember(() => ({ ...game.params(), ...picker.choice }));
  }

  function newTileButtons(cell) {
    return state.spawn_faces.map((face) => {
      const props = {
        "aria-label": `${face} at ${board.cellName(cell)}`,
        "data-shade": shade(game.facts, face),
      };
      const onclick = released(() => place({ cell, face }));
      return h("button.new-tile", { ...props, onclick }, face);
    });
  }

  function slide(move) {
    return inOrder(async () => {
      if (game.awaitsTile) return focusWithin(board.buttons);
      if (!state.legal.includes(move)) return;
      state = await visit.ask("tiles/move", { ...game.question, move, spawner: "none" });
      game.push(state);
      board.slide(state);
      update();
    });
  }

  function place(tile) {
    return inOrder(async () => {
      if (!game.awaitsTile) return;
      state = await visit.ask("tiles/position", {
        ...game.rules,
        board: withTile(game.board, tile),
      });
      game.place(tile);
      board.show(game.board);
      update();
    });
  }

  function undo() {
    return inOrder(async () => {
      if (!game.moves.length) return;
      if (game.awaitsTile) game.takeBackMove();
      else game.takeBackTile();
      state = await visit.ask("tiles/position", game.question);
      board.show(game.board);
      values.cancel();
      update();
    });
  }

  const edit = (rows) => visit.go("helper", { ...game.rules, ...rows, ...picker.choice, edit: 1 });
  visit.onKeys({ ...slideKeys(slide), u: undo, Enter: () => slide(values.best) });
  visit.onPaste((text) => pasteBoard(visit, game.rules, text, picker.choice));
  onSwipe(board.frame, slide);
  update();
  return layout(
    [
      h("div.bar", {}, headline, figures),
      board.element,
      toolbar(
        button("New board", "plus", () => edit({ size: game.size })),
        undoButton,
        button("Edit", "edit", () => edit({ board: boardText(game.board) })),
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
    ],
  );
}
