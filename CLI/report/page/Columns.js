// The columns of the records that both a function and the whole report have.
import { report, sum } from "./Data.js";
import { element, withBar } from "./Dom.js";
import { adviceText, number, percent, remarkText } from "./Format.js";

export const REMARK_COUNT = {
  key: "count",
  help: "How often an exit or a slow path ran; otherwise, how many compilations said so",
};

/** `labelOf` may give a word to put before a remark. */
export const remarkColumn = (labelOf = () => "") => ({
  key: "remark",
  fields: ["kind", "message", "advice"],
  isProse: true,
  value: ({ kind, message, advice }) => `${kind}: ${message} ${advice}`,
  cell: (remark) => [
    labelOf(remark) && element("span.tag", labelOf(remark)),
    ...remarkText(remark),
    adviceText(remark.advice),
  ],
});

export const shareColumn = (key, title, value, help) => ({
  key,
  title,
  help,
  value,
  cell: (row) => withBar(element("div", percent(value(row))), value(row)),
});

/** For runs of passes, whose time is drawn against the longest. */
export function passColumns(passes) {
  const longest = Math.max(...passes.map(({ microseconds }) => microseconds));
  const change = (key, before, after) => ({
    key,
    fields: [before, after],
    help: "Before and after",
    value: (pass) => pass[after] - pass[before],
    cell: (pass) => [...new Set([pass[before], pass[after]])].map(number).join(" → "),
  });
  return [
    { key: "index", title: "#" },
    {
      key: "name",
      title: "pass",
      fields: ["name", "depth"],
      cell: ({ name, depth }) => "\u2003".repeat(depth) + name,
    },
    {
      key: "microseconds",
      title: "compile time, µs",
      cell: ({ microseconds }) =>
        withBar(element("div", microseconds.toFixed(1)), microseconds / longest),
    },
    change("instructions", "instructionsBefore", "instructionsAfter"),
    change("blocks", "blocksBefore", "blocksAfter"),
    { key: "irBytes", title: "IR bytes" },
    { key: "scratchBytes", title: "scratch bytes" },
  ];
}

/** The options of a table that sums some `bytecodeSummary`s, with a column for each loop depth. */
export function opcodeTable(summaries) {
  const depths = summaries.reduce((most, { length }) => Math.max(most, length), 0);
  const rows = report.opcodes.map((opcode, index) => {
    const counts = Array.from({ length: depths }, (_, depth) =>
      sum(summaries, (summary) => summary[depth]?.[index] ?? 0),
    );
    return { opcode, counts, total: sum(counts, (count) => count) };
  });
  const depthColumns = Array.from({ length: depths }, (_, depth) => ({
    key: `depth${depth}`,
    title: depth === 0 ? "outside loops" : `loop depth ${depth}`,
    value: ({ counts }) => counts[depth],
  }));
  return {
    columns: [{ key: "opcode" }, { key: "total" }, ...depthColumns],
    rows: rows.filter(({ total }) => total > 0),
    sort: "-total",
    empty: "Opcodes are counted with --bytecode-summary.",
  };
}

/** The options of a table of all the figures in a record, by their names in the JSON report. */
export function figureTable(record) {
  const figuresOf = (object, prefix) =>
    Object.entries(object).flatMap(([key, value]) => {
      if (value === null || Array.isArray(value)) return [];
      if (typeof value === "object") return figuresOf(value, `${prefix}${key}.`);
      return [{ field: prefix + key, value: typeof value === "number" ? number(value) : value }];
    });
  return { columns: [{ key: "field" }, { key: "value" }], rows: figuresOf(record, "") };
}
