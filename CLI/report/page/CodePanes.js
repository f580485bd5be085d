// One compilation as source, bytecode, IR and assembly, with the same choice marked in each.
import { go } from "./Address.js";
import { KINDS, bytecodeOf, codeOf } from "./Data.js";
import { element, fill, whenChanged, withAttributes } from "./Dom.js";
import { place } from "./Format.js";
import { spillsOf } from "./Notes.js";
import { MARK, Pane, codeNode, messageRow } from "./Pane.js";
import { SIGNS, difference, keyOf, summarize } from "./PassDiff.js";
import { PressurePlot } from "./PressurePlot.js";
import { headingRow, sourceRows } from "./SourcePane.js";
import { colouredListing } from "./Syntax.js";

const instructionOf = (site) => `${site.function}.${site.instruction}`;
const choiceOf = (site) => ({ file: site.source, line: site.line, at: instructionOf(site) });

/** The site, and the calls that were inlined to reach it. */
export function trail(site) {
  const step = `${site.body?.name ?? ""} ${place(site)}`;
  return site.caller ? `${step}, inlined into ${trail(site.caller)}` : step;
}

function listingRow(row) {
  const { site, text } = row;
  const node = codeNode(`div.row.${KINDS[row.kind]}`, text, site?.line);
  if (site?.caller) {
    node.classList.add("inlined");
    node.title = trail(site);
  }
  const choice = site && choiceOf(site);
  return { ...row, node, choice, key: keyOf(row), colour: () => colouredListing(text) };
}

function changedRow({ row, change, was }) {
  const made = listingRow(row);
  if (change) withAttributes(made.node, { "data-change": change, "data-sign": SIGNS[change] });
  if (was) made.node.title = `It was: ${was}`;
  return made;
}

function bytecodeRows(compilation) {
  return compilation.bodies.flatMap((body, index) => [
    { ...headingRow(compilation, body), at: instructionOf({ function: index, instruction: -1 }) },
    ...bytecodeOf(body).map(({ line, text }, instruction) => {
      const site = { source: body.source, line, function: index, instruction };
      const number = `@${instruction}`.padEnd(5);
      return {
        node: codeNode(index > 0 ? "div.row.inlined" : "div.row", `${number} ${text}`, line),
        choice: choiceOf(site),
        at: instructionOf(site),
        colour: () => [element("span.comment", number), " ", ...colouredListing(text)],
      };
    }),
  ]);
}

/** For each pane, how closely a row answers to the address. */
function marksFor(address, spill) {
  const line = Number(address.line);
  const at = spill ? instructionOf(spill.site) : address.at;
  const isOnLine = (site) => site?.source === address.file && site?.line === line;
  const isCalledOnLine = (site) => site && (isOnLine(site) || isCalledOnLine(site.caller));
  const ofLine = ({ choice }) =>
    choice && isOnLine({ source: choice.file, line: choice.line }) ? MARK.line : MARK.none;
  const ofSite = ({ site }) => {
    if (site && instructionOf(site) === at && site.instruction >= 0) return MARK.instruction;
    if (isOnLine(site)) return MARK.line;
    return isCalledOnLine(site) ? MARK.inlined : MARK.none;
  };
  // A value is often stored where it is made, which is far from where it loses its register.
  const ofSpill = ({ kind, id }) => {
    if (KINDS[kind] === "instruction" && id === spill.instruction) return MARK.spill;
    if (id !== spill.value || kind < KINDS.indexOf("instruction")) return MARK.none;
    return KINDS[kind] === "spill" ? MARK.store : MARK.value;
  };
  const ofListing = (row) => (spill && ofSpill(row)) || ofSite(row);
  return {
    source(row) {
      if (row.spill === undefined) return ofLine(row);
      return row.spill === spill?.index ? MARK.spill : MARK.none;
    },
    bytecode(row) {
      if (row.at !== at) return ofLine(row);
      return spill ? MARK.spill : MARK.instruction;
    },
    ir: ofListing,
    assembly: ofListing,
    plot: isCalledOnLine,
  };
}

export const PANE_TITLES = {
  source: "Source",
  bytecode: "Bytecode",
  ir: "IR",
  assembly: "Assembly",
};

export class CodePanes {
  #stage = withAttributes(element("select"), {
    id: "stage",
    "aria-label": "The pass after which to show the IR",
    title: "Against the pass before: + added, − removed, ~ changed, ↕ moved",
  });
  #panes = Object.fromEntries(
    Object.entries(PANE_TITLES).map(([name, title]) => [
      name,
      new Pane(name, title, name === "ir" && this.#stage),
    ]),
  );
  #plot = new PressurePlot(choiceOf);
  #grid = element(
    "div.panes",
    Object.values(this.#panes).map(({ node }) => node),
  );
  #changes = [];
  #last = {};
  node = element("div.compilation", this.#plot.node, this.#grid);

  constructor() {
    this.#stage.onchange = () => go({ pass: this.#stage.value }, { replaces: true });
  }

  stepThroughPasses(by) {
    const option = this.#stage.options[this.#stage.selectedIndex + by];
    if (option) go({ pass: option.value }, { replaces: true });
  }

  update(compilation, address, hidden) {
    for (const [name, { node }] of Object.entries(this.#panes)) node.hidden = hidden.has(name);
    this.#grid.dataset.count = this.#grid.querySelectorAll(".pane:not([hidden])").length;
    this.#show(compilation);
    const pass = Object.keys(this.#changes).includes(address.pass) ? address.pass : "";
    this.#stage.value = pass;
    this.#showIr(compilation, pass);

    // Panes stay where the reader has scrolled them, until there is something new to show.
    const choice = JSON.stringify([
      compilation.index,
      address.file,
      address.line,
      address.at,
      address.spill,
      address.hide,
    ]);
    const scrolls = choice !== this.#last.choice;
    const marks = marksFor(address, spillsOf(compilation)[Number(address.spill)]);
    for (const [name, pane] of Object.entries(this.#panes)) pane.mark(marks[name], { scrolls });
    this.#plot.mark(marks.plot);
    this.#last = { compilation, choice };
  }

  #show = whenChanged((compilation) => {
    const code = codeOf(compilation);
    const { skipped } = compilation.stats;
    const orWhyNot = (rows) =>
      rows.length > 0 ? rows : [messageRow(skipped ? `Not compiled: ${skipped}` : "None.")];
    this.#panes.source.show(orWhyNot(sourceRows(compilation)));
    this.#panes.bytecode.show(orWhyNot(bytecodeRows(compilation)));
    this.#panes.assembly.show(orWhyNot(code.assembly.map(listingRow)));
    this.#plot.show(code);

    this.#changes = code.stages.map(({ rows }, index) =>
      difference(code.stages[Math.max(index - 1, 0)].rows, rows),
    );
    const titleOf = ({ pass }, index) =>
      index === 0 ? `after ${pass}` : `after ${pass}: ${summarize(this.#changes[index])}`;
    fill(this.#stage, [
      ...code.stages.map((stage, index) => new Option(titleOf(stage, index), index)),
      new Option("final", ""),
    ]);
  });

  #showIr = whenChanged((compilation, pass) => {
    const final = codeOf(compilation).stages.at(-1)?.rows ?? [];
    const rows = pass === "" ? final.map(listingRow) : this.#changes[pass].map(changedRow);
    if (compilation === this.#last.compilation) this.#panes.ir.showInPlace(rows);
    else this.#panes.ir.show(rows);
  });
}
