#!/usr/bin/env python3
"""Measure what scheduling and rematerialization save and cost on a folder of Luau sources.

For each target, with few registers and with all: the spills whose cause is pressure, without the
passes and with them; the change in the values given a slot and in the reloads, whatever their
cause; and the two passes' share of the time of all passes.
"""

from __future__ import annotations

import argparse
import json
import subprocess
from typing import Any

PASSES = ("schedule", "rematerialization")


def compile_all(kalua: str, sources: list[str], options: list[str]) -> Any:
    """Gives the report. A source that does not parse is left out of it."""
    command = [kalua, "compile", "--codegen-stats=json", *options, *sources]
    return json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=False).stdout)


def pressure_spills(report: Any) -> int:
    functions = report["lowerStats"]["functions"]
    return sum(spill["cause"] == "pressure" for row in functions for spill in row["spills"])


def change(before: int, after: int) -> float:
    return after / before - 1 if before else 0.0


def total(report: Any, field: str) -> int:
    return sum(int(row[field]) for row in report["lowerStats"]["functions"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sources", nargs="+", help="files or folders")
    parser.add_argument("--kalua", default="build/kalua")
    options = parser.parse_args()

    disabled = [f"--disable-pass={name}" for name in PASSES]
    print(
        f"{'target':8}{'registers':11}{'without':>9}{'with':>9}{'change':>9}"
        f"{'slots':>9}{'reloads':>9}{'time':>8}"
    )
    for target in ("x64", "a64"):
        for registers in ("few", "all"):
            flags = [f"--target={target}"] + (["--stress=regs"] if registers == "few" else [])
            off = compile_all(options.kalua, options.sources, [*flags, *disabled])
            on = compile_all(options.kalua, options.sources, [*flags, "--pass-stats"])
            before, after = pressure_spills(off), pressure_spills(on)
            slots, reloads = (
                change(total(off, field), total(on, field)) for field in ("spillsToSlot", "reloads")
            )
            times = [(row["name"], row["microseconds"]) for row in on["passes"]]
            share = sum(time for name, time in times if name in PASSES) / sum(
                time for _, time in times
            )
            print(
                f"{target:8}{registers:11}{before:9}{after:9}{change(before, after):9.1%}"
                f"{slots:9.1%}{reloads:9.1%}{share:8.1%}",
                flush=True,
            )


if __name__ == "__main__":
    main()
