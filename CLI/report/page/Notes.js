// What stands under a line of source: advice, remarks, exits, spills and counts.
import {
  byPlace,
  codeOf,
  groupBy,
  linesOf,
  listsOf,
  remarksOfTheRun,
  report,
  time,
} from "./Data.js";
import { element } from "./Dom.js";
import { adviceText, countOf, number, percent, remarkText } from "./Format.js";

const countsAt = byPlace(report.instrumentation);
const remarksAt = byPlace(report.remarks);
const adviceAt = byPlace(time?.advice ?? [], ({ remark }) => remark);

const note = (kind, ...children) => ({
  node: element(`div.note.${kind}`, ...children),
  isTall: true,
});
const tag = (text) => text && element("span.tag", text);

function remarkNote(remark, label) {
  const ran = remarksOfTheRun.has(remark) && `in the whole run: ${countOf(remark.count, "time")}`;
  return note("remark", tag(label || ran), remarkText(remark), adviceText(remark.advice));
}

/** Advice takes the place of the remark that it rests on. */
function remarkNotes(at, remarks, labelOf) {
  const advice = adviceAt(at);
  const isRepeated = ({ message }) => advice.some(({ remark }) => remark.message === message);
  return [
    ...advice.map(({ remark, gain }) =>
      note("gain", tag(`may save ${percent(gain)}`), remarkText(remark), adviceText(remark.advice)),
    ),
    ...remarks.filter((each) => !isRepeated(each)).map((each) => remarkNote(each, labelOf(each))),
  ];
}

const countNotes = (at) =>
  countsAt(at).map(({ kind, what, count }) =>
    note("count", element("b", `${kind}: `), `${what} × ${number(count)}`),
  );

/** For a file: all that any compilation said. */
export const notesInFile = (at) => [...remarkNotes(at, remarksAt(at), () => ""), ...countNotes(at)];

/** Says so if a remark of this compilation is on a function that it inlined. */
export function inlinedLabel({ bodies: [own] }, remark) {
  const isOwn =
    !own ||
    (remark.source === own.source && remark.function === own.name && linesOf(own).has(remark.line));
  return isOwn ? "" : `inlined ${remark.function}`;
}

/** Each spill, with its site. One that has none stands at the head of the function. */
export function spillsOf(compilation) {
  const [own] = compilation.bodies;
  const head = { source: compilation.stats.source, line: own?.line, function: 0, instruction: -1 };
  return listsOf(compilation).spills.map((spill, index) => {
    const eviction = codeOf(compilation).evictions[index];
    const site = eviction.site ?? { ...head, body: own };
    const name = spill.variable || `%${eviction.value}`;
    const choice = { file: site.source, line: site.line, spill: index };
    return { ...eviction, spill, index, site, name, choice };
  });
}

/** One note for each cause, so that even many spills leave their line in sight. */
const spillNotes = (spills) =>
  [...groupBy(spills, ({ spill }) => spill.cause)].flatMap(([cause, group]) => {
    const holder = element("div.note.spill", element("b", `spilled (${cause}):`));
    return group.map(({ spill, index, name, choice }) => {
      const node = element("code.spilt", name);
      node.title = spill.to === "slot" ? "Stored to a slot" : "Not stored: it can be restored";
      holder.append(" ", node);
      return { node, holder, isTall: true, choice, spill: index };
    });
  });

/** Gives a function from a line of a body to what this compilation has to say there. */
export function notesIn(compilation) {
  const ownRemarksAt = byPlace(listsOf(compilation).remarks);
  const exitsAt = byPlace(compilation.stats.exits);
  const spillsAt = byPlace(spillsOf(compilation), ({ site }) => site);
  return (at) => {
    const exits = exitsAt(at);
    const addsToExits = ({ message, advice }) =>
      exits.some(({ reason }) => advice !== "" || reason !== message);
    const ofTheRun = remarksAt(at).filter(
      (remark) => remarksOfTheRun.has(remark) && (remark.kind !== "exit" || addsToExits(remark)),
    );
    const labelOf = (remark) => !remarksOfTheRun.has(remark) && inlinedLabel(compilation, remark);
    return [
      ...remarkNotes(at, [...ownRemarksAt(at), ...ofTheRun], labelOf),
      ...exits.map(({ reason, count }) =>
        note("exit", element("b", `${countOf(count, "exit")} from this code: `), reason),
      ),
      ...spillNotes(spillsAt(at)),
      ...countNotes(at),
    ];
  };
}
