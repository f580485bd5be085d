// The view of functions: its panes, and what leads to them.
import assert from "node:assert/strict";
import {
  CHOSEN,
  assertChosenLine,
  assertText,
  cellsOf,
  currentView,
  inSight,
  numberIn,
  openFunction,
  openTab,
  openView,
  rowWith,
  rowsOf,
  sortBy,
  tabTo,
} from "./Reading.js";
import { PANES, html, json, kalua, lineOf, pageTest, write } from "./Reports.js";

const textsOf = (page, selector) => page.locator(selector).allTextContents();

pageTest("a line that is clicked is marked and in sight in every pane", async (page) => {
  await page.goto(html("compile --target=x64 pressure.luau"));
  assert.equal(await currentView(page), "Functions");
  await openFunction(page, "drift");
  await assertText(page.locator("#pressure"), /floating: up to 4\d, for 1\d registers/);
  await page.locator('#source [data-line="9"]').click();
  for (const pane of PANES) {
    const rows = await inSight(page, pane, CHOSEN);
    assert.deepEqual(new Set(rows.map(({ line }) => line)), new Set([9]), pane);
  }
  await page.locator("#plot").click();
  assert.notEqual((await inSight(page, "bytecode", '[data-mark="instruction"]')).length, 0);
});

pageTest(
  "a remark on a required module leads to that file's line, and the advice",
  async (page) => {
    const line = lineOf("modules/shapes.luau", "-- polymorphic");
    const { advice } = json("modules/main.luau").remarks.find(({ kind }) => kind === "polymorphic");
    assert.notEqual(advice, "");
    await page.goto(html("modules/main.luau"));
    await openView(page, "Remarks");
    await rowWith(page, "remarks", "polymorphic: ").click();
    assert.match(page.url(), new RegExp(`shapes.luau&line=${line}`));
    await assertChosenLine(page, "source", "return shape.width");
    await assertChosenLine(page, "bytecode", "width");
    const notes = await inSight(page, "source", ".note");
    assert.ok(notes.some(({ text }) => text.includes(advice)));

    await openFunction(page, "total");
    await assertText(page.locator("#source .heading").last(), /^inlinedwidthOf .*shapes.luau:3$/);
  },
);

pageTest("a spill on an inlined line comes into view in every pane", async (page) => {
  await page.goto(html("raytracer.luau"));
  await sortBy(page, "functions", "spills");
  await rowsOf(page, "functions").first().click();
  await openTab(page, "Spills");
  const spills = await cellsOf(page, "own-spills");
  const inlined = [...spills.keys()].filter(
    (index) => spills[index].in && spills[index].to === "slot",
  );
  assert.ok(inlined.length > 0);
  for (const index of inlined.slice(0, 12)) {
    const { variable, at } = spills[index];
    const line = numberIn(at.replace("line ", ""));
    await rowsOf(page, "own-spills").nth(index).click();
    const [note] = await inSight(page, "source", '[data-mark="spill"]');
    assert.ok(note.text === variable);
    const lineAbove = await page.locator('#source [data-mark="spill"]').evaluate((node) => {
      const rows = [...document.querySelectorAll("#source .part > *")];
      return rows.slice(0, rows.indexOf(node.parentNode)).findLast((row) => row.dataset.line)
        .dataset.line;
    });
    assert.equal(Number(lineAbove), line);
    assert.equal((await inSight(page, "bytecode", '[data-mark="spill"]'))[0].line, line);
    assert.equal((await inSight(page, "ir", '[data-mark="spill"]')).length, 1);
    const [store] = await inSight(page, "assembly", '[data-mark="store"]');
    assert.ok(store.text.replaceAll('"', "").endsWith(`; spill ${variable}`), store.text);
    await assertText(page.locator("#title"), /inlined into/);
  }

  await page.locator("#source .spilt").first().click();
  assert.equal((await inSight(page, "bytecode", '[data-mark="spill"]')).length, 1);
});

pageTest("a function that has exits shows their lines and reasons", async (page) => {
  const rows = json("exits.luau").lowerStats.functions;
  const index = rows.findIndex(({ name, exits }) => name === "double" && exits.length > 0);
  const [{ line, reason, count }] = rows[index].exits;
  await page.goto(html("exits.luau"));
  await sortBy(page, "functions", "exits");
  await rowWith(page, "functions", "double").click();
  assert.deepEqual(await cellsOf(page, "own-exits"), [
    { at: `line ${line}`, reason, count: `${count}` },
  ]);
  await rowsOf(page, "own-exits").first().click();
  await assertChosenLine(page, "source", "value * 2");
  assert.ok((await inSight(page, "source", ".note.exit"))[0].text.endsWith(reason));

  await openView(page, "Exits");
  await rowWith(page, "exits", "double").click();
  assert.match(page.url(), new RegExp(`fn=${index}&`));
});

pageTest("a function that others inlined shows its own remarks alone", async (page) => {
  const rows = json("inlined.luau").lowerStats.functions;
  const remarksOf = (name) => rows.findLast((row) => row.name === name).remarks;
  const theirs = remarksOf("keep").find((remark) => remark.function === "wrap");
  assert.ok(remarksOf("wrap").every(({ message }) => message !== theirs.message));

  await page.goto(html("inlined.luau"));
  await openFunction(page, "wrap");
  const notes = await textsOf(page, "#source .note.remark");
  assert.equal(notes.length, remarksOf("wrap").length);
  assert.ok(notes.every((note) => !note.includes(theirs.message)));

  await openFunction(page, "keep");
  const note = page.locator("#source .note", { hasText: theirs.message });
  assert.equal(await note.locator(".tag").textContent(), "inlined wrap");
});

pageTest("a view survives a reload and going back, and its address can be shared", async (page) => {
  const look = async (window = page) => ({
    title: await window.locator("#title").textContent(),
    filter: await window.locator("#filter").inputValue(),
    stage: await window.locator("#stage").inputValue(),
    tab: await window.locator('.tab[aria-pressed="true"]').textContent(),
    rows: await cellsOf(window, "functions"),
    chosen: (await inSight(window, "source", CHOSEN)).map(({ text }) => text),
  });
  await page.goto(html("compile sudoku.luau queue.luau"));
  await page.locator("#filter").pressSequentially("sudoku");
  await sortBy(page, "functions", "function");
  await rowsOf(page, "functions").nth(2).click();
  await openTab(page, "Passes");
  await page.locator("#stage").selectOption("2");
  await page.locator("#source [data-line]").nth(3).click();
  const before = await look();
  assert.equal(before.chosen.length, 1);

  await page.reload();
  assert.deepEqual(await look(), before);
  const other = await page.context().browser().newPage({ viewport: page.viewportSize() });
  await other.goto(page.url());
  assert.deepEqual(await look(other), before);
  await other.close();

  await rowsOf(page, "functions").nth(4).click();
  await openView(page, "Totals");
  await page.goBack();
  await page.goBack();
  await page.locator("#title", { hasText: before.title }).waitFor();
  assert.deepEqual(await look(), before);
});

pageTest("an address that names nothing opens the start", async (page) => {
  await page.goto(
    `${html("compile queue.luau")}#view=x&fn=99&pass=length&tab=toString&spill=5&line=x&sort-functions=y`,
  );
  assert.equal(await currentView(page), "Functions");
  assert.equal(await page.locator("#stage").inputValue(), "");
  assert.notEqual((await inSight(page, "ir", ".row")).length, 0);
});

pageTest("each pass marks the rows that it changed, from translate on", async (page) => {
  write(
    "sum.luau",
    "local t = table.create(99, 1)\nfor i = 1, 99 do\n    t[i] *= 2\nend\nreturn t",
  );
  const plain = (text) =>
    text
      .replace(/ line=\d+/, "")
      .replace(/(address:\w+):[#\w]+/g, "$1")
      .trim();
  const [, ...listings] = kalua("compile --emit=passes sum.luau").split("; after ");
  await page.goto(html("compile sum.luau"));
  await page.locator("#stage").selectOption({ label: "after translate" });
  assert.equal(await page.locator("#ir [data-change]").count(), 0);

  const seen = new Set();
  let before = await textsOf(page, "#ir .row");
  for (const listing of listings) {
    const [pass, ...lines] = listing.trim().split("\n");
    await page.keyboard.press("]");
    assert.ok((await page.locator("#stage :checked").textContent()).startsWith(`after ${pass}: `));
    const rows = await page
      .locator("#ir .row")
      .evaluateAll((nodes) =>
        nodes.map(({ textContent, dataset }) => ({ text: textContent, change: dataset.change })),
      );
    const after = rows.filter(({ change }) => change !== "removed").map(({ text }) => text);
    assert.deepEqual(after.map(plain), lines.filter((line) => !/^ *; /.test(line)).map(plain));
    const kept = rows.filter(({ change }) => change !== "added");
    assert.equal(kept.length, before.length);
    for (const { text, change } of kept)
      if (change !== "changed") assert.ok(before.includes(text), text);
    for (const { change } of rows) seen.add(change);
    before = after;
  }
  for (const change of ["added", "removed", "changed"]) assert.ok(seen.has(change), change);
});

pageTest("switching between passes keeps the place", async (page) => {
  await page.goto(html("compile --target=x64 pressure.luau"));
  await openFunction(page, "drift");
  await page.locator("#stage").selectOption({ label: "after translate" });
  await page.locator("#ir .row", { hasText: " = fadd " }).nth(10).click();
  const look = async () => [
    Math.round((await inSight(page, "ir", ".cursor"))[0].top),
    await page.locator("#assembly").evaluate(({ scrollTop }) => scrollTop),
  ];
  const before = await look();
  assert.ok(await page.locator("#ir").evaluate(({ scrollTop }) => scrollTop > 0));
  for (const key of "]]]][[[[") {
    await page.keyboard.press(key);
    assert.deepEqual(await look(), before);
  }
});

pageTest("the keyboard alone chooses a line, follows a remark and sorts twice", async (page) => {
  await page.goto(html("modules/main.luau"));
  await tabTo(page, page.locator("#functions th button", { hasText: /^bytecode$/ }));
  for (const sign of [-1, 1]) {
    await page.keyboard.press("Enter");
    const sizes = (await cellsOf(page, "functions")).map((row) => numberIn(row.bytecode));
    assert.ok(new Set(sizes).size > 1);
    assert.deepEqual(
      sizes,
      [...sizes].sort((a, b) => sign * (a - b)),
    );
  }

  await tabTo(page, page.locator("#source"));
  await page.keyboard.press("Home");
  const [first] = await inSight(page, "source", CHOSEN);
  await page.keyboard.press("ArrowDown");
  assert.equal((await inSight(page, "source", CHOSEN))[0].line, first.line + 1);

  await tabTo(page, page.locator("nav a", { hasText: "Remarks" }));
  await page.keyboard.press("Enter");
  await page.locator("#remarks").waitFor();
  await page.keyboard.type("/polymorphic:");
  await tabTo(page, page.locator("#remarks"));
  await page.keyboard.press("ArrowDown");
  await page.keyboard.press("Enter");
  await assertChosenLine(page, "source", "return shape.width");
  await page.keyboard.press("ArrowUp");
  await assertChosenLine(page, "source", "function shapes.widthOf");
});

pageTest("a string constant that looks like a listing's own words stays as it is", async (page) => {
  const constants = [
    '"a line=42 b"',
    '"x ; spill y"',
    '"; after folding"',
    '"address:i64:0x10"',
    '"%1 b007 s4294967296 #0"',
  ];
  write("strings.luau", constants.map((constant) => `print(${constant})`).join("\n"));
  await page.goto(html("compile strings.luau"));
  for (const [index, constant] of constants.entries()) {
    for (const pane of ["source", "bytecode"]) {
      const row = page.locator(`#${pane} .row`, { hasText: constant });
      assert.equal(await row.getAttribute("data-line"), `${index + 1}`);
    }
  }
  assert.equal(await page.locator("#bytecode .spill, #source .spill").count(), 0);
});

pageTest("a function that gave no code says why", async (page) => {
  write("huge.luau", `local x = ...\n${"f(x, x, x, x, x, x, x, x) ".repeat(21000)}`);
  await page.goto(`${html("compile huge.luau")}#hide=bytecode+source`);
  await assertText(page.locator("#assembly"), /^Not compiled: it has more than 200000/);
  assert.equal((await cellsOf(page, "functions"))[0].mode, "skipped");
});

pageTest("the page of `kalua ir` links IR and assembly", async (page) => {
  write(
    "one.kir",
    'function "f"(i32) -> i32 {\nb0:\n  %0 = parameter i32 index=0\n  %1 = add i32 %0, i32:1 line=3\n  return %1\n}\n',
  );
  await page.goto(html("ir one.kir"));
  await page.locator("#ir .row", { hasText: "= add" }).click();
  assert.notEqual((await inSight(page, "assembly", CHOSEN)).length, 0);
});

pageTest("the panel's chosen row follows the address", async (page) => {
  for (const [program, name, tab] of [
    ["inlined.luau", "keep", "Remarks"],
    ["inlined.luau", "keep", "Inlined"],
    ["exits.luau", "double", "Exits"],
  ]) {
    await page.goto(html(program));
    await sortBy(page, "functions", "exits");
    await rowWith(page, "functions", name).click();
    await openTab(page, tab);
    const marked = page.locator(".panel tr[aria-current]");
    const first = page.locator(".panel tbody tr").first();
    await first.click();
    await page.goBack();
    await marked.waitFor({ state: "detached" });
    await first.click();
    await page.reload();
    assert.deepEqual(await marked.allTextContents(), [await first.textContent()]);
  }
});

pageTest("the arrows pass through the panel's rows that share a line", async (page) => {
  write(
    "pair.luau",
    `
    local function left(value) return { value } end
    local function right(value) return { value } end
    local function both(list) list[1], list[2] = left(1), right(2) end
    for _ = 1, 1e5 do coroutine.wrap(both)({}) end`,
  );
  await page.goto(html("pair.luau"));
  await openFunction(page, "both");
  await openTab(page, "Inlined");
  assert.deepEqual(
    (await cellsOf(page, "own-inlined")).map(({ at }) => at),
    ["line 4", "line 4"],
  );
  await rowsOf(page, "own-inlined").first().click();
  await page.keyboard.press("ArrowDown");
  assert.equal(await rowsOf(page, "own-inlined").last().getAttribute("aria-current"), "true");
});

pageTest("inlined calls have one count, though they share a line", async (page) => {
  write(
    "twice.luau",
    `
    local function wrap(value) return { value } end
    local function both(list) list[1], list[2] = wrap(1), wrap(2) end
    for _ = 1, 1e5 do coroutine.wrap(both)({}) end`,
  );
  await page.goto(html("twice.luau"));
  await openFunction(page, "both");
  const row = (await cellsOf(page, "functions")).findLast((each) => each.function === "both");
  assert.equal(row["inlined calls"], "2");
  await openTab(page, "Inlined");
  await assertText(page.locator('.tab[aria-pressed="true"]'), /^Inlined$/);
  assert.equal(await rowsOf(page, "own-inlined").count(), 1);
});
