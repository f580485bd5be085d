// Text from the report reaches the page only as text nodes, never as markup.
"use strict";

const ROW_HEIGHT = 22;
const MOST_ITEMS = 500;
const PART_ROWS = 100;
const PANES = ["source", "bytecode", "ir", "assembly"];
const COLUMNS = [
  ["name", "function"], ["place", "at"], ["mode", "mode"], ["version", "version"],
  ["step", "step"], ["why", "why"],
  ["bytecode", "bytecode"], ["ir", "IR"], ["asm", "asm"], ["bytes", "bytes"], ["spills", "spills"],
  ["inlined", "inlined"], ["exits", "exits"], ["remarks", "remarks"], ["time", "\u00b5s"],
];

const byId = (id) => document.getElementById(id);
const data = new Map(byId("data").textContent.split("\n").map((line) => [line.split(" ", 1)[0], line]));
const dataOf = (id) => JSON.parse(data.get(id).slice(id.length));

function element(tag, className, ...children) {
  const made = document.createElement(tag);
  made.className = className;
  made.append(...children);
  return made;
}

function fill(id, children) {
  const fragment = document.createDocumentFragment();
  for (const child of children) fragment.append(child);
  byId(id).replaceChildren(fragment);
}

function groupBy(items, keyOf) {
  const groups = new Map();
  for (const item of items) {
    const key = keyOf(item);
    if (!groups.has(key)) groups.set(key, []);
    groups.get(key).push(item);
  }
  return groups;
}

const placeOf = (item) => `${item.source}:${item.line}`;
const overview = dataOf("overview");
const functions = overview.functions.map((row, index) => ({
  ...row, index, place: placeOf(row), time: Math.round(row.time),
}));
const remarksAt = groupBy(overview.remarks, placeOf);
const countsAt = groupBy(overview.counts, placeOf);
const view = { key: "bytes", descending: true, shown: [], row: null, details: null, line: 0 };

// The table of functions. Only the rows in sight exist.

function sortFunctions() {
  const words = byId("filter").value.toLowerCase();
  const { key, descending } = view;
  const order = key === "place"
    ? (a, b) => a.source.localeCompare(b.source) || a.line - b.line
    : (a, b) => (a[key] > b[key]) - (a[key] < b[key]);
  view.shown = functions
    .filter((row) => `${row.name} ${row.place}`.toLowerCase().includes(words))
    .sort((a, b) => (descending ? order(b, a) : order(a, b)));
  fill("columns", COLUMNS.map(([column, title]) => {
    const button = element("button", "", title);
    if (column === key) button.setAttribute("aria-sort", descending ? "descending" : "ascending");
    button.onclick = () => {
      view.descending = column === key ? !descending : typeof functions[0]?.[column] === "number";
      view.key = column;
      sortFunctions();
    };
    return button;
  }));
  byId("functions").scrollTop = 0;
  drawFunctions();
}

function drawFunctions() {
  const { scrollTop, clientHeight } = byId("functions");
  const first = Math.floor(scrollTop / ROW_HEIGHT);
  const rows = view.shown.slice(first, first + Math.ceil(clientHeight / ROW_HEIGHT) + 1);
  byId("rows").style.height = `${view.shown.length * ROW_HEIGHT}px`;
  byId("rows").style.paddingTop = `${first * ROW_HEIGHT}px`;
  fill("rows", rows.map((row) => {
    const cells = COLUMNS.map(([key]) =>
      element("span", "", key === "mode" && row.skipped ? "skipped" : row[key]));
    const line = element("div", "row", ...cells);
    line.classList.toggle("chosen", row === view.row);
    line.classList.toggle("skipped", row.skipped !== "");
    line.title = `${row.name} at ${row.place}`;
    line.onclick = () => showFunction(row);
    return line;
  }));
}

function stepThroughFunctions(event) {
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  const place = view.shown.indexOf(view.row) + step;
  if (!view.shown[place]) return;
  event.preventDefault();
  const list = byId("functions");
  const top = place * ROW_HEIGHT;
  list.scrollTop = Math.max(Math.min(list.scrollTop, top), top + ROW_HEIGHT - list.clientHeight);
  showFunction(view.shown[place]);
}

// The panel beside it.

function passBars(passes) {
  const longest = Math.max(...passes.map((pass) => pass[3]));
  return passes.map(([name, depth, instructions, microseconds]) => {
    const bar = element("i", "");
    bar.style.width = `${(100 * microseconds) / longest}%`;
    const row = element("div", "bar", element("span", "", "\u2003".repeat(depth) + name), bar,
      element("span", "", `${microseconds.toFixed(microseconds < 100 ? 1 : 0)} \u00b5s`));
    row.title = `${instructions} instructions afterwards`;
    return row;
  });
}

function remarkText(remark) {
  const ran = remark.count >= { exit: 2, fallback: 8 }[remark.kind]; // else it counts compilations
  return [element("b", "", `${remark.kind}: `), remark.message, ran ? ` (${remark.count} times)` : ""];
}

function remarkLink(remark) {
  const item = element("div", "item link", element("small", "", placeOf(remark)), ...remarkText(remark));
  item.onclick = () => {
    // Its function may have been compiled only as a part of others.
    const candidates = functions.filter((row) => row.source === remark.source).reverse();
    const named = candidates.filter((row) => row.name === remark.function);
    const owner = [...named, ...candidates].find((row) =>
      linesOf(dataOf(`function${row.index}`)).has(remark.line));
    if (!owner) return;
    showFunction(owner);
    chooseLine(remark.line);
  };
  return item;
}

function drawSide() {
  const makers = {
    own: () => passBars(view.details?.passes ?? []),
    all: () => passBars(overview.passes),
    remarks: () => {
      const remarks = [...overview.remarks].sort((a, b) => b.count - a.count);
      const rest = remarks.splice(MOST_ITEMS).length;
      const last = rest > 0 ? `${rest} more are shown on their lines.` : "No more remarks.";
      return [...remarks.map(remarkLink), element("div", "item", last)];
    },
    counters: () => overview.counters.map(([name, count, meaning]) =>
      element("div", "item", element("b", "", name), ` ${count}`, element("small", "", meaning))),
  };
  fill("side", makers[byId("topic").value]());
}

// The listings, whose `; LINE:` comments say where the instructions after them come from.

function parseListing(texts) {
  const rows = [];
  let line = 0;
  for (const text of texts) {
    const marker = /^\s*; (\d+):/.exec(text);
    if (marker) line = Number(marker[1]);
    else if (text) rows.push({ text: text.replace(/ line=\d+/, ""), line: text[0] === " " ? line : 0 });
  }
  return rows;
}

function linesOf(details) {
  const rows = parseListing(`${details.bytecode}\n${details.assembly}`.split("\n"));
  return new Set(rows.map((row) => row.line).filter((line) => line > 0));
}

function onLine(node, line) {
  if (line > 0) node.dataset.line = line;
  return node;
}

function fillPane(pane, rows) {
  const parts = [];
  for (let first = 0; first < rows.length; first += PART_ROWS)
    parts.push(element("div", "part", ...rows.slice(first, first + PART_ROWS)));
  fill(pane, parts);
  byId(pane).scrollTop = 0;
}

function drawListing(pane, texts) {
  fillPane(pane, parseListing(texts).map(({ text, line }) => {
    const [instruction, spill] = text.split(/(; (?:spill|reload|restore) .*)/);
    return onLine(element("div", "", instruction, spill ? element("mark", "", spill) : ""), line);
  }));
}

function drawIr() {
  const { stages, lines } = view.details;
  const runs = stages[byId("stage").selectedIndex][1];
  const texts = [];
  for (let run = 0; run < runs.length; run += 2)
    for (const text of lines.slice(runs[run], runs[run] + runs[run + 1])) texts.push(text);
  drawListing("ir", texts);
}

function notesOn(line, spills) {
  const place = `${view.row.source}:${line}`;
  const notes = (remarksAt.get(place) ?? []).map((remark) =>
    element("div", "note", ...remarkText(remark), element("small", "", remark.advice)));
  for (const [cause, group] of groupBy(spills, (spill) => spill.cause)) {
    const names = [...groupBy(group, (spill) => spill.variable || "temporary")].map(
      ([name, same]) => (same.length > 1 ? `${name} \u00d7${same.length}` : name));
    notes.push(element("div", "note spill", element("b", "", `spilled (${cause}): `), names.join(", ")));
  }
  for (const { kind, what, count } of countsAt.get(place) ?? [])
    notes.push(element("div", "note count", element("b", "", `${kind} `), `${what}: ${count}`));
  return notes.map((note) => onLine(note, line));
}

// The function's own lines, and those of what was inlined into it.
function drawSource() {
  const { row, details } = view;
  const texts = dataOf(`source${row.text}`);
  const lines = linesOf(details);
  const own = parseListing(details.bytecode.split("\n"));
  const last = Math.min(own.reduce((most, { line }) => Math.max(most, line), 0), texts.length);
  for (let line = Math.max(row.line, 1); line <= last; ++line) lines.add(line);

  const spills = groupBy(details.spills, (spill) => spill.line);
  const nodes = row.skipped ? [element("div", "note", `Not compiled: ${row.skipped}`)] : [];
  for (const line of [...lines].sort((a, b) => a - b)) {
    if (nodes.length > 0 && !lines.has(line - 1)) nodes.push(element("div", "", "\u22ee"));
    nodes.push(onLine(element("div", "", texts[line - 1] || " "), line));
    nodes.push(...notesOn(line, spills.get(line) ?? []));
  }
  fillPane("source", nodes);
}

// Register pressure: for each instruction, its line and the live values of either class.

function drawPlot() {
  const { pressure, registers } = view.details;
  const count = pressure.length / 3;
  const series = [0, 1, 2].map((part) => pressure.filter((_, index) => index % 3 === part));
  const peaks = series.slice(1).map((values) => values.reduce((a, b) => Math.max(a, b), 0));
  const top = Math.max(...peaks, ...registers) + 1;
  const path = (className, steps) => {
    const made = document.createElementNS("http://www.w3.org/2000/svg", "path");
    made.setAttribute("class", className);
    made.setAttribute("d", steps);
    return made;
  };
  const band = series[0].map((line, x) => (line === view.line ? `M${x} 0h1V${top + 1}h-1z` : ""));
  const paths = [path("band", band.join(""))];
  const legend = [];
  ["general", "floating"].forEach((name, kind) => {
    const steps = series[kind + 1].map((live, x) => `${x ? "V" : "M0 "}${top - live}H${x + 1}`);
    paths.push(path(`${name} limit`, `M0 ${top - registers[kind]}H${count}`), path(name, steps.join("")));
    legend.push(element("span", name, `${name}: up to ${peaks[kind]}, for ${registers[kind]} registers`));
  });
  byId("plot").setAttribute("viewBox", `0 0 ${Math.max(count, 1)} ${top + 1}`);
  fill("plot", paths);
  fill("legend", count > 0 ? [element("span", "", "Live values along the code"), ...legend] : []);
}

// Marks a source line everywhere, and brings it into view but in the pane that was clicked.
function chooseLine(line, origin) {
  view.line = line;
  for (const id of PANES) {
    const pane = byId(id);
    for (const node of pane.querySelectorAll(".chosen")) node.classList.remove("chosen");
    const nodes = pane.querySelectorAll(`[data-line="${line}"]`);
    for (const node of nodes) node.classList.add("chosen");
    if (nodes.length > 0 && id !== origin)
      pane.scrollTop = nodes[0].parentNode.offsetTop + nodes[0].offsetTop - pane.clientHeight / 4;
  }
  drawPlot();
}

function showFunction(row) {
  const details = dataOf(`function${row.index}`);
  Object.assign(view, { row, details });
  byId("title").textContent = `${row.name} at ${row.place}`;
  fill("stage", details.stages.map(([name]) => element("option", "", name)));
  byId("stage").selectedIndex = details.stages.length - 1;
  drawFunctions();
  drawSide();
  drawSource();
  drawListing("bytecode", details.bytecode.split("\n"));
  drawIr();
  drawListing("assembly", details.assembly.split("\n"));
  chooseLine(Number(byId("source").querySelector(".note[data-line]")?.dataset.line ?? row.line));
}

byId("summary").textContent = overview.summary;
byId("filter").oninput = sortFunctions;
byId("functions").onscroll = window.onresize = drawFunctions;
byId("functions").onkeydown = stepThroughFunctions;
byId("topic").onchange = drawSide;
byId("stage").onchange = () => {
  drawIr();
  chooseLine(view.line, "source");
};
byId("plot").onclick = (event) => {
  const pressure = view.details?.pressure ?? [];
  const { left, width } = byId("plot").getBoundingClientRect();
  const line = pressure[3 * Math.floor(((event.clientX - left) / width) * (pressure.length / 3))];
  if (line > 0) chooseLine(line);
};
for (const id of PANES) {
  byId(id).onclick = (event) => {
    const node = event.target.closest("[data-line]");
    if (node) chooseLine(Number(node.dataset.line), id);
  };
}

sortFunctions();
if (functions.length > 0) showFunction(view.shown[0]);
else byId("title").textContent = "No function was compiled.";
