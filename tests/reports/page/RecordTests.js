// The page holds all that the JSON report does.
import assert from "node:assert/strict";
import fs from "node:fs";
import {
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
} from "./Reading.js";
import { html, json, kalua, pageTest, write } from "./Reports.js";

const EVERYTHING = "--pass-stats --bytecode-summary --instrument raytracer.luau exits.luau";
const withoutTimes = (text) =>
  JSON.parse(text, (key, value) => (["microseconds", "timeSeconds"].includes(key) ? 0 : value));

pageTest("the JSON report can be saved from the page, with every field", async (page) => {
  await page.goto(html(EVERYTHING));
  await openView(page, "Totals");
  const download = page.waitForEvent("download");
  await page.getByText("Save the JSON report").click();
  const saved = fs.readFileSync(await (await download).path(), "utf8");
  assert.deepEqual(withoutTimes(saved), withoutTimes(JSON.stringify(json(EVERYTHING))));
});

/** Fails unless each value of each record is in the text of its row. */
function assertShown(records, rows, unshown = []) {
  assert.ok(records.length > 0);
  records.slice(0, rows.length).forEach((record, index) => {
    const text = Object.values(rows[index])
      .join(" ")
      .replace(/(?<=\d),(?=\d{3})/g, "");
    for (const [field, value] of Object.entries(record)) {
      if (!unshown.includes(field))
        assert.ok(
          text.includes(`${value}`.replace(/(?<=\d),(?=\d{3})/g, "")),
          `${field} ${value} is not in ${text}`,
        );
    }
  });
  assert.ok(rows.length >= Math.min(records.length, 100));
}

pageTest("every field of the JSON report is shown", async (page) => {
  const report = json(EVERYTHING);
  const { functions, blockLinearizationStats, ...totals } = report.lowerStats;
  const url = html(EVERYTHING);
  const inOrder = async (table, fields) => {
    await page.goto(`${url}#${fields}&sort-${table}=none`);
    return cellsOf(page, table);
  };
  const assertFigures = (record, rows) => {
    const shown = Object.fromEntries(rows.map(({ field, value }) => [field, value]));
    for (const [field, value] of Object.entries(record))
      if (!Array.isArray(value)) assert.equal(shown[field], value.toLocaleString("en-US"), field);
  };

  const figures = await inOrder("totals", "view=totals");
  assertFigures({ ...totals, schema: report.schema, target: report.target }, figures);
  for (const field of Object.keys(blockLinearizationStats))
    assert.ok(figures.some((row) => row.field === `blockLinearizationStats.${field}`));
  const counters = Object.entries(report.counters).map(([name, count]) => ({
    name,
    count,
    meaning: report.counterDescriptions[name],
  }));
  assertShown(counters, await cellsOf(page, "counters"));
  assertShown(report.remarks, await inOrder("remarks", "view=remarks"));
  assertShown(report.instrumentation, await inOrder("counts", "view=counts"));
  assertShown(report.passes, await inOrder("pass-runs", "view=passes"), ["microseconds", "depth"]);

  assertFigures(functions[0], await inOrder("own-figures", "fn=0&tab=figures"));
  // A list that a later release adds to a row needs a tab of its name.
  const lists = Object.keys(functions[0]).filter((field) => Array.isArray(functions[0][field]));
  for (const list of lists.filter((field) => field !== "bytecodeSummary")) {
    const index = functions.findIndex((row) => row[list].length > 0);
    const rows = await inOrder(`own-${list}`, `fn=${index}&tab=${list}`);
    // Its own file and name are in the title, and a depth is an indent.
    assertShown(functions[index][list], rows, ["source", "function", "microseconds", "depth"]);
  }
});

pageTest("--bytecode-summary shows opcode counts by loop depth", async (page) => {
  const command = "compile --bytecode-summary sudoku.luau";
  const { opcodes, lowerStats } = json(command);
  const { name, bytecodeSummary } = lowerStats.functions.find(
    (row) => row.name && row.bytecodeSummary.length > 1,
  );
  await page.goto(html(command));
  await openFunction(page, name);
  const rows = await cellsOf(page, "own-opcodes");
  bytecodeSummary.forEach((counts, depth) => {
    const column = depth === 0 ? "outside loops" : `loop depth ${depth}`;
    const shown = opcodes.map((opcode) =>
      Number(rows.find((row) => row.opcode === opcode)?.[column] ?? 0),
    );
    assert.deepEqual(shown, counts);
  });
  await openView(page, "Totals");
  const total = (await cellsOf(page, "opcodes")).reduce((sum, row) => sum + numberIn(row.total), 0);
  assert.equal(
    total,
    lowerStats.functions.reduce((sum, row) => sum + row.bcodeCount, 0),
  );

  await page.goto(html("compile sudoku.luau"));
  await openTab(page, "Opcodes");
  await assertText(page.locator("#own-opcodes .empty"), /--bytecode-summary/);
});

for (const jit of ["auto", "off"]) {
  pageTest(
    `--instrument --jit=${jit} shows all counts, which sort and lead to their lines`,
    async (page) => {
      const command = `--instrument --jit=${jit} sudoku.luau`;
      const counts = json(command).instrumentation.map(({ count }) => count);
      const shown = async () => (await cellsOf(page, "counts")).map(({ count }) => numberIn(count));
      await page.goto(html(command));
      assert.equal(await currentView(page), jit === "off" ? "Counts" : "Functions");
      await openView(page, "Counts");
      assert.deepEqual(
        await shown(),
        counts.sort((a, b) => b - a),
      );
      await sortBy(page, "counts", "count");
      assert.deepEqual(await shown(), counts.reverse());

      const [{ at, what }] = await cellsOf(page, "counts");
      await rowsOf(page, "counts").first().click();
      const pane = (await currentView(page)) === "Files" ? "text" : "source";
      assert.equal(
        (await inSight(page, pane, '[data-mark="line"]'))[0].line,
        Number(at.split(":")[1]),
      );
      assert.ok((await inSight(page, pane, ".note.count")).some(({ text }) => text.includes(what)));
    },
  );
}

pageTest("a file leads to the code of a line", async (page) => {
  await page.goto(html("modules/main.luau"));
  await openView(page, "Files");
  await rowWith(page, "files", "shapes.luau").click();
  await page.locator("#text .row", { hasText: "return shape.width" }).click();
  await page.getByText("Show this line's code").click();
  await assertChosenLine(page, "bytecode", "width");
});

pageTest("a file that does not parse is named", async (page) => {
  write("folder/good.luau", "return 1");
  write("folder/broken.luau", "local x = 1\nreturn = 2");
  await page.goto(html("compile folder", 1));
  await assertText(page.locator("#failures"), /^1 file could not be compiled.*broken.luau:2/);
  await assertText(page.locator("#summary"), /1 file failed/);
  await page.goto(html("compile folder/broken.luau", 1));
  await assertText(page.locator("#failures"), /broken.luau:2/);
  await page.goto(html("compile folder/good.luau"));
  assert.ok(await page.locator("#failures").isHidden());
});

pageTest("compile time is labelled, and each pass has one row", async (page) => {
  const command = "--pass-stats --stress=steps sudoku.luau";
  const runs = json(command).lowerStats.functions.flatMap(({ passes }) => passes);
  await page.goto(html(command));
  assert.ok("compile time, µs" in (await cellsOf(page, "functions"))[0]);
  await openView(page, "Compile time");
  const rows = (await cellsOf(page, "passes")).filter(({ pass }) => pass === "dead-code");
  const expected = runs.filter(({ name, depth }) => name === "dead-code" && depth === 0).length;
  assert.deepEqual(
    rows.map((row) => numberIn(row.runs)),
    [expected],
  );
});

pageTest("a filter says when it matches nothing", async (page) => {
  await page.goto(html("compile sudoku.luau queue.luau"));
  await page.locator("#filter").pressSequentially("queue");
  const rows = await cellsOf(page, "functions");
  assert.ok(rows.length > 0 && rows.every(({ at }) => at.includes("queue")));
  await page.locator("#filter").pressSequentially("zz");
  await assertText(page.locator("#functions .empty"), /^Nothing matches “queuezz”/);
});

pageTest("a page of 3,000 functions opens, and its last can be reached", async (page, context) => {
  const functionOf = (_, n) =>
    `function f${n}(t) local s = 0 for i = 1, #t do s += t[i] * ${n} end return s end`;
  write("many.luau", Array.from({ length: 3000 }, functionOf).join("\n"));
  const url = html("compile many.luau");
  const start = performance.now();
  await page.goto(url);
  await page.evaluate(() => new Promise((drawn) => requestAnimationFrame(() => setTimeout(drawn))));
  const megabytes = fs.statSync(new URL(url)).size / 1e6;
  context.diagnostic(
    `${megabytes.toFixed(1)} MB, drawn after ${Math.round(performance.now() - start)} ms`,
  );

  await sortBy(page, "functions", "function");
  await page.locator("#functions").press("End");
  await assertText(page.locator("#title"), /^f2999 /);
  assert.equal((await inSight(page, "functions", "[aria-current]")).length, 1);
});

pageTest("a loadstring chunk has its text, however it is named", async (page) => {
  write(
    "strings.luau",
    `
    loadstring("local first = 1\\nreturn first")()
    loadstring("return 'second'", "plain")()
    loadstring("return 'third'", "@" .. string.rep("long/", 60) .. "path")()
    loadstring("-- alike\\nreturn 'fourth'")()
    loadstring("-- alike\\nreturn 'fifth'")()`,
  );
  await page.goto(`${html("--jit=eager strings.luau")}#view=files`);
  for (const [name, text] of [
    ['[string "local first = 1..."]', /return first/],
    ['[string "plain"]', /return 'second'/],
    ["long/path", /return 'third'/],
    ['[string "-- alike..."]', /is not known/],
  ]) {
    await rowWith(page, "files", name).click();
    await assertText(page.locator("#text"), text);
  }
  const listing = kalua("--jit=eager --emit=bytecode strings.luau", 0, "stderr");
  for (const text of ["return 'fourth'", "return 'fifth'"]) assert.ok(listing.includes(text));
});

pageTest("the text of strings is kept up to a limit, and that of files always", async (page) => {
  write(
    "flood.luau",
    `
    loadstring("return 'early'", "=early")()
    for i = 1, 20 do loadstring("--" .. string.rep("x", 2 ^ 20), "=filler" .. i) end
    loadstring("return 'late'", "=late")()`,
  );
  write("after.luau", "return 'after'");
  await page.goto(`${html("--jit=eager flood.luau after.luau")}#view=files`);
  const lines = new Map((await cellsOf(page, "files")).map((row) => [row.file, row.lines]));
  assert.deepEqual(
    ["early", "late", "./after.luau"].map((name) => lines.get(name)),
    ["1", "0", "1"],
  );
});

pageTest("sorting the files leaves the text where it was scrolled to", async (page) => {
  write("long.luau", "print()\n".repeat(400));
  await page.goto(`${html("compile long.luau")}#view=files&file=./long.luau&line=300`);
  const text = page.locator("#text");
  assert.equal((await inSight(page, "text", '[data-mark="line"]'))[0].line, 300);
  await text.evaluate((node) => node.scrollTo(0, 0));
  await sortBy(page, "files", "lines");
  assert.equal(await text.evaluate((node) => node.scrollTop), 0);
});

pageTest("an exit at a poll does not blame a callback that is not set", async (page) => {
  write(
    "polls.luau",
    `
    for round = 1, 40 do
      loadstring("local sum = 0 for i = 1, 2e6 do sum += i % " .. round + 2 .. " end")()
      local list = {}
      for i = 1, 1e5 do list[i] = {} end
    end`,
  );
  await page.goto(`${html("--compile-thread=off polls.luau")}#view=exits`);
  await assertText(page.locator("#exits"), /newer code was ready, or a collection or an interrupt/);
});
