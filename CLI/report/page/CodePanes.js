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

/** With the `change` that a pass made to it, if any. */
function listingRow({ row, change, was }) {
  const { kind, id, site, text } = row;
  const make = () => {
    const node = codeNode(`div.row.${KINDS[kind]}`, text, site?.line);
    if (site?.caller) {
      node.classList.add("inlined");
      node.title = trail(site);
    }
    if (change) withAttributes(node, { "data-change": change, "data-sign": SIGNS[change] });
    if (was) node.title = `It was: ${was}`;
    return node;
  };
  const choice = site && choiceOf(site);
  return { kind, id, site, make, choice, key: keyOf(row), colour: () => colouredListing(text) };
}

const listingRows = (rows) => rows.map((row) => listingRow({ row }));

const changesAt = (stages, index) =>
  difference(stages[Math.max(index - 1, 0)].rows, stages[index].rows);

function bytecodeRows(compilation) {
  return compilation.bodies.flatMap((body, index) => [
    { ...headingRow(compilation, body), at: instructionOf({ function: index, instruction: -1 }) },
    ...bytecodeOf(body).map(({ line, text }, instruction) => {
      const site = { source: body.source, line, function: index, instruction };
      const number = `@${instruction}`.padEnd(5);
      return {
        make: () => codeNode(index > 0 ? "div.row.inlined" : "div.row", `${number} ${text}`, line),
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
  #hasCounted = false;
  #last = {};
  node = element("div.compilation", this.#plot.node, this.#grid);

  constructor() {
    this.#stage.onchange = () => go({ pass: this.#stage.value }, { replaces: true });
    this.#stage.onfocus = this.#stage.onpointerdown = () =>
      this.#countChanges(this.#last.compilation);
  }

  stepThroughPasses(by) {
    const option = this.#stage.options[this.#stage.selectedIndex + by];
    if (option) go({ pass: option.value }, { replaces: true });
  }

  update(compilation, address, hidden) {
    for (const [name, { node }] of Object.entries(this.#panes)) node.hidden = hidden.has(name);
    this.#grid.dataset.count = this.#grid.querySelectorAll(".pane:not([hidden])").length;
    this.#show(compilation);
    const pass = Object.keys(codeOf(compilation).stages).includes(address.pass) ? address.pass : "";
    this.#stage.value = pass;
    if (pass !== "") this.#countChanges(compilation);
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
    this.#panes.assembly.show(orWhyNot(listingRows(code.assembly)));
    this.#plot.show(code);

    this.#hasCounted = false;
    fill(this.#stage, [
      ...code.stages.map(({ pass }, index) => new Option(`after ${pass}`, index)),
      new Option("final", ""),
    ]);
  });

  /** This takes a while in a large function, so it waits until the passes are looked at. */
  #countChanges(compilation) {
    if (this.#hasCounted) return;
    this.#hasCounted = true;
    const { stages } = codeOf(compilation);
    for (let index = 1; index < stages.length; ++index)
      this.#stage.options[index].text =
        `after ${stages[index].pass}: ${summarize(changesAt(stages, index))}`;
  }

  #showIr = whenChanged((compilation, pass) => {
    const { stages } = codeOf(compilation);
    const rows =
      pass === ""
        ? listingRows(stages.at(-1)?.rows ?? [])
        : changesAt(stages, pass).map(listingRow);
    if (compilation === this.#last.compilation) this.#panes.ir.showInPlace(rows);
    else this.#panes.ir.show(rows);
  });
}
