// Text from the report reaches the page only as text nodes, never as markup.

export const byId = (id) => document.getElementById(id);

/** `name` is a tag with any classes, as in "div.note.spill". Children may be lists, or missing. */
export function element(name, ...children) {
  const [tag, ...classes] = name.split(".");
  const made = document.createElement(tag);
  if (classes.length > 0) made.className = classes.join(" ");
  for (const child of children.flat()) if (child || child === 0) made.append(child);
  return made;
}

export function withAttributes(node, attributes) {
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  return node;
}

export function button(name, onclick, ...children) {
  return Object.assign(element(`button.${name}`, ...children), { onclick });
}

export function section(title, ...children) {
  return element("section", element("h2", title), ...children);
}

/** A long list is too many arguments for `replaceChildren`. */
export function fill(parent, children) {
  const fragment = document.createDocumentFragment();
  for (const child of children) fragment.append(child);
  parent.replaceChildren(fragment);
}

/** Draws a share from 0 to 1 behind the node's text. */
export function withBar(node, share) {
  node.classList.add("bar");
  node.style.setProperty("--share", `${100 * share}%`);
  return node;
}

/** Handles the plain keys that `actionFor` has an action for, while `node` itself has the focus. */
export function onKeys(node, actionFor) {
  node.tabIndex = 0;
  node.addEventListener("keydown", (event) => {
    if (event.target !== node || event.altKey || event.ctrlKey || event.metaKey) return;
    const action = actionFor(event.key);
    if (!action) return;
    event.preventDefault();
    action();
  });
}

/** How many rows each key moves by in a list. */
export const STEPS = {
  ArrowDown: 1,
  ArrowUp: -1,
  PageDown: 10,
  PageUp: -10,
  End: Infinity,
  Home: -Infinity,
};

export const clamp = (value, least, most) => Math.max(least, Math.min(value, most));

/** A click that ends a drag over text is not meant for the row. */
export const isSelectingText = () => !getSelection().isCollapsed;

/** Gives a function that calls `draw` only when its arguments differ from the last ones. */
export function whenChanged(draw) {
  let last = null;
  return (...inputs) => {
    if (last?.every((input, index) => Object.is(input, inputs[index]))) return;
    last = inputs;
    draw(...inputs);
  };
}
