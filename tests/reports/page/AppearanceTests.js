// That the page can be read, whatever the window and the names.
import assert from "node:assert/strict";
import { assertText, cellsOf, openView, rowWith } from "./Reading.js";
import { html, pageTest, read, write } from "./Reports.js";

for (const width of [960, 1280]) {
  pageTest(`names can be read in a window ${width} pixels wide`, async (page) => {
    const file = "src/server/systems/PathfindingScheduler.luau";
    write(file, `${read("sudoku.luau")}\nfunction recomputeNavigationMesh() end`);
    await page.setViewportSize({ width, height: 800 });
    await page.goto(html(`explain --jit=eager --instrument ${file}`));
    for (const title of await page.locator("nav a").allTextContents()) {
      await openView(page, title);
      const faults = await page.evaluate(() => {
        const parts = document.querySelectorAll(
          "html, header, #view > :not([inert]) :is(th, td, td > div, .tabs)",
        );
        return [...parts]
          .filter((node) => node.scrollWidth > node.clientWidth + 1 && node.clientWidth > 0)
          .map((node) => node.textContent.slice(0, 80));
      });
      assert.deepEqual(faults, [], title);
    }

    await openView(page, "Functions");
    const list = await page.locator("#functions").boundingBox();
    const headings = Object.keys((await cellsOf(page, "functions"))[0]);
    assert.deepEqual(headings.slice(0, 3), ["function", "run time", "at"]);
    const at = rowWith(page, "functions", file).locator("td").nth(2);
    const linesOfNames = await at.locator("div").evaluate(({ childNodes }) =>
      [...childNodes]
        .filter(({ data }) => data)
        .map((name) => {
          const range = document.createRange();
          range.selectNode(name);
          return range.getClientRects().length;
        }),
    );
    assert.deepEqual(linesOfNames, [1, 1, 1, 1, 1]);
    const cell = await at.boundingBox();
    assert.ok(
      cell.x + cell.width <= list.x + list.width,
      "the name, the time and the file need no scrolling",
    );
  });
}

/** As WCAG defines it, of a node's text against the first background behind it. */
function contrastOf(node) {
  const luminance = (colour) => {
    const [red, green, blue] = colour.match(/[\d.]+/g).map((part) => {
      const share = part / 255;
      return share <= 0.04045 ? share / 12.92 : ((share + 0.055) / 1.055) ** 2.4;
    });
    return 0.2126 * red + 0.7152 * green + 0.0722 * blue + 0.05;
  };
  let behind = node;
  while (getComputedStyle(behind).backgroundColor === "rgba(0, 0, 0, 0)")
    behind = behind.parentNode;
  const ratio =
    luminance(getComputedStyle(node).color) / luminance(getComputedStyle(behind).backgroundColor);
  return Math.max(ratio, 1 / ratio);
}

for (const colorScheme of ["light", "dark"]) {
  pageTest(`advice has a contrast of 7 to 1 in the ${colorScheme}`, async (page) => {
    await page.emulateMedia({ colorScheme });
    await page.goto(html("modules/main.luau"));
    await openView(page, "Remarks");
    await rowWith(page, "remarks", "polymorphic: ").click();
    for (const part of ["#source", "#remarks"])
      assert.ok((await page.locator(`${part} .advice`).first().evaluate(contrastOf)) >= 7);
  });
}

pageTest("hostile names stay text in every view", async (page) => {
  const file = "<img_src=x>&a=#%41'\".luau";
  const markup = "</script><img src=x onerror=alert(1)><!--";
  write(
    file,
    `
    local function __proto__(t) return t["${markup}"] end
    local chunk = loadstring("local sum = 0 for i = 1, 1e6 do sum += #{ i } end", "=${markup}")
    for i = 1, 1e5 do __proto__({ ["${markup}"] = i, [i % 7] = i }) end
    chunk()`,
  );
  await page.goto(html(`explain --jit=eager --instrument ${file}`));
  for (const title of await page.locator("nav a").allTextContents()) await openView(page, title);
  await openView(page, "Files");
  const names = (await cellsOf(page, "files")).map((row) => row.file);
  assert.deepEqual(names.sort(), [`./${file}`, markup].sort());

  await rowWith(page, "files", file).click();
  await page.locator('#text [data-line="2"]').click();
  await page.reload();
  await page.getByText("Show this line's code").click();
  await assertText(page.locator("#title"), /^__proto__ /);
  for (const pane of ["#source", "#bytecode"])
    assert.ok((await page.locator(pane).textContent()).includes(markup));
  assert.equal(await page.locator("img").count(), 0);
});
