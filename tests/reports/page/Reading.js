// What a reader does with the page, and sees in it.
import assert from "node:assert/strict";

export async function openView(page, title) {
  await page.locator("nav a", { hasText: title }).click();
  await page.locator('nav a[aria-current="page"]', { hasText: title }).waitFor();
}

export const openTab = (page, title) => page.locator(".tab", { hasText: title }).click();
export const currentView = (page) =>
  page.locator('nav [aria-current="page"]').evaluate((link) => link.firstChild.textContent);
export const rowsOf = (page, table) => page.locator(`#${table} tbody tr`);
export const rowWith = (page, table, text) => rowsOf(page, table).filter({ hasText: text }).first();

export const openFunction = (page, name) =>
  rowsOf(page, "functions")
    .locator("td:first-child")
    .getByText(name, { exact: true })
    .last()
    .click();

export const sortBy = (page, table, title) =>
  page.locator(`#${table} th`).getByText(title, { exact: true }).click();

/** The rows of a table, each as the texts of its cells by their headings. */
export const cellsOf = (page, table) =>
  page
    .locator(`#${table} table`)
    .evaluate(({ rows: [head, ...rows] }) =>
      rows.map(({ cells }) =>
        Object.fromEntries(
          [...cells].map((cell, index) => [head.cells[index].textContent, cell.textContent]),
        ),
      ),
    );

export const numberIn = (text) => parseFloat(text.replaceAll(",", ""));

/** The rows of a pane that match a selector and lie wholly within its frame. */
export const inSight = (page, pane, selector) =>
  page.locator(`#${pane}`).evaluate((list, selector) => {
    const { top } = list.getBoundingClientRect();
    return [...list.querySelectorAll(selector)].flatMap((node) => {
      const box = node.getBoundingClientRect();
      const isInside =
        box.height > 0 && box.top >= top && box.bottom <= top + list.clientHeight + 1;
      return isInside
        ? [{ text: node.textContent, line: Number(node.dataset.line), top: box.top }]
        : [];
    });
  }, selector);

export const CHOSEN = '[aria-selected="true"]';

export async function assertChosenLine(page, pane, text) {
  const rows = await inSight(page, pane, CHOSEN);
  assert.ok(
    rows.some((row) => row.text.includes(text)),
    `${pane} shows ${JSON.stringify(rows)}`,
  );
}

export async function assertText(locator, pattern) {
  assert.ok(await locator.isVisible());
  assert.match(await locator.textContent(), pattern);
}

/** Presses Tab until the focus is on the element. */
export async function tabTo(page, locator) {
  for (let presses = 0; presses < 100; ++presses) {
    if (await locator.evaluate((node) => node === document.activeElement)) return;
    await page.keyboard.press("Tab");
  }
  assert.fail(`Tab does not lead to ${locator}`);
}
