#!/usr/bin/env python3
"""Compare what matters to a host: start-up, frame times, coroutines and calls across the C API.

The engines take turns, and each one's least figure counts. A ratio is the peer's figure over
Kalua's, so more is better. Figures with labels such as `group: name` also get the mean of
their group.
"""

from __future__ import annotations

import argparse
import statistics
import subprocess
import time
from collections.abc import Callable
from pathlib import Path

HERE = Path(__file__).parent
START_UPS = 100

Figures = dict[str, float]


def printed_by(command: list[str], memory_label: str = "") -> Figures:
    """A program prints each figure as `label: number`."""
    timed = ["time", "-f", "%M", *command]
    done = subprocess.run(timed, capture_output=True, text=True, check=True)
    pairs = (line.rpartition(": ") for line in done.stdout.splitlines())
    figures = {label: float(number) for label, _, number in pairs}
    return figures | ({memory_label: int(done.stderr) / 1024} if memory_label else {})


def start_up(command: list[str]) -> Figures:
    start = time.perf_counter()
    for _ in range(START_UPS):
        subprocess.run([*command, str(HERE / "nothing.luau")], check=True)
    return {"start-up, ms": (time.perf_counter() - start) * 1000 / START_UPS}


def report(measure: Callable[[list[str]], Figures], commands: list[list[str]], rounds: int) -> None:
    samples = [[measure(command) for command in commands] for _ in range(rounds)]
    groups: dict[str, list[float]] = {}
    for label in samples[0][0]:
        ours, theirs = (min(sample[side][label] for sample in samples) for side in (0, 1))
        print(f"{label:36}{ours:10.2f}{theirs:10.2f}{theirs / ours:9.2f}x", flush=True)
        if ": " in label:
            groups.setdefault(label.partition(": ")[0], []).append(theirs / ours)
    for group, ratios in groups.items():
        if len(ratios) > 1:
            print(f"{group + ': mean':56}{statistics.geometric_mean(ratios):9.2f}x", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kalua", default="build/kalua")
    parser.add_argument("--luau", default="luau", help="upstream's command")
    parser.add_argument(
        "--hosts",
        nargs=2,
        action="append",
        default=[],
        help="a host of this folder as built with Kalua, and with upstream; repeatable",
    )
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()

    engines = [[options.kalua, "-O2"], [options.luau, "-O2", "--codegen"]]
    frames, coroutines = str(HERE / "frames.luau"), str(HERE / "coroutines.luau")
    print(f"{'':36}{'kalua':>10}{'codegen':>10}")
    report(start_up, engines, options.rounds)
    report(lambda run: printed_by([*run, frames], "frame loop, MB"), engines, options.rounds)
    report(lambda run: printed_by([*run, coroutines], "coroutines, MB"), engines, options.rounds)
    for builds in options.hosts:
        report(printed_by, [[host] for host in builds], options.rounds)


if __name__ == "__main__":
    main()
