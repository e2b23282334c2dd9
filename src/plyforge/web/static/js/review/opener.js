// The ways to give a file of games: choosing, dropping or pasting it.
import { AMAZONS_SIZES } from "../amazons/notation.js";
import { toast } from "../page/notices.js";
import { readPaste } from "../page/pastes.js";
import { TILE_SIZES } from "../tiles/setup.js";
import { button, card, select } from "../ui/controls.js";
import { fill, h } from "../ui/dom.js";
import { icon } from "../ui/icons.js";
import { openFile } from "./files.js";
import { showPager } from "./pager.js";

const AUTOMATIC = ["", "From the file"];
const GAMES = [AUTOMATIC, ["2048", "2048"], ["2584", "2584"], ["amazons", "Amazons"]];
const SIZES = [
  AUTOMATIC,
  ...TILE_SIZES,
  ...AMAZONS_SIZES.map(([size, text]) => [size, `Amazons ${text}`]),
];
const FORMATS =
  "2048 and 2584: Plyforge’s records, the course framework’s, and replays from 2048verse or 2048league. Amazons: SGF, PGN, Little Golem, Botzone, the championship’s format, or a plain list of moves.";

export function openerView(visit) {
  const hints = {};
  let again = null; // tries what was last given, when a hint changes
  const alert = h("section.card.problem", { role: "alert", hidden: true });

  function report(title, { message, offer }) {
    fill(
      alert,
      h("h2", {}, title),
      h("p", {}, message),
      offer && button(offer.label, null, offer.run),
    );
    alert.hidden = false;
  }

  async function attempt(open) {
    [again, alert.hidden] = [open, true];
    try {
      await open();
    } catch (error) {
      if (error.name !== "ApiError") throw error;
      report("That cannot be opened", error);
      alert.scrollIntoView({ block: "nearest" });
    }
  }

  const { open, openText } = acceptFiles(visit, hints, attempt);
  const input = h("input", {
    type: "file",
    hidden: true,
    onchange: () => (open(input.files[0]), (input.value = "")),
  });
  const text = h("textarea", {
    rows: 3,
    spellcheck: "false",
    placeholder: "1. d1-d7/g7 d10-d8/f6",
    "aria-label": "A game as text",
  });
  const hint = (key) => (value) => {
    hints[key] = value;
    if (again) attempt(again);
  };
  const { problem } = visit.params;
  if (problem) report("This game cannot be read", { message: problem });
  visit.remember(() => visit.params);
  const dropzone = h(
    "section.card.empty.dropzone",
    {},
    icon("upload"),
    h("h2", {}, "Drop a recorded game here"),
    h("p", {}, "Step through it, see where it was won and lost, and play on from any move."),
    button("Choose a file", null, () => input.click(), { primary: true }),
    input,
    h("p.note", {}, FORMATS),
  );
  const menus = [select("Game", GAMES, "", hint("game")), select("Board", SIZES, "", hint("size"))];
  showPager(visit);
  return h(
    "div.opener",
    {},
    alert,
    dropzone,
    card(
      "Or paste it",
      text,
      button("Read the game", null, () => openText(text.value)),
    ),
    card("If the file does not say", h("div.fields", {}, menus)),
  );
}

/** Takes drops and pastes anywhere on the page. Each is opened through `attempt`. */
export function acceptFiles(visit, hints = {}, attempt = (open) => open()) {
  function open(file) {
    toast("");
    if (file) attempt(() => openFile(visit, file, { ...hints }));
  }
  function openText(text) {
    toast("");
    const read = () => openFile(visit, new File([text], "the pasted text"), { ...hints });
    attempt(() => readPaste(visit, text, "record", read));
  }
  visit.listen("dragover", (event) => event.preventDefault());
  visit.listen("drop", (event) => {
    event.preventDefault();
    const { files } = event.dataTransfer;
    if (files.length) open(files[0]);
    else openText(event.dataTransfer.getData("text"));
  });
  visit.onPaste(openText);
  return { open, openText };
}
