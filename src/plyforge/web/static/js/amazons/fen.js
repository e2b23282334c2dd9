// The field that shows a position's FEN, and takes another.
import { iconButton } from "../ui/controls.js";
import { h } from "../ui/dom.js";
import { copy } from "../ui/transfer.js";

export function fenField(visit, onload) {
  const load = async (position) => onload(await visit.ask("amazons/position", { position }));
  const props = {
    "aria-label": "FEN",
    spellcheck: "false",
    autocapitalize: "off",
    autocomplete: "off",
  };
  const input = h("input", {
    ...props,
    onkeydown: (event) => event.key === "Enter" && load(input.value),
  });
  const buttons = [
    iconButton("Load this FEN", "check", () => load(input.value)),
    iconButton("Copy the FEN", "copy", () => copy(input.value)),
  ];
  let shown;
  visit.onPaste(load);
  return {
    element: h("div.field", {}, h("span", {}, "FEN"), h("div.joined", {}, input, buttons)),
    show(fen) {
      if (fen !== shown) input.value = shown = fen;
    },
  };
}
