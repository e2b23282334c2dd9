// Opening a file of games: chosen, dropped or pasted. The game shown is then kept in the address.
import { AMAZONS_SIZES, gameParams } from "../amazons/notation.js";
import { toast } from "../page/notices.js";
import { recordParams } from "../tiles/game.js";
import { TILE_SIZES } from "../tiles/setup.js";
import { button, iconButton, select } from "../ui/controls.js";
import { h } from "../ui/dom.js";
import { icon } from "../ui/icons.js";

const AUTOMATIC = ["", "From the file"];
const GAMES = [AUTOMATIC, ["2048", "2048"], ["2584", "2584"], ["amazons", "Amazons"]];
const SIZES = [
  AUTOMATIC,
  ...TILE_SIZES,
  ...AMAZONS_SIZES.map(([size, text]) => [size, `Amazons ${text}`]),
];

// The last file stays in this tab, so that its other games can be reached.
let held = null;

export function openerView(visit) {
  const hints = {};
  const open = acceptFiles(visit, hints);
  const input = h("input", {
    type: "file",
    hidden: true,
    onchange: () => (open(input.files[0]), (input.value = "")),
  });
  const { problem } = visit.params;
  visit.remember(() => ({}));
  return h(
    "div.opener",
    {},
    problem &&
      held &&
      h(
        "section.card",
        {},
        h("h2", {}, "This game cannot be read"),
        h("p", {}, problem),
        pager(visit),
      ),
    h(
      "section.card.empty.dropzone",
      {},
      icon("upload"),
      h("h2", {}, "Drop a recorded game here"),
      h(
        "p",
        {},
        "Or paste its text. Step through it, see where it was won and lost, and play on from any move.",
      ),
      button("Choose a file", null, () => input.click(), { primary: true }),
      input,
      h(
        "p.note",
        {},
        "2048 and 2584: Plyforge’s records, the course framework’s, and replays from 2048verse or 2048league. Amazons: SGF, PGN, Little Golem, Botzone, the championship’s format, or a plain list of moves.",
      ),
    ),
    h(
      "section.card",
      {},
      h("h2", {}, "If the file does not say"),
      h(
        "div.fields",
        {},
        select("Game", GAMES, "", (game) => (hints.game = game)),
        select("Board", SIZES, "", (size) => (hints.size = size)),
      ),
    ),
  );
}

/** Takes drops and pastes anywhere on the page. Returns the function that opens a file. */
export function acceptFiles(visit, hints = {}) {
  async function open(file) {
    if (!file) return;
    const most = visit.about.limits.file_bytes;
    const given = Object.entries(hints).filter(([, value]) => value);
    await openGame(
      visit,
      { name: file.name, bytes: file.slice(0, most), hints: Object.fromEntries(given) },
      1,
    );
    if (file.size > most)
      toast(`The file is large, so only the games in its first ${most >> 20} MiB can be reached.`);
  }
  const openText = (text) => open(new File([text], "Pasted text"));
  visit.listen("dragover", (event) => event.preventDefault());
  visit.listen("drop", (event) => {
    event.preventDefault();
    const { files } = event.dataTransfer;
    if (files.length) open(files[0]);
    else openText(event.dataTransfer.getData("text"));
  });
  visit.onPaste(openText);
  return open;
}

/** Buttons for the file's other games, if there are any. They keep the `picker`'s reviewer. */
export function pager(visit, picker) {
  const { file, more } = visit.params;
  const [source, index] = [held, Number(visit.params.index)];
  if (!source || source.name !== file || (index === 1 && !more)) return null;
  const turnTo = (wanted) => openGame(visit, source, wanted, picker?.choice);
  const [previous, next] = [
    iconButton("Previous game", "previous", () => turnTo(index - 1)),
    iconButton("Next game", "next", () => turnTo(index + 1)),
  ];
  previous.disabled = index === 1;
  next.disabled = !more;
  const input = h("input", {
    type: "number",
    min: 1,
    value: index,
    "aria-label": "Game number",
    "data-control": "Game number",
    onchange: () => turnTo(input.value),
  });
  return h(
    "div.field",
    {},
    h("span", {}, `Game in ${file}`),
    h("div.joined", {}, previous, input, next),
  );
}

async function openGame(visit, source, index, reviewer) {
  const query = new URLSearchParams({ index, ...source.hints });
  const { record, problem, more } = await visit.ask(`records/read?${query}`, source.bytes);
  held = source;
  const place = { file: source.name, index, more: more ? 1 : null };
  visit.go("review", {
    ...(record ? paramsOf(visit, record) : { problem }),
    ...place,
    ...reviewer,
  });
}

function paramsOf(visit, record) {
  const { game, start, moves, spawns, ...captions } = record;
  const given = Object.fromEntries(Object.entries(captions).filter(([, value]) => value));
  const played = spawns
    ? recordParams(record, visit.about.tile_games[game])
    : gameParams(start, moves);
  return { game, ...played, ...given };
}
