// Building elements. Strings always become text nodes, and never markup.

/** `h("button.big", {onclick, title, style: {"--x": 1}}, "text", child, [more])` */
export function h(selector, props, ...children) {
  return build((tag) => document.createElement(tag), selector, props, children);
}

export function svg(selector, props, ...children) {
  const create = (tag) => document.createElementNS("http://www.w3.org/2000/svg", tag);
  return build(create, selector, props, children);
}

/** Replaces an element's children, skipping false, null and undefined. */
export function fill(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter((c) => c != null && c !== false));
}

/** As `fill`, but the focus passes to the new control of the same name. */
export function refill(element, ...children) {
  const { activeElement } = document;
  const focused = element.contains(activeElement) && activeElement.dataset.control;
  fill(element, children);
  refocus(element, focused);
}

export function refocus(element, control) {
  if (!control) return;
  element.querySelector(`[data-control="${CSS.escape(control)}"]`)?.focus({ preventScroll: true });
}

export function setStyle(element, properties) {
  for (const [name, value] of Object.entries(properties)) element.style.setProperty(name, value);
}

function build(create, selector, props, children) {
  const [tag, ...classes] = selector.split(".");
  const element = create(tag);
  if (classes.length) element.classList.add(...classes);
  for (const [name, value] of Object.entries(props)) {
    if (value == null || value === false) continue;
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (name === "style") setStyle(element, value);
    else element.setAttribute(name, value === true ? "" : value);
  }
  fill(element, children);
  return element;
}
