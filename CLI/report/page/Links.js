// Leads from a place in the source to the code that says the most about it.
import { NO_CHOICE, address, go } from "./Address.js";
import { codeOf, compilations, lineTimesAt, linesOf, listsOf } from "./Data.js";
import { button } from "./Dom.js";
import { breakable, place } from "./Format.js";

const has = (body, { source, line }) =>
  body.source === source && body.line <= line && line <= body.lastLine && linesOf(body).has(line);

/** What speaks for a compilation, the weightiest first. */
function merits(compilation, at) {
  const isHere = (record) => record?.source === at.source && record.line === at.line;
  const madeRemark =
    at.kind === "exit"
      ? compilation.stats.exits.some(isHere)
      : listsOf(compilation).remarks.some((made) => isHere(made) && made.message === at.message);
  // A function's first line is also one of the function around it.
  const isNamed = compilation.bodies.some((body) => body.name === at.function && has(body, at));
  return [
    madeRemark,
    isNamed,
    new Map(lineTimesAt(at)[0]?.byRow).get(compilation.index) ?? 0,
    has(compilation.bodies[0], at),
    codeOf(compilation).sites.some(isHere),
    compilation.index,
  ];
}

export function bestCompilationFor(at) {
  const ranked = compilations
    .filter((compilation) => compilation.bodies.some((body) => has(body, at)))
    .map((compilation) => ({ compilation, merits: merits(compilation, at) }))
    .sort((a, b) => a.merits.reduce((order, merit, rank) => order || b.merits[rank] - merit, 0));
  return ranked[0]?.compilation;
}

/** `at` is anything with a source and a line. One that no compilation has opens in its file. */
export function openPlace(at, compilation = bestCompilationFor(at)) {
  const view = compilation ? "functions" : "files";
  go({
    ...NO_CHOICE,
    view,
    filter: view === address().view ? address().filter : null,
    fn: compilation?.index,
    pass: null,
    file: at.source,
    line: at.line > 0 ? at.line : null,
  });
}

export const isInSource = ({ source }) => source !== "" && source !== "[C]";

export const placeLink = (at) =>
  isInSource(at) ? button("link", () => openPlace(at), breakable(place(at))) : at.source;
