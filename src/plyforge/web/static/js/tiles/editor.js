// Entering a board for the helper: by taps, by typing, or by pasting. The address keeps the game
// that was being followed beside the draft, so Cancel can go back to it.
import { readPaste } from "../page/pastes.js";
import {
  button,
  card,
  heading,
  keyHelp,
  layout,
  released,
  toolbar,
  undoButton,
} from "../ui/controls.js";
import { fill, h, refill } from "../ui/dom.js";
import { arrowsEnter, roamWithArrows, setTabStop } from "../ui/focus.js";
import { TileBoard, shade } from "./board.js";
import { TileGame, blank, boardText, rulesOf, sizeOf, withTile } from "./game.js";
import { TILE_SIZES, gameMenus } from "./setup.js";

const LARGEST_OFFERED = 131072; // larger tiles can be typed or pasted
const EXAMPLES = {
  2048: "2 4 8 16\n0 2 32 64\n0 0 4 256\n0 0 2 1024",
  2584: "1 2 8 21\n0 3 34 55\n0 0 5 233\n0 0 1 610",
};

export async function tileEditor(visit) {
  const { edit, edit_game, new: isNew, size, ...followed } = visit.params;
  const factsOf = (game) => visit.about.tile_games[game];
  const drafts = [firstDraft(visit)]; // each is {game, rows}; the earlier ones are for Undo
  const draft = () => drafts.at(-1);
  let [board, cells, shape] = [null, [], ""];
  let [selected, typed] = [0, ""];

  const [holder, menus] = [h("div", {}), h("div", {})];
  const palette = h("div.palette", { role: "group", "aria-label": "Tiles" });
  const text = h("textarea", { rows: 4, spellcheck: "false", "aria-label": "A board as text" });
  const isEmpty = () => !draft().rows.flat().some(Boolean);
  const done = () => isEmpty() || finish(visit, draft());
  const cancel = () => followed.board && visit.go("helper", followed);
  const doneButton = button("Get advice", "check", done, { primary: true });
  const undoer = undoButton(visit, undo);

  function undo() {
    if (drafts.length > 1) drafts.pop();
    typed = "";
    update();
  }

  function update() {
    const { game, rows } = draft();
    if (shape !== game + sizeOf(rows)) build(game, rows);
    board.show(rows);
    doneButton.disabled = isEmpty();
    undoer.disabled = drafts.length === 1;
    visit.remember(() => ({ ...followed, edit: boardText(rows), edit_game: game, new: isNew }));
  }

  function build(game, rows) {
    shape = game + sizeOf(rows);
    board = new TileBoard(factsOf(game), rows);
    board.offer((cell) => {
      const events = { onclick: () => moveTo(cell), onfocus: () => moveTo(cell) };
      return h("button.pick", { "aria-label": board.cellName(cell), ...events });
    });
    cells = [...board.buttons.querySelectorAll("button")];
    board.buttons.addEventListener("keydown", (event) => {
      if (event.key !== "Enter") return;
      event.preventDefault();
      done();
    });
    fill(holder, board.element);
    const faces = factsOf(game).faces.filter((face) => face <= LARGEST_OFFERED);
    fill(palette, [0, ...faces].map(swatch));
    setTabStop(palette);
    refill(menus, gameMenus(visit, game, sizeOf(rows), reshape));
    text.placeholder = EXAMPLES[game];
    moveTo(0);
  }

  function swatch(face) {
    const props = {
      onclick: released(() => (put(face), moveTo(selected + 1))),
      "data-shade": shade(factsOf(draft().game), face),
      style: { "--digits": String(face || "empty").length },
    };
    return h("button.swatch", props, face || "empty");
  }

  function moveTo(cell) {
    [selected, typed] = [Math.min(cell, cells.length - 1), ""];
    cells.forEach((each, at) => (each.ariaPressed = String(at === selected)));
    setTabStop(board.buttons, cells[selected]);
  }

  function change(changes) {
    const changed = { ...draft(), ...changes };
    if (JSON.stringify(changed) !== JSON.stringify(draft())) drafts.push(changed);
    update();
  }

  /** The tiles keep their cells and their ranks. */
  function reshape({ game, size }) {
    const [before, after] = [draft().game, game].map((name) => factsOf(name).faces);
    const kept = (y, x) => after[before.indexOf(draft().rows[y]?.[x])] ?? 0;
    change({ game, rows: blank(size).map((row, y) => row.map((_, x) => kept(y, x))) });
  }

  function put(face) {
    change({ rows: withTile(draft().rows, { cell: selected, face }) });
  }

  /** Typed digits complete to a tile: 1 gives 16, and 10 gives 1024. A digit too many is ignored. */
  function type(digit) {
    if (digit === "0" && !typed) return put(0);
    const { faces } = factsOf(draft().game);
    const starting = (digits) => faces.find((face) => String(face).startsWith(digits));
    typed = [typed + digit, digit].find(starting) ?? typed;
    if (typed) put(starting(typed));
  }

  /** The next larger or smaller tile, if there is one. */
  function step(by) {
    const faces = [0, ...factsOf(draft().game).faces];
    const face = draft().rows.flat()[selected];
    put(faces[faces.indexOf(face) + by] ?? face);
    typed = "";
  }

  async function read(given) {
    const { game } = draft();
    await finish(visit, { game, rows: (await readPaste(visit, given, game)).board });
  }

  const erase = () => (put(0), moveTo(selected));
  const clear = () => (change({ rows: blank(sizeOf(draft().rows)) }), moveTo(0));
  visit.onKeys({
    ...arrowsEnter(holder, { marked: true }),
    ...Object.fromEntries([..."0123456789"].map((digit) => [digit, () => type(digit)])),
    "+": () => step(1),
    "-": () => step(-1),
    Backspace: erase,
    Delete: erase,
    Enter: done,
    Escape: cancel,
  });
  visit.onPaste(read);
  roamWithArrows(palette);
  update();
  const title = followed.board && !isNew ? "Correct your board" : "Enter your board";
  return layout(
    [
      h("div.bar", {}, heading(title, "Pick its tiles, or paste it."), doneButton),
      holder,
      toolbar(
        followed.board && button("Cancel", "clear", cancel, { key: "Esc" }),
        undoer,
        button("Clear the board", null, clear),
      ),
    ],
    [
      palette,
      card(
        "Or paste it",
        text,
        button("Read the board", null, () => read(text.value)),
      ),
      card("Game", menus),
      keyHelp(
        ["← ↑ → ↓", "pick a cell"],
        ["0–9", "type its tile"],
        ["+ −", "change it"],
        ["Enter", "get advice"],
      ),
    ],
    "editor",
  );
}

/** Opens the helper on a board. If it corrects that of a game, the game's moves stay. */
async function finish(visit, { game, rows }) {
  const { agent, depth, seconds, moves, new: isNew } = visit.params;
  const adviser = { agent, depth, seconds };
  const rules = rulesOf(visit).game === game ? rulesOf(visit) : { game };
  const followed = moves && !isNew && (await TileGame.open(visit));
  if (followed && followed.rules.game === game && followed.size === sizeOf(rows)) {
    const state = await visit.ask("tiles/position", { ...rules, board: rows });
    followed.correct(rows, state.spawn_faces);
    visit.go("helper", { ...followed.params(), ...adviser }, { continues: true });
  } else {
    visit.go("helper", { ...rules, board: boardText(rows), ...adviser });
  }
}

function firstDraft(visit) {
  const { edit = "", edit_game, size } = visit.params;
  const game = Object.hasOwn(visit.about.tile_games, edit_game) ? edit_game : rulesOf(visit).game;
  const { faces } = visit.about.tile_games[game];
  const given = edit.split("/").map((row) => row.split(",").map(Number));
  const shape = [sizeOf(given), size].find((each) => new Map(TILE_SIZES).has(each)) ?? "4x4";
  const kept = (face) => (faces.includes(face) ? face : 0);
  return { game, rows: blank(shape).map((row, y) => row.map((_, x) => kept(given[y]?.[x]))) };
}
