#!/usr/bin/env python3
"""Run the programs of bench/patterns beside `luau -O2 --codegen`, and list the worst first.

Each is one ordinary thing that programs do. It takes its scale as an argument and prints a
checksum, which must be the same on both engines. Figures are of the whole process.

  speed   upstream's time over Kalua's; under 1, Kalua is slower
  memory  Kalua's peak over upstream's; over 2, Kalua takes too much

Rows are in order of how far they are past either bound. The status is 1 if a run fails or the
outputs differ, and does not depend on the figures.
"""

from __future__ import annotations

import argparse
import json
import shlex
import statistics
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

from compare import (
    RATIO_CAP,
    Engine,
    Figures,
    RunError,
    Workspace,
    executable,
    positive,
    select_scripts,
)

BENCH = Path(__file__).resolve().parent
LEAST_SPEED = 1.0
MOST_MEMORY = 2.0


@dataclass(frozen=True)
class Row:
    name: str
    peer: Figures
    kalua: Figures

    @property
    def speed(self) -> float:
        return self.peer["ms"] / self.kalua["ms"]

    @property
    def memory(self) -> float:
        return self.kalua["MB"] / self.peer["MB"]

    @property
    def excess(self) -> float:
        return max(LEAST_SPEED / self.speed, self.memory / MOST_MEMORY)


def measure(workspace: Workspace, engines: list[Engine], script: str, scale: int) -> list[Figures]:
    """One run under each engine, which gives both figures: `time` adds the same little to all."""
    figures = []
    for engine in engines:
        try:
            output, seconds, megabytes = workspace.run_with_peak(
                [*engine.command, script, "-a", str(scale)]
            )
        except RunError as error:
            raise RunError(f"under {engine.name}, {error}") from None
        if not output.strip():
            raise RunError(f"under {engine.name}, it printed no checksum")
        expected = workspace.outputs.setdefault(script, output)
        if output != expected:
            raise RunError(
                f"{engine.name} printed {output[:200]!r}, "
                f"but {engines[0].name} first printed {expected[:200]!r}"
            )
        figures.append({"ms": 1000 * seconds, "MB": megabytes})
    return figures


def least(samples: list[Figures]) -> Figures:
    return {unit: min(sample[unit] for sample in samples) for unit in samples[0]}


def collect(scripts: list[str], options: argparse.Namespace) -> tuple[list[Row], list[str]]:
    """Return the rows, worst first, and the failures."""
    engines = [
        Engine("upstream", [options.luau, "-O2", "--codegen"]),
        Engine("Kalua", [options.kalua, "-O2", *shlex.split(options.kalua_flags)], True),
    ]
    rows, failures = [], []
    with tempfile.TemporaryDirectory(prefix="kalua-patterns-") as folder:
        workspace = Workspace(Path(folder), options.timeout, least_repeats=1)
        for index, script in enumerate(scripts):
            name = Path(script).stem
            show_progress(f"{index + 1}/{len(scripts)} {name}")
            try:
                rounds = [
                    measure(workspace, engines, script, options.scale)
                    for _ in range(options.rounds)
                ]
            except RunError as error:
                failures.append(f"{name}: {error}")
            else:
                peer, kalua = (least([taken[side] for taken in rounds]) for side in (0, 1))
                rows.append(Row(name, peer, kalua))
    show_progress("")
    return sorted(rows, key=lambda row: -row.excess), failures


def show_progress(text: str) -> None:
    if sys.stderr.isatty():
        print(f"\r\033[K{text}", end="", file=sys.stderr, flush=True)


def print_rows(rows: list[Row], limit: int | None) -> None:
    titles = ("speed", "memory", "ms", "upstream's", "MB", "upstream's")
    print(f"{'pattern':34}" + "".join(f"{title:>11}" for title in titles))
    for row in rows[:limit]:
        cells = [f"{row.speed:.2f}x", f"{row.memory:.2f}x"]
        cells += [f"{side[unit]:.1f}" for unit in ("ms", "MB") for side in (row.kalua, row.peer)]
        print(f"{row.name:34}" + "".join(f"{cell:>11}" for cell in cells))
    slow = sum(row.speed < LEAST_SPEED for row in rows)
    large = sum(row.memory > MOST_MEMORY for row in rows)
    mean = statistics.geometric_mean(min(row.speed, RATIO_CAP) for row in rows)
    print(
        f"of {len(rows)}: {slow} under {LEAST_SPEED:g}x in speed, "
        f"{large} over {MOST_MEMORY:g}x in memory; the mean speed is {mean:.2f}x"
    )


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    add = parser.add_argument
    add("--luau", type=executable, required=True, help="upstream's luau")
    add("--kalua", type=executable, default=str(BENCH.parent / "build/kalua"), help="build/kalua")
    add("--kalua-flags", default="", metavar="FLAGS", help="as --kalua-flags='--jit=off'")
    add("--filter", action="append", default=[], metavar="REGEX", help="on names; repeatable")
    add("--scale", type=positive, default=1, help="makes each pattern that many times as large")
    add("--rounds", type=positive, default=3, help="processes per engine, 3; the best counts")
    add("--top", type=positive, metavar="ROWS", help="show only that many of the worst")
    add("--timeout", type=positive, default=300, help="seconds for one process")
    add("--json", type=Path, metavar="FILE", help="also write every figure there")
    options = parser.parse_args()
    try:
        executable("time")
    except argparse.ArgumentTypeError as error:
        parser.error(f"peak memory needs GNU time: {error}")
    return options


def main() -> int:
    options = parse_options()
    scripts = select_scripts(BENCH / "patterns", options.filter)
    if not scripts:
        sys.exit("no pattern matches")
    rows, failures = collect(scripts, options)
    if rows:
        print_rows(rows, options.top)
    for failure in failures:
        print(f"FAILED {failure}")
    if options.json:
        figures = {
            row.name: {
                "speed": row.speed,
                "memory": row.memory,
                "codegen": row.peer,
                "kalua": row.kalua,
            }
            for row in rows
        }
        report = {"patterns": figures, "failures": failures}
        options.json.write_text(json.dumps(report, indent=1) + "\n")
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
