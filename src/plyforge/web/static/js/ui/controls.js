// Buttons, switches, menus and cards.
import { h } from "./dom.js";
import { icon } from "./icons.js";

// A control that was used by pointer gives up the focus, so the next key goes to the game.
let byPointer = false;
addEventListener("pointerdown", () => (byPointer = true), true);
addEventListener("keydown", () => (byPointer = false), true);

export function released(action) {
  return (event) => {
    if (byPointer) event.currentTarget.blur();
    action(event.currentTarget);
  };
}

export function button(label, iconName, action, { primary = false, key } = {}) {
  const props = { onclick: released(action), "data-control": label, title: key && `Key: ${key}` };
  return h(`button.button${primary ? ".primary" : ""}`, props, iconName && icon(iconName), label);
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

/** The usual screen: a board with its controls, and cards beside or below it. */
export function layout(stage, cards) {
  return h("div.layout", {}, h("div.stage", {}, stage), h("div.side", {}, cards));
}
