// The rows of source: of a whole file, or of a function and those that were inlined into it.
import { codeOf, lineTimesAt, linesOf, shareOf, textOf, time } from "./Data.js";
import { element } from "./Dom.js";
import { countOf, percent, place } from "./Format.js";
import { notesIn, notesInFile } from "./Notes.js";
import { codeNode, messageRow } from "./Pane.js";
import { colouredSource } from "./Syntax.js";

/** More lines than this without code are a function within, or a long comment. */
const LONGEST_GAP = 12;

function lineNode(source, line, indent) {
  const node = codeNode(
    time ? "div.row.timed" : "div.row",
    textOf(source)[line - 1]?.slice(indent),
    line,
  );
  const [samples] = lineTimesAt({ source, line });
  if (samples) {
    const [own, total] = [samples.own, samples.total].map(shareOf);
    node.dataset.time = percent(own).padStart(6) + percent(total).padStart(7);
    node.title = `${percent(own)} of the time is this line's own, and ${percent(total)} with its callees`;
    node.style.setProperty("--heat", Math.sqrt(own));
  }
  return node;
}

/** Each line, followed by its notes, which are chosen with it. */
function rowsOfLines(source, lines, notesAt) {
  const texts = textOf(source);
  // What all the lines are indented by would only waste the pane's width.
  const indents = lines
    .map((line) => texts[line - 1]?.search(/[^ \t]/))
    .filter((each) => each >= 0);
  const indent = indents.reduce((least, each) => Math.min(least, each), Infinity);
  return lines.flatMap((line, index) => {
    const skipped = index > 0 ? line - lines[index - 1] - 1 : 0;
    const gap =
      skipped > 0 ? [{ node: element("div.row.gap", `⋮ ${countOf(skipped, "line")}`) }] : [];
    const row = {
      choice: { file: source, line },
      make: () => lineNode(source, line, indent),
      colour: () => colouredSource(texts, line, indent),
    };
    const notes = notesAt({ source, line });
    for (const note of notes) note.node.onclick = note.choice ? null : () => row.node?.click();
    return [...gap, row, ...notes];
  });
}

const range = (first, last) =>
  Array.from({ length: last - first + 1 }, (_, index) => first + index);
const withoutText = (source) =>
  textOf(source).length === 0 ? [messageRow(`The text of ${source} is not known.`)] : [];

/** `named` are the lines that records name, which stand in for a text that is not known. */
export function fileRows({ source, lines }, named) {
  const shown = lines > 0 ? range(1, lines) : [...new Set(named)].filter((line) => line > 0);
  return [
    ...withoutText(source),
    ...rowsOfLines(
      source,
      shown.sort((a, b) => a - b),
      notesInFile,
    ),
  ];
}

/** The lines at which each body is called, for those that were inlined. */
export function callsOf(compilation) {
  const calls = new Map(compilation.bodies.map((body) => [body, new Map()]));
  for (const { body, caller } of codeOf(compilation).sites)
    if (caller) calls.get(body).set(place(caller), caller);
  return new Map([...calls].map(([body, sites]) => [body, [...sites.values()]]));
}

export function headingRow(compilation, body) {
  const isInlined = body !== compilation.bodies[0];
  const tag = isInlined && element("span.tag", "inlined");
  return { node: element("div.row.heading", tag, element("b", body.name), ` ${place(body)}`) };
}

export function sourceRows(compilation) {
  const notesAt = notesIn(compilation);
  // Two functions may share a line, whose notes are then under the first.
  const noted = new Set();
  return compilation.bodies.flatMap((body) => {
    const own = linesOf(body);
    // A function within this one that was also inlined has its lines under its own heading.
    const isOfAnother = (line) =>
      !own.has(line) &&
      compilation.bodies.some(
        (other) =>
          other.source === body.source &&
          body.line <= other.line &&
          other !== body &&
          other.line <= line &&
          line <= other.lastLine,
      );
    const lines = [...own]
      .filter((line) => line > 0)
      .sort((a, b) => a - b)
      .flatMap((line, index, all) =>
        all[index + 1] - line <= LONGEST_GAP ? range(line, all[index + 1] - 1) : [line],
      )
      .filter((line) => !isOfAnother(line));
    const newNotesAt = (at) => {
      if (!own.has(at.line) || noted.has(place(at))) return [];
      noted.add(place(at));
      return notesAt(at);
    };
    return [
      headingRow(compilation, body),
      ...withoutText(body.source),
      ...rowsOfLines(body.source, lines, newNotesAt),
    ];
  });
}
