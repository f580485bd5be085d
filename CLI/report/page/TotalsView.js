// What is summed over all compilations.
import { figureTable, opcodeTable, passColumns, shareColumn } from "./Columns.js";
import { compilations, listsOf, overview, report, sum, wholeReport } from "./Data.js";
import { button, element, section } from "./Dom.js";
import { duration, signed } from "./Format.js";
import { Table, tablesView, withOtherFields } from "./Table.js";

function makePassesView() {
  const change = (key) => ({
    key,
    help: "By how much its runs changed the IR",
    cell: (pass) => signed(pass[key]),
  });
  const totals = new Table({
    name: "passes",
    rows: overview.passTotals,
    columns: [
      {
        key: "name",
        title: "pass",
        cell: ({ name, isNested }) => [name, isNested && element("span.faint", " within passes")],
      },
      shareColumn("share", "share", ({ share }) => share, "Of the compile time"),
      {
        key: "microseconds",
        title: "compile time, µs",
        cell: (pass) => pass.microseconds.toFixed(1),
      },
      { key: "runs" },
      change("instructions"),
      change("blocks"),
      { key: "irBytes", title: "IR bytes" },
      { key: "scratchBytes", title: "scratch bytes" },
    ],
  });
  const columns = withOtherFields(passColumns(report.passes), report.passes);
  const runs = new Table({ name: "pass-runs", rows: report.passes, columns });
  const total = duration(sum(overview.passTotals, ({ microseconds }) => microseconds));
  const explanation = "Each place in the pipeline apart, summed over the functions that ran it";
  return {
    node: element(
      "div.scroll.stack",
      section(
        [
          `Compile time of all functions, by pass: ${total}`,
          element("span.faint", "emit includes listing the assembly for this page"),
        ],
        totals.node,
      ),
      element("details", element("summary", explanation), runs.node),
    ),
    update: (address) => [totals, runs].forEach((table) => table.update(address)),
  };
}

export const passesView = { name: "passes", title: "Compile time", make: makePassesView };

function saveJson() {
  const link = element("a");
  link.href = URL.createObjectURL(new Blob([JSON.stringify(wholeReport(), null, 2), "\n"]));
  link.download = "report.json";
  link.click();
}

function makeTotalsView() {
  const { lowerStats, counters, counterDescriptions, ...rest } = report;
  const totals = new Table({ name: "totals", ...figureTable({ ...rest, ...lowerStats }) });
  const counts = new Table({
    name: "counters",
    rows: Object.entries(counters).map(([counter, count]) => ({ counter, count })),
    columns: [
      { key: "counter" },
      { key: "count" },
      { key: "meaning", isProse: true, value: ({ counter }) => counterDescriptions[counter] },
    ],
  });
  const parts = [
    [["Totals", button("link", saveJson, "Save the JSON report")], totals],
    ["Counters", counts],
  ];
  const summaries = compilations.map((each) => listsOf(each).bytecodeSummary);
  if (summaries.some(({ length }) => length > 0))
    parts.push([
      "Opcodes of all compilations",
      new Table({ name: "opcodes", ...opcodeTable(summaries) }),
    ]);
  return tablesView("totals", parts);
}

export const totalsView = { name: "totals", title: "Totals", make: makeTotalsView };
