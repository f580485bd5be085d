// Reads what PageData.cpp wrote. Only the overview and the profile are parsed at the start.
import { byId } from "./Dom.js";
import { place } from "./Format.js";
import { unpack } from "./Packing.js";

const entries = new Map(
  byId("data")
    .textContent.split("\n")
    .map((line) => [line.slice(0, line.indexOf(" ")), line]),
);

function once(make) {
  const made = new Map();
  return (key) => {
    if (!made.has(key)) made.set(key, make(key));
    return made.get(key);
  };
}

const read = once((name) =>
  unpack(JSON.parse(entries.get(name).slice(name.length)), () => read("wordings")),
);

export function groupBy(items, keyOf) {
  const groups = new Map();
  for (const item of items) {
    const key = keyOf(item);
    if (!groups.has(key)) groups.set(key, []);
    groups.get(key).push(item);
  }
  return groups;
}

export const sum = (items, valueOf) => items.reduce((total, item) => total + valueOf(item), 0);

/** Gives a function from a place to the items that are there. */
export function byPlace(items, placeOf = (item) => item) {
  const groups = groupBy(items, (item) => place(placeOf(item)));
  return (at) => groups.get(place(at)) ?? [];
}

export const overview = read("overview");
/** The JSON report, but that the long lists of its functions are null. */
export const report = overview.report;
/** Null unless the page comes from `kalua explain`. */
export const time = entries.has("time") ? read("time") : null;
export const shareOf = (samples) => samples / Math.max(time.samples, 1);

/** The files that anything names. */
export const files = overview.files.map((file, index) => ({ ...file, index }));
export const fileNamed = once((source) => files.find((file) => file.source === source));
export const textOf = (source) => read(`file${fileNamed(source).index}`);

/** A body is a function of the program, however often it was compiled or inlined. */
const bodies = overview.bodies.map((body, index) => ({ ...body, index }));
export const bytecodeOf = (body) => read(`body${body.index}`);
export const linesOf = once(
  (body) => new Set([body.line, ...bytecodeOf(body).map(({ line }) => line)]),
);

const samplesByRow = new Map(time?.byRow);

/** `stats` is the row of the JSON report. Its own body comes first, and then those inlined. */
export const compilations = report.lowerStats.functions.map((stats, index) => ({
  ...overview.derived[index],
  index,
  stats,
  bodies: overview.derived[index].bodies.map((body) => bodies[body]),
  samples: samplesByRow.get(index) ?? 0,
}));

export const listsOf = (compilation) => read(`lists${compilation.index}`);

/** The values of `CodeMap::Row::Kind`. */
export const KINDS = ["other", "label", "state", "instruction", "spill", "reload", "restore"];

/** Its `CodeMap`, with sites in place of their indices, and the rows of each stage. */
export const codeOf = once((compilation) => {
  const code = read(`code${compilation.index}`);
  for (const site of code.sites) {
    site.body = compilation.bodies[site.function];
    site.source = site.body?.source ?? compilation.stats.source;
    site.caller = code.sites[site.caller];
  }
  for (const record of [...code.ir, ...code.assembly, ...code.evictions])
    record.site = code.sites[record.site];
  code.pressure.forEach((point, index) => (point.site = code.sites[code.pressureSites[index]]));
  let before = [];
  for (const stage of code.stages) {
    const rows = before.concat(code.ir);
    stage.rows = stage.starts.flatMap((start, run) =>
      rows.slice(start, start + stage.lengths[run]),
    );
    before = stage.rows;
  }
  return code;
});

/** Those that no compilation made, such as of an exit. */
export const remarksOfTheRun = new Set(
  report.remarks.filter((_, index) => overview.isOfTheRun[index]),
);

export const lineTimesAt = byPlace(time?.lines ?? []);

export function wholeReport() {
  const functions = compilations.map((each) => ({ ...each.stats, ...listsOf(each) }));
  return { ...report, lowerStats: { ...report.lowerStats, functions } };
}
