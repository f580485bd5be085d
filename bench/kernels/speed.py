#!/usr/bin/env python3
"""Time the loop kernels of this folder, or other programs, in Kalua and its peers.

Each kernel returns a function, which gives a checksum. A figure is the least time of any call of
that function; the engines take turns, and must agree on the checksum to the last bit. A
ratio is the peer's time over Kalua's. LuaJIT sits out what needs buffers or Luau's syntax.
"""

from __future__ import annotations

import argparse
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path

HARNESS = """
local kernel = (function() %s
end)()
local best, checksum = math.huge, nil
for _ = 1, 5 do
    local start = os.clock()
    checksum = kernel()
    best = math.min(best, os.clock() - start)
end
print(string.format("%%.9f %%.17g", best, checksum or 0))
"""


def measure(engines: dict[str, list[str]], source: str, rounds: int) -> dict[str, float]:
    """Gives each engine's best seconds."""
    best: dict[str, float] = {}
    checksums: dict[str, str] = {}
    with tempfile.TemporaryDirectory() as folder:
        program = Path(folder, "kernel.luau")
        program.write_text(HARNESS % source)
        for _ in range(rounds):
            for name, command in engines.items():
                output = subprocess.check_output([*command, str(program)], text=True)
                seconds, checksums[name] = output.split()
                best[name] = min(float(seconds), best.get(name, float(seconds)))
    if len(set(checksums.values())) != 1:
        sys.exit(f"the checksums differ: {checksums}")
    return best


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", nargs="?", type=Path, default=Path(__file__).parent)
    parser.add_argument("--kalua", default="build/kalua", help="the command, with any options")
    parser.add_argument("--luau", default="luau", help="upstream's command")
    parser.add_argument("--luajit", default="luajit")
    parser.add_argument("--rounds", type=int, default=3, help="processes for each engine")
    options = parser.parse_args()

    print(f"{'kernel':10}{'kalua ms':>10}{'codegen':>10}{'luajit':>10}")
    for kernel in sorted(options.folder.glob("*.luau")):
        source = kernel.read_text()
        engines = {
            "kalua": shlex.split(options.kalua),
            "codegen": [options.luau, "-O2", "--codegen"],
        }
        parsed = subprocess.run([options.luajit, "-bl", kernel], capture_output=True, check=False)
        if parsed.returncode == 0 and "buffer." not in source:
            engines["luajit"] = [options.luajit]
        best = measure(engines, source, options.rounds)
        ratios = (
            f"{best[peer] / best['kalua']:9.2f}x" if peer in best else f"{'-':>10}"
            for peer in ("codegen", "luajit")
        )
        print(f"{kernel.stem:10}{best['kalua'] * 1000:10.2f}{''.join(ratios)}", flush=True)


if __name__ == "__main__":
    main()
