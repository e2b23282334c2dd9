// Buttons, switches, menus and cards.
import { h } from "./dom.js";
import { focusCameByPointer } from "./focus.js";
import { icon } from "./icons.js";

/** A control that was used by pointer gives up the focus, so the next key goes to the game. */
export function released(action) {
  return (event) => {
    if (focusCameByPointer()) event.currentTarget.blur();
    action(event.currentTarget);
  };
}

export function button(label, iconName, action, { primary = false, key } = {}) {
  const props = { onclick: released(action), "data-control": label, title: key && `Key: ${key}` };
  return h(`button.button${primary ? ".primary" : ""}`, props, iconName && icon(iconName), label);
}

/** It has the key U too. `undo(isFirst)` can tell a first press from a run of them. */
export function undoButton(visit, undo) {
  let presses = 0;
  const press = () => undo(presses++ === 0);
  visit.onKeys({ u: press });
  return button("Undo", "undo", press, { key: "U" });
}

export function iconButton(label, iconName, action) {
  const names = { "aria-label": label, title: label, "data-control": label };
  return h("button.button.square", { onclick: released(action), ...names }, icon(iconName));
}

/** Options are [value, text] pairs. */
export function segmented(label, options, value, onchange) {
  const buttons = options.map(([option, text]) => {
    const choose = (chosen) => {
      for (const each of buttons) each.ariaPressed = String(each === chosen);
      onchange(option);
    };
    const props = { "aria-pressed": String(option === value), "data-control": label + option };
    return h("button", { onclick: released(choose), ...props }, text);
  });
  const group = h("div.segmented", { role: "group", "aria-label": label }, buttons);
  return h("div.field", {}, h("span", {}, label), group);
}

export function select(label, options, value, onchange) {
  const onChange = released((menu) => onchange(menu.value));
  const menu = h(
    "select",
    { onchange: onChange, "data-control": label, "aria-label": label },
    options.map(([option, text]) =>
      h("option", { value: option, selected: option === value }, text),
    ),
  );
  return h("label.field", {}, h("span", {}, label), menu);
}

/** A switch, with `checked` and `flip()`. */
export function toggle(label, checked, onchange, key) {
  const props = { type: "checkbox", role: "switch", checked, onchange: released(onchange) };
  const input = h("input", props);
  return {
    element: h("label.toggle", { title: key && `Key: ${key}` }, h("span", {}, label), input),
    flip: () => input.click(),
    get checked() {
      return input.checked;
    },
  };
}

export function card(title, ...children) {
  return h("section.card", {}, h("h2", {}, title), children);
}

/** A card that opens. A string among `parts` is a paragraph. */
export function helpCard(title, ...parts) {
  const shown = parts.map((part) => (typeof part === "string" ? h("p", {}, part) : part));
  return h("details.help", {}, h("summary", { onclick: released(() => {}) }, title), shown);
}

export function toolbar(...buttons) {
  return h("div.toolbar", {}, buttons);
}

/** What a screen shows or asks for, above its board. */
export function heading(title, note) {
  return h("div.headline.prompt", {}, h("strong", {}, title), h("span", {}, note));
}

export function figure(label, value) {
  return h("div.figure", {}, h("span", {}, label), h("strong", {}, value));
}

/** A line of help, from [keys, what they do] pairs. */
export function keyHelp(...pairs) {
  const entry = ([keys, effect]) =>
    h(
      "span",
      {},
      keys.split(" ").map((k) => h("kbd", {}, k)),
      effect,
    );
  return h("p.keys", {}, pairs.map(entry));
}

/** The usual screen: a bar, a board and its controls, with cards beside or below them. */
export function layout([bar, board, ...controls], cards, kind) {
  const stage = h("div.stage", {}, bar, h("div.board", {}, board), controls);
  return h(kind ? `div.layout.${kind}` : "div.layout", {}, stage, h("div.side", {}, cards));
}
