// Beside the list of functions: all the records of the chosen compilation, a table at a time.
import { NO_CHOICE, go } from "./Address.js";
import { REMARK_COUNT, figureTable, opcodeTable, passColumns, remarkColumn } from "./Columns.js";
import { listsOf } from "./Data.js";
import { button, element, fill, whenChanged } from "./Dom.js";
import { place } from "./Format.js";
import { inlinedLabel, spillsOf } from "./Notes.js";
import { callsOf } from "./SourcePane.js";
import { PLACE_COLUMN, Table, withOtherFields } from "./Table.js";

/** The options of a table whose rows each stand for a line. */
const choosingLines = (placeOf = (row) => row) => ({
  open: (row, how) => go({ ...NO_CHOICE, file: placeOf(row).source, line: placeOf(row).line }, how),
  isChosen: (row, { file, line }) =>
    placeOf(row).source === file && placeOf(row).line === Number(line),
});

/** Within its own file, a line needs no more than its number. */
const shortPlace = ({ stats }, at) =>
  at.source === stats.source && at.line > 0 ? `line ${at.line}` : place(at);
const lineColumn = (compilation) => ({
  ...PLACE_COLUMN,
  cell: (at) => shortPlace(compilation, at),
});

function remarks(compilation) {
  const rows = listsOf(compilation).remarks;
  const text = remarkColumn((remark) => inlinedLabel(compilation, remark));
  text.fields = [...text.fields, "function"];
  const columns = withOtherFields([lineColumn(compilation), text, REMARK_COUNT], rows);
  return { rows, columns, ...choosingLines(), empty: "This compilation made no remark." };
}

function exits(compilation) {
  const rows = compilation.stats.exits;
  const columns = withOtherFields(
    [lineColumn(compilation), { key: "reason", isProse: true }],
    rows,
  );
  return { rows, columns, sort: "-count", ...choosingLines(), empty: "This code was never left." };
}

function spills(compilation) {
  const rows = spillsOf(compilation);
  const known = [
    { key: "variable", cell: ({ name }) => name },
    {
      key: "site",
      title: "at",
      value: ({ site }) => place(site),
      cell: ({ site }) => shortPlace(compilation, site),
    },
    { key: "in", value: ({ site }) => (site.caller ? `inlined ${site.body.name}` : "") },
    { key: "to" },
    { key: "cause" },
    { key: "loopDepth", title: "loop depth" },
    {
      key: "line",
      help: "As in the JSON report: for code from another file, the line of its call",
    },
  ];
  const columns = withOtherFields(known, listsOf(compilation).spills).map((column) => ({
    value: ({ spill }) => spill[column.key],
    ...column,
  }));
  const open = ({ choice }, how) => go({ ...NO_CHOICE, ...choice }, how);
  const isChosen = ({ index }, { spill }) => index === Number(spill);
  return { rows, columns, open, isChosen, empty: "No value lost its register." };
}

function inlined(compilation) {
  const rows = [...callsOf(compilation)].flatMap(([body, calls]) =>
    calls.map((call) => ({ body, call })),
  );
  const columns = [
    { key: "function", value: ({ body }) => body.name },
    { key: "into", value: ({ call }) => call.body.name },
    {
      key: "at",
      value: ({ call }) => place(call),
      cell: ({ call }) => shortPlace(compilation, call),
    },
    { key: "from", title: "defined at", value: ({ body }) => place(body) },
  ];
  return { rows, columns, ...choosingLines(({ call }) => call), empty: "No call was inlined." };
}

function passes(compilation) {
  const rows = listsOf(compilation).passes;
  return { rows, columns: withOtherFields(passColumns(rows), rows) };
}

const TABS = {
  remarks: { title: "Remarks", isCounted: true, tableOf: remarks },
  exits: { title: "Exits", isCounted: true, tableOf: exits },
  spills: { title: "Spills", isCounted: true, tableOf: spills },
  // Its rows are lines, whose number would seem to contradict the list's number of calls.
  inlined: { title: "Inlined", tableOf: inlined },
  passes: { title: "Passes", tableOf: passes },
  opcodes: { title: "Opcodes", tableOf: (each) => opcodeTable([listsOf(each).bytecodeSummary]) },
  figures: { title: "Figures", tableOf: ({ stats }) => figureTable(stats) },
};

/** Until the reader picks a tab, the first of these that has rows. */
const TELLING_TABS = ["opcodes", "exits", "remarks", "spills", "figures"];

export class FunctionPanel {
  #buttons = Object.keys(TABS).map((tab) => button("tab", () => go({ tab })));
  #holder = element("div.holder");
  #tables = {};
  #table = null;
  node = element("section.panel", element("h2.tabs", this.#buttons), this.#holder);

  update(compilation, address) {
    this.#read(compilation);
    const tab = Object.hasOwn(TABS, address.tab)
      ? address.tab
      : TELLING_TABS.find((name) => this.#tables[name].rows.length > 0);
    this.#show(compilation, tab);
    this.#table.update(address);
    const { isChosen } = this.#tables[tab];
    if (isChosen) this.#table.markWhere((row) => isChosen(row, address));
  }

  #read = whenChanged((compilation) => {
    Object.entries(TABS).forEach(([name, { title, isCounted, tableOf }], index) => {
      this.#tables[name] = tableOf(compilation);
      const count = isCounted && this.#tables[name].rows.length;
      fill(this.#buttons[index], count ? [title, element("small", count)] : [title]);
    });
  });

  #show = whenChanged((compilation, tab) => {
    Object.keys(TABS).forEach((name, index) =>
      this.#buttons[index].setAttribute("aria-pressed", name === tab),
    );
    const options = { name: `own-${tab}`, isFiltered: false, opensAtOnce: true };
    this.#table = new Table({ ...this.#tables[tab], ...options });
    fill(this.#holder, [this.#table.node]);
  });
}
