// The stacks of the run, with callees under their callers, each as wide as its share.
import { ACTIVITIES, legendEntry, painted } from "./Activities.js";
import { address, go } from "./Address.js";
import { shareOf, time } from "./Data.js";
import { element, fill, onKeys, whenChanged, withAttributes } from "./Dom.js";
import { countOf, percent, place } from "./Format.js";
import { isInSource, openPlace, placeLink } from "./Links.js";

/** In percent of the width: any narrower frame has no room for a word. */
const NARROWEST_NAMED = 1.5;

const nameOf = ({ name, line }) => (name === "(anonymous)" ? `${name}:${line}` : name);

/** Links the rows of PageTime.cpp into a tree. `start` counts the samples to a frame's left. */
function framesOf(rows) {
  const path = [];
  return rows.map((row, index) => {
    const parent = path[row.depth - 1];
    const before = parent?.children.at(-1);
    const start = before ? before.start + before.samples : (parent?.start ?? 0);
    const owner = time.functions[row.function];
    const at = owner && { ...owner, function: owner.name };
    const name = owner ? nameOf(owner) : index === 0 ? row.kind : `(${row.kind})`;
    const frame = { ...row, index, parent, children: [], start, at, name };
    parent?.children.push(frame);
    return (path[row.depth] = frame);
  });
}

const descendants = (frame) => [frame, ...frame.children.flatMap(descendants)];
const ancestors = ({ parent }) => (parent ? [...ancestors(parent), parent] : []);
const sharesOf = ({ samples }) => `${percent(shareOf(samples))}, ${countOf(samples, "sample")}`;
const labelOf = ({ name, at }) => (at ? `${name} ${place(at)}` : name);

function open({ at }) {
  if (at && isInSource(at)) openPlace(at);
}

/** `zoomed` and its callers fill the width. */
function frameNode(frame, zoomed) {
  const isAbove = frame.depth < zoomed.depth;
  const { start, samples } = isAbove ? zoomed : frame;
  const scale = 100 / Math.max(zoomed.samples, 1);
  const node = painted(
    element(
      isAbove ? "div.frame.above" : "div.frame",
      samples * scale >= NARROWEST_NAMED && frame.name,
    ),
    frame.kind,
  );
  node.style.left = `${(start - zoomed.start) * scale}%`;
  node.style.width = `${samples * scale}%`;
  node.style.setProperty("--depth", frame.depth);
  node.title = `${labelOf(frame)}\n${sharesOf(frame)}`;
  node.onclick = () => go({ frame: frame.index || null });
  if (frame === zoomed) node.setAttribute("aria-current", "true");
  return node;
}

function makeView() {
  const graphs = { folded: framesOf(time.flame), unfolded: framesOf(time.unfoldedFlame) };
  const graph = withAttributes(element("div.scroll.graph"), {
    id: "flame",
    "aria-label": "Flame graph",
  });
  const chosen = withAttributes(element("span"), { id: "frame" });
  const matches = withAttributes(element("span"), { id: "matches" });
  const folds = withAttributes(element("input"), { type: "checkbox" });
  folds.onchange = () => go({ recursion: folds.checked ? null : "unfolded", frame: null });

  const framesAt = ({ recursion }) => (recursion === "unfolded" ? graphs.unfolded : graphs.folded);
  const zoomedAt = (at) => framesAt(at)[Number(at.frame)] ?? framesAt(at)[0];
  onKeys(graph, (key) => {
    const frame = zoomedAt(address());
    if (key === "Enter") return () => open(frame);
    const siblings = frame.parent?.children ?? [];
    const next = {
      ArrowUp: frame.parent,
      ArrowDown: frame.children[0],
      ArrowLeft: siblings[siblings.indexOf(frame) - 1],
      ArrowRight: siblings[siblings.indexOf(frame) + 1],
      Escape: framesAt(address())[0],
    }[key];
    return next && (() => go({ frame: next.index || null }, { replaces: true }));
  });

  const draw = whenChanged((zoomed, filter) => {
    const isMatch = (frame) => labelOf(frame).toLowerCase().includes(filter.toLowerCase());
    const nodes = [...ancestors(zoomed), ...descendants(zoomed)].map((frame) => {
      const node = frameNode(frame, zoomed);
      node.classList.toggle("unmatched", !isMatch(frame));
      return node;
    });
    fill(graph, nodes);
    nodes[zoomed.depth].scrollIntoView({ block: "nearest" });
    const link = zoomed.at ? [" ", placeLink(zoomed.at)] : [];
    fill(chosen, [element("b", zoomed.name), ...link, `: ${sharesOf(zoomed)}`]);

    const matching = (frame) =>
      isMatch(frame) ? frame.samples : frame.children.reduce((n, child) => n + matching(child), 0);
    const samples = matching(zoomed);
    matches.hidden = filter === "";
    matches.textContent =
      samples > 0 ? `Matches: ${sharesOf({ samples })}` : `Nothing matches “${filter}”.`;
  });

  const option = element("label", folds, "Fold recursion");
  option.title = "Count a function that is already on the stack in its outermost frame";
  const legend = element(
    "div.legend",
    Object.keys(ACTIVITIES).map((kind) => legendEntry(kind)),
  );
  return {
    node: element("div.flame", element("div.title", chosen, matches, option), graph, legend),
    update(at) {
      folds.checked = framesAt(at) === graphs.folded;
      draw(zoomedAt(at), at.filter ?? "");
    },
  };
}

export const flameView = {
  name: "flame",
  title: "Flame graph",
  hint: "Click or ↑ ↓ ← → zoom · Enter its code · Esc all",
  make: makeView,
};
