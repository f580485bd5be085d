// The remarks, exits and counts of the whole program, each of which leads to its line.
import { REMARK_COUNT, remarkColumn } from "./Columns.js";
import { compilations, report } from "./Data.js";
import { place } from "./Format.js";
import { openPlace } from "./Links.js";
import { PLACE_COLUMN, Table, withOtherFields } from "./Table.js";

function recordView(name, title, options) {
  const make = () => {
    const columns = withOtherFields(options.columns, options.rows);
    return new Table({ name, sort: "-count", open: (row) => openPlace(row), ...options, columns });
  };
  return { name, title, count: options.rows.length, hint: "↑ ↓ row · Enter its line", make };
}

export const remarksView = recordView("remarks", "Remarks", {
  rows: report.remarks,
  columns: [PLACE_COLUMN, { key: "function" }, remarkColumn(), REMARK_COUNT],
  empty: "The JIT had nothing to remark on.",
});

const exits = compilations.flatMap((from) => from.stats.exits.map((exit) => ({ ...exit, from })));

export const exitsView = recordView("exits", "Exits", {
  rows: exits,
  columns: [
    PLACE_COLUMN,
    {
      key: "from",
      title: "from the code of",
      value: ({ from }) => `${from.label}, version ${from.stats.version}`,
    },
    { key: "reason", isProse: true },
  ],
  open: (exit) => openPlace(exit, exit.from),
  empty: "Native code was never left for the interpreter.",
});

export const countsView = recordView("counts", "Counts", {
  rows: report.instrumentation,
  columns: [
    { key: "count" },
    { key: "kind" },
    { key: "what" },
    {
      key: "at",
      fields: ["source", "line", "column"],
      isProse: true,
      value: (count) => `${place(count)}:${count.column}`,
    },
  ],
  empty: "Calls and allocations are counted with --instrument.",
});
