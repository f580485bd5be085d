#!/usr/bin/env python3
"""Time the programs of bench/pairs, each written in Luau and in JavaScript, in Kalua and V8.

Each program is a function, which gives a checksum. A figure is the least time of any call of that
function; the engines take turns, and every call must give the same checksum. A ratio is another
engine's time over that of the first Kalua, so above 1 that Kalua is the faster.
"""

from __future__ import annotations

import argparse
import shlex
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

FOLDER = Path(__file__).resolve().with_suffix("")

# Both harnesses print seconds and a checksum for each call, after the last call has been timed.
LUAU_HARNESS = """local program = (function() %s
end)()
local lines = {}
for call = 1, %d do
    local start = os.clock()
    local checksum = program()
    lines[call] = string.format("%%.9f %%.17g", os.clock() - start, checksum)
end
print(table.concat(lines, "\\n"))
"""

NODE_HARNESS = """
const program = require(process.argv[2]);
const lines = [];
for (let call = 0; call < %d; call++) {
    const start = process.hrtime.bigint();
    const checksum = program();
    lines.push(`${Number(process.hrtime.bigint() - start) / 1e9} ${checksum}`);
}
console.log(lines.join("\\n"));
"""


def run(command: list[str]) -> list[tuple[float, float]]:
    """Gives the seconds and the checksum of each call."""
    try:
        output = subprocess.check_output(command, text=True)
    except (OSError, subprocess.CalledProcessError) as error:
        sys.exit(str(error))
    return [(float(seconds), float(sum_)) for seconds, sum_ in map(str.split, output.splitlines())]


def measure(name: str, engines: dict[str, list[str]], rounds: int, calls: int) -> dict[str, float]:
    """Gives each engine's best seconds."""
    results: dict[str, list[tuple[float, float]]] = {engine: [] for engine in engines}
    with tempfile.TemporaryDirectory() as folder:
        luau, node = Path(folder, f"{name}.luau"), Path(folder, "harness.cjs")
        luau.write_text(LUAU_HARNESS % ((FOLDER / f"{name}.luau").read_text(), calls))
        node.write_text(NODE_HARNESS % calls)
        for _ in range(rounds):
            for engine, command in engines.items():
                files = [node, FOLDER / f"{name}.js"] if engine == "node" else [luau]
                results[engine] += run([*command, *map(str, files)])
    checksums = {engine: {checksum for _, checksum in results[engine]} for engine in engines}
    if len(set().union(*checksums.values())) != 1:
        sys.exit(f"the checksums of {name} differ: {checksums}")
    return {engine: min(seconds for seconds, _ in results[engine]) for engine in engines}


def positive(text: str) -> int:
    if int(text) < 1:
        raise argparse.ArgumentTypeError("must be at least 1")
    return int(text)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("programs", nargs="*", help="names of programs (default: all)")
    parser.add_argument(
        "--kalua", action="append", help="the command, with any options; twice to compare builds"
    )
    parser.add_argument("--node", default="node", help="Node's binary")
    parser.add_argument("--luau", help="upstream's binary, to be run with -O2 --codegen")
    parser.add_argument("--rounds", type=positive, default=2, help="processes for each engine")
    parser.add_argument("--calls", type=positive, default=15, help="calls in each process")
    options = parser.parse_args()

    known = sorted(program.stem for program in FOLDER.glob("*.luau"))
    for name in options.programs:
        if name not in known:
            parser.error(f"no program is named {name}; choose from {', '.join(known)}")

    engines = {
        "kalua" if number == 1 else f"kalua{number}": shlex.split(command)
        for number, command in enumerate(options.kalua or ["build/kalua"], 1)
    }
    engines["node"] = [options.node]
    if options.luau:
        engines["codegen"] = [options.luau, "-O2", "--codegen"]
    ratios: dict[str, list[float]] = {peer: [] for peer in engines if peer != "kalua"}

    titles = [f"{engine} ms" for engine in engines] + list(ratios)
    print(f"{'program':12}" + "".join(f"{title:>11}" for title in titles), flush=True)
    for name in options.programs or known:
        best = measure(name, engines, options.rounds, options.calls)
        row = f"{name:12}" + "".join(f"{seconds * 1000:11.2f}" for seconds in best.values())
        for peer, column in ratios.items():
            column.append(best[peer] / best["kalua"])
            row += f"{column[-1]:10.2f}x"
        print(row, flush=True)
    width = 12 + 11 * len(engines)
    means = (f"{statistics.geometric_mean(column):10.2f}x" for column in ratios.values())
    print("geometric mean".ljust(width) + "".join(means))
    print("lowest".ljust(width) + "".join(f"{min(column):10.2f}x" for column in ratios.values()))


if __name__ == "__main__":
    main()
