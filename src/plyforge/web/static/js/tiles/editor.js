// Entering a board for the helper: by taps, by typing, or by pasting.
import { button, card, heading, keyHelp, layout, released } from "../ui/controls.js";
import { h } from "../ui/dom.js";
import { arrowsEnter, roamWithArrows, setTabStop } from "../ui/focus.js";
import { TileBoard, shade } from "./board.js";
import { boardText, rulesOf, sizeOf, withTile } from "./game.js";
import { TILE_SIZES, gameMenus } from "./setup.js";

const LARGEST_OFFERED = 131072; // larger tiles can be typed or pasted
const EXAMPLES = {
  2048: "2 4 8 16\n0 2 32 64\n0 0 4 256\n0 0 2 1024",
  2584: "1 2 8 21\n0 3 34 55\n0 0 5 233\n0 0 1 610",
};

export async function tileEditor(visit) {
  const rules = rulesOf(visit);
  const facts = visit.about.tile_games[rules.game];
  const { agent, depth, seconds } = visit.params;
  const adviser = { agent, depth, seconds };
  let rows = await firstRows(visit, rules);
  let selected = 0;
  let typed = "";

  const board = new TileBoard(facts, rows);
  board.offer((cell) => {
    const choose = () => moveTo(cell);
    return h("button.pick", {
      "aria-label": board.cellName(cell),
      onclick: choose,
      onfocus: choose,
    });
  });
  const cells = [...board.buttons.querySelectorAll("button")];
  const isEmpty = () => !rows.flat().some(Boolean);
  const done = () =>
    isEmpty() || visit.go("helper", { ...rules, board: boardText(rows), ...adviser });
  const doneButton = button("Get advice", "check", done, { primary: true });

  function moveTo(cell) {
    [selected, typed] = [cell % cells.length, ""];
    cells.forEach((each, at) => (each.ariaPressed = String(at === selected)));
    setTabStop(board.buttons, cells[selected]);
  }

  function show(changed) {
    board.show((rows = changed));
    doneButton.disabled = isEmpty();
    const entered = isEmpty() ? { size: sizeOf(rows) } : { board: boardText(rows) };
    visit.remember(() => ({ ...rules, ...entered, ...adviser, edit: 1 }));
  }

  const put = (face) => show(withTile(rows, { cell: selected, face }));

  /** Typed digits complete to a tile: 1 gives 16, and 10 gives 1024. */
  function type(digit) {
    const starting = (digits) => facts.faces.find((face) => String(face).startsWith(digits));
    typed = starting(typed + digit) ? typed + digit : digit;
    put(starting(typed) ?? 0);
  }

  const faces = [0, ...facts.faces.filter((face) => face <= LARGEST_OFFERED)];
  const swatch = (face) => {
    const onclick = released(() => (put(face), moveTo(selected + 1)));
    const props = {
      onclick,
      "data-shade": shade(facts, face),
      style: { "--digits": String(face || "empty").length },
    };
    return h("button.swatch", props, face || "empty");
  };
  const palette = h("div.palette", { role: "group", "aria-label": "Tiles" }, faces.map(swatch));
  roamWithArrows(palette);
  setTabStop(palette);

  const text = h("textarea", {
    rows: 4,
    placeholder: EXAMPLES[rules.game],
    spellcheck: "false",
    "aria-label": "A board as text",
  });
  const read = (given) => pasteBoard(visit, rules, given, adviser);
  const digits = [..."0123456789"].map((digit) => [digit, () => type(digit)]);
  const erase = () => (put(0), moveTo(selected));
  visit.onKeys({
    ...arrowsEnter(board.buttons, { marked: true }),
    ...Object.fromEntries(digits),
    Backspace: erase,
    Delete: erase,
    Enter: done,
  });
  board.buttons.addEventListener("keydown", (event) => event.key === "Enter" && done());
  visit.onPaste(read);
  moveTo(0);
  show(rows);
  return layout(
    [
      h(
        "div.bar",
        {},
        heading("Enter your board", "Pick each cell’s tile, or paste it all."),
        doneButton,
      ),
      board.element,
      keyHelp(["← ↑ → ↓", "pick a cell"], ["0–9", "type its tile"], ["Enter", "get advice"]),
    ],
    [
      card(
        "Tile for the marked cell",
        palette,
        button("Clear the board", "clear", () => (show(blank(sizeOf(rows))), moveTo(0))),
      ),
      card(
        "Or paste it",
        text,
        button("Read the board", null, () => read(text.value)),
      ),
      card(
        "Game",
        gameMenus(visit, rules.game, sizeOf(rows), (other) => visit.go("helper", other)),
      ),
    ],
  );
}

/** Opens the helper on a board in any form that the server reads. */
export async function pasteBoard(visit, rules, text, adviser) {
  const { board } = await visit.ask("tiles/position", { ...rules, board: text });
  visit.go("helper", { ...rules, board: boardText(board), ...adviser });
}

async function firstRows(visit, rules) {
  const { board, size } = visit.params;
  if (board) return (await visit.ask("tiles/position", { ...rules, board })).board;
  return blank(new Map(TILE_SIZES).has(size) ? size : "4x4");
}

function blank(size) {
  const [rows, columns] = size.split("x").map(Number);
  return Array.from({ length: rows }, () => Array(columns).fill(0));
}
