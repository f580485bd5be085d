// Whole files, whether or not any of their functions was compiled.
import { NO_CHOICE, go } from "./Address.js";
import { shareColumn } from "./Columns.js";
import { compilations, files, groupBy, report, shareOf, sum, time } from "./Data.js";
import { button, element, whenChanged } from "./Dom.js";
import { breakable } from "./Format.js";
import { bestCompilationFor, isInSource, openPlace } from "./Links.js";
import { MARK, Pane } from "./Pane.js";
import { fileRows } from "./SourcePane.js";
import { Table } from "./Table.js";

const shownFiles = files.filter(isInSource);

function byFile(records) {
  const groups = groupBy(records, ({ source }) => source);
  return ({ source }) => groups.get(source) ?? [];
}

function makeView() {
  if (shownFiles.length === 0)
    return { node: element("p.empty", "No file is named."), update() {} };

  const rowsIn = byFile(compilations.map(({ stats }) => stats));
  const remarksIn = byFile(report.remarks);
  const countsIn = byFile(report.instrumentation);
  const timesIn = byFile(time?.lines ?? []);
  const samplesIn = (file) => sum(timesIn(file), ({ own }) => own);
  const busiest = shownFiles.reduce((a, b) => (samplesIn(b) > samplesIn(a) ? b : a));
  const list = new Table({
    name: "files",
    rows: shownFiles,
    columns: [
      { key: "source", title: "file", cell: ({ source }) => breakable(source) },
      time && shareColumn("time", "run time", (file) => shareOf(samplesIn(file))),
      { key: "compilations", title: "compiled", value: (file) => rowsIn(file).length },
      { key: "remarks", value: (file) => remarksIn(file).length },
      { key: "lines" },
    ].filter(Boolean),
    sort: time ? "-time" : "source",
    opensAtOnce: true,
    open: ({ source }, how) => go({ ...NO_CHOICE, file: source }, how),
  });

  const name = element("span.faint");
  const toCode = button("link", null, "Show this line's code");
  const pane = new Pane("text", "Source", name, toCode);
  const show = whenChanged((file) => {
    name.textContent = file.source;
    const records = [remarksIn, countsIn, timesIn].flatMap((recordsIn) => recordsIn(file));
    pane.show(
      fileRows(
        file,
        records.map(({ line }) => line),
      ),
    );
  });
  // Marking scrolls, which sorting or filtering the list must not.
  const mark = whenChanged((_file, line) =>
    pane.mark(({ choice }) => (choice?.line === line ? MARK.line : MARK.none)),
  );
  return {
    node: element("div.files", element("section", list.node), pane.node),
    update(address) {
      const file = shownFiles.find(({ source }) => source === address.file) ?? busiest;
      const at = { source: file.source, line: Number(address.line) };
      list.update(address, file);
      show(file);
      mark(file, at.line);
      toCode.hidden = !bestCompilationFor(at);
      toCode.onclick = () => openPlace(at);
    },
  };
}

export const filesView = {
  name: "files",
  title: "Files",
  count: shownFiles.length,
  hint: "↑ ↓ file or line · Tab next pane",
  make: makeView,
};
