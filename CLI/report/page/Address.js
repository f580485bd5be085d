// All that the page shows follows from its address, so any view can be reloaded, shared, or gone
// back to. A control only changes the address, and the views then draw themselves from it.
//
//   view, filter, sort-TABLE    the view, and which rows its tables show
//   fn, tab, pass, hide         a compilation, what stands beside the list, a stage, hidden panes
//   file, line, at, spill       a line; and on it an instruction of bytecode, or a spill
//   frame, recursion, slice     in the flame graph, and in the timeline

let draw = null;

export const address = () => Object.fromEntries(new URLSearchParams(location.hash.slice(1)));

export function hashOf(fields) {
  const given = Object.entries(fields).filter(([, value]) => (value ?? "") !== "");
  return `#${new URLSearchParams(given).toString().replaceAll("%2F", "/")}`;
}

/**
 * Changes some fields, and drops those that are null. What happens many times in a row, as with
 * arrow keys and typing, `replaces` the entry in the history.
 */
export function go(changes, { replaces = false } = {}) {
  const hash = hashOf({ ...address(), ...changes });
  if (hash !== location.hash) history[replaces ? "replaceState" : "pushState"](null, "", hash);
  draw(address());
}

/** The changes that forget the chosen line. */
export const NO_CHOICE = { file: null, line: null, at: null, spill: null };

export function follow(listener) {
  draw = listener;
  addEventListener("hashchange", () => draw(address()));
  draw(address());
}
