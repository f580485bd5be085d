import assert from "node:assert/strict";
import { test } from "node:test";
import { firefox } from "playwright-core";
import { assertChosenLine, openView, rowWith } from "./Reading.js";
import { faultsOf, html, onPath } from "./Reports.js";

test("every view opens in Firefox without an error", async () => {
  const url = html("explain --instrument --bytecode-summary layouts.luau");
  // This channel drives an unpatched Firefox, through WebDriver BiDi.
  const browser = await firefox.launch({
    channel: "moz-firefox",
    executablePath: onPath("firefox-esr", "firefox"),
  });
  try {
    const page = await browser.newPage();
    const faults = faultsOf(page);
    await page.goto(url);
    const titles = await page.locator("nav a").allTextContents();
    assert.ok(titles.length > 0, faults.join("\n"));
    for (const title of titles) await openView(page, title);
    await openView(page, "Remarks");
    await rowWith(page, "remarks", "polymorphic: ").click();
    await assertChosenLine(page, "source", "sum += p.x");
    await page.keyboard.press("[");

    // An error of our own shows that errors are heard, and that all earlier ones have been.
    const heard = page.waitForEvent("pageerror", ({ message }) => message.includes("on purpose"));
    await page.evaluate(() => {
      document.body.append(
        Object.assign(document.createElement("script"), { text: "throw new Error('on purpose')" }),
      );
    });
    await heard;
    assert.deepEqual(faults.slice(0, -1), []);
  } finally {
    await browser.close();
  }
});
