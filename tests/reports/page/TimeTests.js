// The views that `kalua explain` adds. Shares vary, so these hold them only to wide bounds.
import assert from "node:assert/strict";
import {
  assertChosenLine,
  assertText,
  cellsOf,
  currentView,
  inSight,
  numberIn,
  openView,
  rowsOf,
  sortBy,
} from "./Reading.js";
import { html, lineOf, pageTest, write } from "./Reports.js";

const timed = html("explain timed.luau");

pageTest("the page opens on the best advice, which leads to its line", async (page) => {
  await page.goto(html("explain layouts.luau"));
  assert.equal(await currentView(page), "Cost");
  const shares = (await page.locator("#split span b").allTextContents()).map(numberIn);
  assert.ok(Math.abs(shares.reduce((a, b) => a + b) - 100) < 1);
  const best = page.locator("#advice article").first();
  await assertText(best, /to gain.*polymorphic: `p.x`.*To change: /);
  await best.locator(".link").first().click();
  await assertChosenLine(page, "source", "sum += p.x");
  assert.match((await inSight(page, "source", ".note.gain"))[0].text, /^may save \d/);

  await page.goBack();
  await page.locator("#costs .link").first().click();
  assert.equal(await currentView(page), "Functions");
  assert.notEqual((await inSight(page, "source", '[data-mark="line"]')).length, 0);
});

pageTest("functions and lines have their own shares, and those with callees", async (page) => {
  await page.goto(timed);
  const functions = await cellsOf(page, "function-times");
  const [heavy, descend] = ["heavy", "descend"].map((name) =>
    functions.find((row) => row.function === name),
  );
  assert.ok(numberIn(heavy["with callees"]) > 50);
  assert.ok(numberIn(descend.own) < 20);
  // It is on each stack many times, and counts once.
  assert.ok(numberIn(descend["with callees"]) >= numberIn(heavy["with callees"]));
  assert.ok(numberIn(descend["with callees"]) <= 100);

  const line = lineOf("timed.luau", "-- hottest");
  const [hottest] = await cellsOf(page, "line-times");
  assert.equal(hottest.at, `./timed.luau:${line}`);
  await rowsOf(page, "line-times").first().click();
  await assertChosenLine(page, "source", "-- hottest");
  const margin = await page.locator('#source [data-mark="line"]').getAttribute("data-time");
  assert.deepEqual(margin.trim().split(/ +/), [hottest.own, hottest["with callees"]]);
  assert.ok(numberIn((await cellsOf(page, "functions"))[0]["run time"]) > 20);
});

pageTest("the flame graph folds recursion, zooms, and leads to the code", async (page) => {
  await page.goto(timed);
  await openView(page, "Flame graph");
  const frames = (name) => page.locator(".frame").getByText(name, { exact: true });
  const widthOf = async (name) => (await frames(name).first().boundingBox()).width;
  assert.equal(await frames("descend").count(), 1);
  assert.ok((await widthOf("heavy")) > 0.5 * (await widthOf("all")));

  await frames("heavy").click();
  assert.equal(await widthOf("heavy"), await widthOf("all"));
  await page.keyboard.press("ArrowUp");
  await page.reload();
  await assertText(page.locator("#frame"), /^descend /);
  await page.locator("#flame").press("ArrowDown");
  await page.keyboard.press("Enter");
  await assertChosenLine(page, "source", "function heavy");

  await openView(page, "Flame graph");
  await page.getByLabel("Fold recursion").uncheck();
  assert.ok((await frames("descend").count()) > 100);
  await page.locator("#filter").pressSequentially("heavy");
  await assertText(page.locator("#matches"), /^Matches: \d/);
  await page.locator("#filter").pressSequentially("z");
  await assertText(page.locator("#matches"), /^Nothing matches/);
});

pageTest(
  "the timeline has compilations, exits and collections, which lead to the code",
  async (page) => {
    await page.goto(timed);
    await openView(page, "Timeline");
    const counts = (await page.locator(".names b").allTextContents()).map(numberIn);
    assert.ok(
      counts.slice(0, 3).every((count) => count > 0),
      `${counts}`,
    );

    await page
      .locator(".slice", { has: page.locator("div:nth-child(2) > i") })
      .last()
      .click();
    await assertText(page.locator(".timeline h2"), /^Events from /);
    assert.ok((await cellsOf(page, "events")).some(({ kind }) => kind === "exit"));
    await page.getByText("Show all").click();
    await sortBy(page, "events", "kind");
    await page.locator("#filter").pressSequentially("exit double");
    await rowsOf(page, "events").getByText("exit", { exact: true }).last().click();
    await assertChosenLine(page, "source", "value * 2");
    assert.notEqual((await inSight(page, "source", ".note.exit")).length, 0);
  },
);

pageTest("compiling is no part of a function's share", async (page) => {
  write("cold.luau", "(function(t) for i = 1, 2 do t[i] = i end end)({});\n".repeat(1500));
  await page.goto(html("explain --jit=eager cold.luau"));
  const compiling = numberIn(await page.locator("#split span b").last().textContent());
  assert.ok(compiling > 50);
  assert.doesNotMatch(await page.locator("#split").textContent(), /listing/);
  for (const row of await cellsOf(page, "function-times"))
    assert.ok(numberIn(row["with callees"]) < 100.2 - compiling);
});

pageTest("with --jit=off, a line's time leads to its file", async (page) => {
  await page.goto(html("explain --jit=off timed.luau"));
  await rowsOf(page, "line-times").first().click();
  assert.equal(await currentView(page), "Files");
  await assertChosenLine(page, "text", "-- hottest");
});

pageTest("a run that is too short says so, and all its views open", async (page) => {
  write("empty.luau", "");
  await page.goto(html("explain empty.luau"));
  await assertText(page.locator("#split"), /too short/);
  for (const title of await page.locator("nav a").allTextContents()) await openView(page, title);
});

pageTest("a run that fails says how", async (page) => {
  const banner = page.locator("#failures");
  write("unparsed.luau", "return = 2");
  write("raises.luau", 'error("<b>boom")');
  write("endless.luau", "while true do end");
  await page.goto(html("explain unparsed.luau", 1));
  await assertText(banner, /^1 file could not be compiled.*unparsed.luau:1/);
  assert.doesNotMatch(await page.locator("#split").textContent(), /more work/);
  await page.goto(html("explain raises.luau", 1));
  await assertText(banner, /^1 file stopped with an error.*raises.luau:1: <b>boom/);
  await page.goto(html("--timeout=0.01 endless.luau", 1));
  await assertText(banner, /^1 file stopped with an error.*endless.luau.*timed out/);
  await page.goto(html("missing.luau raises.luau", 1));
  await assertText(banner, /^1 file could not be compiled.*missing.luau.*1 file stopped/);
  await assertText(page.locator("#summary"), /2 files failed/);
  await page.goto(html("-e error()", 1));
  await assertText(banner, /stopped with an error.*command line/);
  await page.goto(timed);
  assert.ok(await banner.isHidden());
});

pageTest("the filter finds a cost by a line that is folded away", async (page) => {
  const lines = [..."abcdefgh"].map(
    (name) => `sum += #string.rep("${name}", 2000 + i % 2):upper()`,
  );
  write("spread.luau", `local sum = 0 for i = 1, 20000 do\n${lines.join("\n")}\nend`);
  await page.goto(html("explain spread.luau"));
  const card = page.locator("#costs article", { has: page.locator("details") }).first();
  await card.locator("summary").click();
  await page.locator("#filter").fill(await card.locator("details .link").last().textContent());
  assert.ok(await card.isVisible());
  await page.reload();
  assert.ok(await card.isVisible());
  await page.locator("#filter").fill("absent");
  assert.ok(await card.isHidden());
});

pageTest("the timeline's keys work after Show all, and from a slice that is none", async (page) => {
  await page.goto(`${timed}#view=timeline&slice=5`);
  await page.getByText("Show all").press("Enter");
  await page.keyboard.press("ArrowRight");
  assert.match(page.url(), /slice=0$/);
  for (const slice of ["abc", "1.5", "-7", "999"]) {
    await page.goto(`${timed}#view=timeline&slice=${slice}`);
    await page.locator("#lanes").press("ArrowRight");
    assert.match(page.url(), /slice=0$/);
  }
});
