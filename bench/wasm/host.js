// Runs a WASI command in V8, and prints its times as `example_wasm --time` does.
// Usage: node [V8 FLAGS] host.js [--compile-only] FILE.wasm
const { readFileSync } = require("node:fs");
const process = require("node:process");
const { WASI } = require("node:wasi");

function timed(what, work) {
  const start = performance.now();
  const result = work();
  console.error(`${what}: ${(performance.now() - start).toFixed(3)} ms`);
  return result;
}

// V8 sets up its compiler on first use, which is no part of compiling a program. This module has
// one function, which is empty.
const TINY = "0061736d01000000010401600000030201000a040102000b";
new WebAssembly.Module(require("node:buffer").Buffer.from(TINY, "hex"));

const file = process.argv.at(-1);
const bytes = readFileSync(file);
const compiled = timed("compile", () => new WebAssembly.Module(bytes));
if (!process.argv.includes("--compile-only")) {
  const wasi = new WASI({ version: "preview1", args: [file] });
  const imports = wasi.getImportObject();
  process.exitCode = timed("run", () => wasi.start(new WebAssembly.Instance(compiled, imports)));
}
