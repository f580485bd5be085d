// Where the page of `kalua explain` opens: what to change, and what cost the most.
import { legendEntry, painted } from "./Activities.js";
import { shareColumn } from "./Columns.js";
import { overview, shareOf, textOf, time } from "./Data.js";
import { element, section, withAttributes } from "./Dom.js";
import { adviceText, countOf, duration, percent, place, prose, remarkText } from "./Format.js";
import { isInSource, openPlace, placeLink } from "./Links.js";
import { colouredSource } from "./Syntax.js";
import { PLACE_COLUMN, Table } from "./Table.js";

/** With fewer, one sample would pass for a finding. */
const FEWEST_SAMPLES = 20;
const PLACES_AT_FIRST = 3;

function split() {
  const shares = Object.entries(time.shares);
  const parts = shares.map(([kind, share]) => {
    const part = painted(element("i"), kind);
    part.style.flexGrow = share;
    return part;
  });
  const entries = shares.map(([kind, share]) =>
    legendEntry(kind, " ", element("b", percent(share))),
  );
  const run = `${duration(time.seconds * 1e6)}, ${countOf(time.samples, "sample")}`;
  const remedy = overview.failures.length > 0 ? "" : "; give it more work";
  const warning =
    time.samples < FEWEST_SAMPLES && `The run was too short to rank by time${remedy}.`;
  const legend = element("div.legend", element("b", run), entries);
  const node = element(
    "div.split",
    legend,
    element("div.parts", parts),
    warning && element("p.warning", warning),
  );
  return withAttributes(node, { id: "split" });
}

function placeItem(at, target) {
  const quote = isInSource(at) && element("code.quote", colouredSource(textOf(at.source), at.line));
  const where = element("div", placeLink(target), at.function && ` in ${at.function}`, quote);
  return element("div.place", element("span.number", percent(at.share)), where);
}

/** A cost may be spread over thousands of lines, so the rest are made when they are asked for. */
function placeList(places, targetOf = (at) => at) {
  const itemsOf = (some) => some.map((at) => placeItem(at, targetOf(at)));
  const rest = places.slice(PLACES_AT_FIRST);
  const more = element("details", element("summary", countOf(rest.length, "more line")));
  more.addEventListener("toggle", () => more.append(...itemsOf(rest)), { once: true });
  return [...itemsOf(places.slice(0, PLACES_AT_FIRST)), rest.length > 0 && more];
}

const wordsOf = (at) =>
  [place(at), at.function, isInSource(at) ? textOf(at.source)[at.line - 1] : ""].join("\n");

/** Its `text()`, for the filter, has all the places, whether or not they were asked for. */
function card(share, caption, heading, places, targetOf) {
  const node = element(
    "article",
    element("div.figure", element("b", percent(share)), caption),
    element("div", heading, placeList(places, targetOf)),
  );
  const headings = heading.filter(Boolean).map(({ textContent }) => textContent);
  let text = null;
  return {
    node,
    text: () => (text ??= [...headings, ...places.map(wordsOf)].join("\n").toLowerCase()),
  };
}

function adviceCard({ remark, share, gain, places }) {
  // Its own line leads to the compilation that made the remark.
  const isOwn = (at) => at.source === remark.source && at.line === remark.line;
  const listed = places.some(isOwn) ? places : [{ ...remark, share: 0 }, ...places];
  return card(
    gain,
    `to gain, of ${percent(share)}`,
    [element("div", remarkText(remark)), adviceText(remark.advice)],
    listed,
    (at) => (isOwn(at) ? remark : at),
  );
}

const costCard = ({ what, why, share, places }) =>
  card(share, "", [element("div", element("b", what), why && ": ", prose(why))], places);

function unpaidCards() {
  if (time.unpaid.length === 0) return [];
  const total = (key) => time.unpaid.reduce((share, each) => share + each[key], 0);
  const what = `Compiling did not pay for ${countOf(time.unpaid.length, "function")}`;
  const text = `: their code ran for ${percent(total("native"))}`;
  const places = time.unpaid.map((each) => ({ ...each, share: each.compiling }));
  return [card(total("compiling"), "", [element("div", element("b", what), text)], places)];
}

function cardList(id, title, cards, empty) {
  const message = element("p.empty");
  const nodes = cards.map(({ node }) => node);
  const node = withAttributes(section(title, nodes, message), { id });
  const update = ({ filter = "" }) => {
    const words = filter.toLowerCase().split(" ").filter(Boolean);
    for (const each of cards) each.node.hidden = !words.every((word) => each.text().includes(word));
    message.textContent = cards.length === 0 ? empty : `Nothing matches “${filter}”.`;
    message.hidden = nodes.some(({ hidden }) => !hidden);
  };
  return { node, update };
}

function shareTable(name, rows, ownHelp, ...columns) {
  return new Table({
    name,
    rows,
    columns: [
      shareColumn("own", "own", ({ own }) => shareOf(own), ownHelp),
      shareColumn("total", "with callees", ({ total }) => shareOf(total)),
      ...columns,
    ],
    sort: "-own",
    empty: "No sample was taken.",
    open: (at) => isInSource(at) && openPlace({ function: at.name, ...at }),
  });
}

function makeView() {
  const advice = cardList(
    "advice",
    "What to change",
    time.advice.map(adviceCard),
    "No change is known that would pay.",
  );
  const costs = cardList(
    "costs",
    "What cost the most",
    [...time.costs.map(costCard), ...unpaidCards()],
    "Nothing stands out.",
  );
  const functions = shareTable(
    "function-times",
    time.functions,
    "The samples in which it was the innermost",
    { key: "name", title: "function" },
    PLACE_COLUMN,
  );
  const lines = shareTable(
    "line-times",
    time.lines,
    "With the library functions that it calls",
    PLACE_COLUMN,
    { key: "function" },
  );
  const cards = withAttributes(element("div.scroll.cards", advice.node, costs.node), {
    tabindex: 0,
  });
  return {
    node: element(
      "div.cost",
      split(),
      cards,
      section("Functions", functions.node),
      section("Lines", lines.node),
    ),
    update: (address) => [advice, costs, functions, lines].forEach((part) => part.update(address)),
  };
}

export const costView = { name: "cost", title: "Cost", make: makeView };
