// The field that shows a position's FEN, and takes another.
import { readPaste } from "../page/pastes.js";
import { iconButton } from "../ui/controls.js";
import { h } from "../ui/dom.js";
import { copy } from "../ui/transfer.js";

export function fenField(visit, onload) {
  let shown;
  const input = h("input", {
    "aria-label": "FEN",
    spellcheck: "false",
    autocapitalize: "off",
    autocomplete: "off",
    onkeydown(event) {
      if (event.key === "Enter") load(input.value);
      if (event.key === "Escape") input.blur();
    },
    onpaste(event) {
      const text = event.clipboardData.getData("text").trim();
      if (!text.includes("\n")) return;
      event.preventDefault(); // the field would join a drawing's lines
      load(text);
    },
  });
  const loadButton = iconButton("Load this FEN", "check", () => load(input.value));
  const field = h(
    "div.joined",
    {},
    input,
    loadButton,
    iconButton("Copy the FEN", "copy", () => copy(shown)),
  );
  // Text that was not loaded goes with the focus, so the field agrees with the board.
  field.addEventListener("focusout", ({ relatedTarget }) => {
    if (document.hasFocus() && !field.contains(relatedTarget)) input.value = shown;
  });
  loadButton.addEventListener("mousedown", (event) => event.preventDefault()); // keeps the focus

  async function load(text) {
    const state = await readPaste(visit, text, "amazons");
    input.blur();
    if (state.fen !== shown) await onload(state, text);
    input.value = shown;
  }

  visit.onPaste(load);
  return {
    element: h("div.field", {}, h("span", {}, "FEN"), field),
    show(fen) {
      if (fen !== shown) input.value = shown = fen;
    },
  };
}
