// Makes reports with the real command, in a temporary folder, and opens them in a real browser.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { after, test } from "node:test";
import { fileURLToPath, pathToFileURL } from "node:url";
import { chromium } from "playwright-core";

const ROOT = fileURLToPath(new URL("../../..", import.meta.url));
const KALUA = process.env.KALUA ?? path.join(ROOT, "build/kalua");
const folder = fs.mkdtempSync(path.join(os.tmpdir(), "kalua-page-"));
for (const programs of ["examples", "tests/reports/planted", "tests/reports/page/programs"])
  fs.cpSync(path.join(ROOT, programs), folder, { recursive: true });

export const PANES = ["source", "bytecode", "ir", "assembly"];

export function write(name, text) {
  fs.mkdirSync(path.dirname(path.join(folder, name)), { recursive: true });
  fs.writeFileSync(path.join(folder, name), text);
}

export const read = (name) => fs.readFileSync(path.join(folder, name), "utf8");

/** The number of the first line of a file that has this text. */
export function lineOf(name, text) {
  const index = read(name)
    .split("\n")
    .findIndex((line) => line.includes(text));
  assert.notEqual(index, -1, `${name} has no ${text}`);
  return index + 1;
}

/** The arguments are separated by spaces. */
export function kalua(words, status = 0, stream = "stdout") {
  const result = spawnSync(KALUA, words.split(" "), {
    cwd: folder,
    encoding: "utf8",
    maxBuffer: Infinity,
  });
  assert.equal(result.status, status, result.error?.message ?? result.stderr);
  return result[stream];
}

let reports = 0;

function report(format, words, status) {
  const name = `report${++reports}.${format}`;
  kalua(`${words} --codegen-stats=${format} --stats-file=${name}`, status);
  return name;
}

export const json = (words) => JSON.parse(read(report("json", words)));
export const html = (words, status) =>
  pathToFileURL(path.join(folder, report("html", words, status))).href;

export function onPath(...names) {
  const folders = process.env.PATH.split(path.delimiter);
  const found = names
    .flatMap((name) => folders.map((each) => path.join(each, name)))
    .find(fs.existsSync);
  assert.ok(found, `${names[0]} is not on the PATH`);
  return found;
}

/** Gives a list, which grows, of all that goes wrong in a page. */
export function faultsOf(page) {
  const faults = [];
  page.on("pageerror", (error) => faults.push(error.stack || error.message));
  page.on("console", (message) => message.type() === "error" && faults.push(message.text()));
  page.on(
    "request",
    (request) => /^(file|blob):/.test(request.url()) || faults.push(request.url()),
  );
  page.on("dialog", (dialog) => faults.push(dialog.message()) && dialog.dismiss());
  return faults;
}

let browser = null;

after(async () => {
  await browser?.close();
  fs.rmSync(folder, { recursive: true });
});

/** A test with a fresh window of Chromium. Any error in the page, or any request, fails it. */
export function pageTest(name, body) {
  test(name, async (context) => {
    browser ??= await chromium.launch({
      executablePath: onPath("chromium"),
      args: ["--disable-quic"],
    });
    const page = await browser.newPage({ viewport: { width: 1440, height: 900 } });
    page.setDefaultTimeout(20000);
    const faults = faultsOf(page);
    try {
      await body(page, context);
    } finally {
      await page.close();
      assert.deepEqual(faults, []);
    }
  });
}
