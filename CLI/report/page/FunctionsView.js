// The list of compilations, and the code of the chosen one.
import { NO_CHOICE, address, go } from "./Address.js";
import { CodePanes, PANE_TITLES, trail } from "./CodePanes.js";
import { shareColumn } from "./Columns.js";
import { codeOf, compilations, shareOf, sum, time } from "./Data.js";
import { button, element, fill, withAttributes } from "./Dom.js";
import { breakable, place } from "./Format.js";
import { FunctionPanel } from "./FunctionPanel.js";
import { Table } from "./Table.js";

const figure = (key, title, help) => ({ key, title, help, value: ({ stats }) => stats[key] });

const BYTES = figure("asmSize", "bytes", "Of machine instructions");

/** What the list is sorted by comes before the path, so that a narrow window shows it. */
const COLUMNS = [
  { key: "label", title: "function" },
  time &&
    shareColumn(
      "time",
      "run time",
      ({ samples }) => shareOf(samples),
      "The samples in this code, in what it inlined, and in the library functions that it called",
    ),
  !time && BYTES,
  { key: "at", value: ({ stats }) => place(stats), cell: ({ stats }) => breakable(place(stats)) },
  figure("version", "version", "How often it had been compiled before"),
  time && BYTES,
  { key: "spills", value: ({ stats }) => stats.spillsToSlot + stats.spillsToRestore },
  { key: "exits", value: ({ stats }) => sum(stats.exits, ({ count }) => count) },
  { key: "remarkCount", title: "remarks" },
  figure("inlinedFunctions", "inlined calls", "One line may have several"),
  figure("bcodeCount", "bytecode", "Instructions"),
  figure("irCount", "IR", "Instructions, after optimization"),
  figure("asmCount", "asm", "Instructions"),
  { key: "compileTime", title: "compile time, µs" },
  { key: "mode", value: ({ stats }) => (stats.skipped ? "skipped" : stats.mode) },
  figure("step"),
  { key: "why", help: "Why it was compiled" },
].filter(Boolean);

const PARTS = { list: "List", ...PANE_TITLES };
const hiddenParts = ({ hide }) => new Set(hide?.split(" "));

function toggle(part) {
  const hidden = hiddenParts(address());
  if (!hidden.delete(part)) hidden.add(part);
  go({ hide: [...hidden].join(" ") });
}

function titleOf(compilation, { at, spill }) {
  const { label, stats, why } = compilation;
  const { sites, evictions } = codeOf(compilation);
  const site =
    evictions[Number(spill)]?.site ??
    sites.find((each) => `${each.function}.${each.instruction}` === at);
  const kind = stats.skipped
    ? `not compiled: ${stats.skipped}`
    : [stats.mode, stats.step, `version ${stats.version}`, why].filter(Boolean).join(" · ");
  return [
    element("b", label),
    ` ${place(stats)} `,
    element("span.faint", site?.caller ? `▸ ${trail(site)}` : kind),
  ];
}

function makeView() {
  if (compilations.length === 0)
    return { node: element("p.empty", "No function was compiled."), update() {} };

  const sort = time ? "-time" : "-asmSize";
  const weightOf = ({ samples, stats }) => (time ? samples : stats.asmSize);
  const weightiest = compilations.reduce((a, b) => (weightOf(b) > weightOf(a) ? b : a));
  const list = new Table({
    name: "functions",
    columns: COLUMNS,
    rows: compilations,
    sort,
    classOf: ({ stats }) => (stats.skipped ? "skipped" : ""),
    opensAtOnce: true,
    open: ({ index }, how) => go({ ...NO_CHOICE, fn: index, pass: null }, how),
  });
  const panel = new FunctionPanel();
  const panes = new CodePanes();
  const title = withAttributes(element("span"), { id: "title" });
  const toggles = Object.entries(PARTS).map(([part, name]) =>
    button("toggle", () => toggle(part), name),
  );
  const top = element("div.top", element("section", list.node), panel.node);

  return {
    node: element("div.functions", top, element("div.title", title, toggles), panes.node),
    keys: { "[": () => panes.stepThroughPasses(-1), "]": () => panes.stepThroughPasses(1) },
    update(address) {
      const compilation = compilations[Number(address.fn)] ?? weightiest;
      const hidden = hiddenParts(address);
      top.hidden = hidden.has("list");
      Object.keys(PARTS).forEach((part, index) =>
        toggles[index].setAttribute("aria-pressed", !hidden.has(part)),
      );
      fill(title, titleOf(compilation, address));
      title.title = title.textContent;
      list.update(address, compilation);
      panel.update(compilation, address);
      panes.update(compilation, address, hidden);
    },
  };
}

export const functionsView = {
  name: "functions",
  title: "Functions",
  count: compilations.length,
  hint: "↑ ↓ function or line · [ ] pass · Tab next pane",
  make: makeView,
};
