// Setting up an Amazons position. The server checks each change, and writes the FEN. The address
// keeps the game that was being played beside the draft, so Cancel can go back to it.
import { queue } from "../page/tasks.js";
import {
  button,
  card,
  heading,
  keyHelp,
  layout,
  segmented,
  select,
  toolbar,
  undoButton,
} from "../ui/controls.js";
import { fill, h, refill } from "../ui/dom.js";
import { arrowsEnter } from "../ui/focus.js";
import { capital } from "../ui/format.js";
import { AmazonsBoard } from "./board.js";
import { fenField } from "./fen.js";
import { AmazonsGame } from "./game.js";
import { AMAZONS_SIZES, SIDES, setUpParams } from "./notation.js";

const PIECES = [
  ["white", "White"],
  ["black", "Black"],
  ["arrows", "Arrow"],
];
const TURNS = SIDES.map((side) => [side, capital(side)]);
const NO_PIECES = { white: [], black: [], arrows: [] };

export async function amazonsEditor(visit) {
  const { edit, ...played } = visit.params;
  const { start, size, moves, by, at, watch, paused, ...settings } = played;
  const game = await AmazonsGame.open(visit);
  const original = game.positions[game.clamped(at)];
  // The earlier drafts are for Undo.
  const drafts = [edit ? await visit.ask("amazons/position", { position: edit }) : original];
  const draft = () => drafts.at(-1);
  let [board, brush, lastSize] = [null, "arrows", 0];

  const inOrder = queue();
  const [holder, pieces, sizes] = [h("div", {}), h("div.stack", {}), h("div", {})];
  const fen = fenField(visit, (loaded) => change(() => loaded));
  const undoer = undoButton(visit, () => inOrder(undo));

  function update() {
    const state = draft();
    if (state.size !== lastSize) {
      board = new AmazonsBoard((lastSize = state.size), { onsquare: paint });
      fill(holder, board.element);
      refill(sizes, select("Board", AMAZONS_SIZES, String(state.size), usualStart));
    }
    board.show(state);
    refill(
      pieces,
      segmented("An empty square gets", PIECES, brush, (kind) => (brush = kind)),
      segmented("To move", TURNS, state.turn, (turn) => rearrange(() => ({ turn }))),
    );
    fen.show(state.fen);
    undoer.disabled = drafts.length === 1;
    visit.remember(() => ({ ...played, edit: state.fen }));
  }

  function change(next) {
    undoer.disabled = false; // it may be pressed before the change is answered
    return inOrder(async () => {
      try {
        const state = await next();
        if (state.fen !== draft().fen) drafts.push(state);
      } finally {
        update();
      }
    });
  }

  function undo() {
    if (drafts.length > 1) drafts.pop();
    update();
  }

  function usualStart(size) {
    return change(() => visit.ask("amazons/start", { size }));
  }

  function rearrange(changes) {
    return change(() => {
      const { size, white, black, arrows, turn } = { ...draft(), ...changes(draft()) };
      return visit.ask("amazons/position", { position: { size, white, black, arrows, turn } });
    });
  }

  /** A full square is cleared. An amazon that is lifted becomes the next piece, so it can move. */
  function paint(square) {
    return rearrange((state) => {
      const kind = Object.keys(NO_PIECES).find((each) => state[each].includes(square));
      if (!kind) return { [brush]: [...state[brush], square] };
      if (kind !== "arrows") brush = kind;
      return { [kind]: state[kind].filter((each) => each !== square) };
    });
  }

  const cancel = () => visit.go("amazons", played);
  const done = () =>
    inOrder(() =>
      draft().fen === original.fen ? cancel() : visit.go("amazons", setUpParams(draft(), settings)),
    );
  visit.onKeys({ ...arrowsEnter(holder), Escape: cancel });
  update();
  return layout(
    [
      h(
        "div.bar",
        {},
        heading("Set up a position", "Pick a square to fill or clear it."),
        button("Play it", "check", done, { primary: true }),
      ),
      holder,
      toolbar(
        button("Cancel", "clear", cancel, { key: "Esc" }),
        undoer,
        button("Usual start", null, () => usualStart(draft().size)),
        button("Clear", null, () => rearrange(() => NO_PIECES)),
      ),
      keyHelp(["← ↑ → ↓", "move"], ["Enter", "fill or clear"], ["U", "undo"], ["Esc", "cancel"]),
    ],
    [card("Pieces", pieces), card("Position", sizes, fen.element)],
  );
}
