#!/usr/bin/env python3
"""Time WebAssembly programs in examples/wasm and in V8.

Kalua's optimized code meets TurboFan's, and its fast mode meets Liftoff. Every engine compiles the
whole module on one thread before it runs. The engines take turns, each figure is the least of its
rounds, and all runs must print the same. A ratio is Kalua's time over V8's, so below 1 Kalua is the
faster.
"""

from __future__ import annotations

import argparse
import re
import shlex
import statistics
import subprocess
import sys
from pathlib import Path

HOST = Path(__file__).resolve().with_suffix("") / "host.js"

# Without `--single-threaded`, V8 hands the module to a worker even when it may use no task.
V8_FLAGS = ["--no-warnings", "--no-wasm-lazy-compilation", "--wasm-num-compilation-tasks=0"]
V8_FLAGS += ["--single-threaded", "--no-wasm-tier-up", "--no-wasm-dynamic-tiering"]
# Each of V8's compilers, with the flags that choose it and those of the Kalua that it meets.
MATCHES: dict[str, tuple[list[str], list[str]]] = {
    "TurboFan": (["--no-liftoff"], []),
    "Liftoff": (["--liftoff"], ["--fast"]),
}

TIME = re.compile(r"^(compile|run): ([\d.]+) ms$", re.MULTILINE)

# Milliseconds, by phase.
Times = dict[str, float]


def run(command: list[str]) -> subprocess.CompletedProcess[str]:
    try:
        return subprocess.run(command, capture_output=True, text=True, check=True)
    except OSError as error:
        sys.exit(str(error))
    except subprocess.CalledProcessError as error:
        sys.exit(f"{error}\n{error.stderr}")


def check_compiler(compiler: str, command: list[str], program: Path) -> None:
    """V8's flags change between versions, so its own trace must show that they still work."""
    traced = [command[0], "--trace-wasm-compilation-times", *command[1:], "--compile-only"]
    used = re.findall(
        r"^Compiled function .* using (\w+)", run([*traced, str(program)]).stdout, re.M
    )
    # The host's own module has one function.
    if set(used) != {compiler} or len(used) < 2:
        sys.exit(f"V8 should compile all with {compiler}, but used {set(used)} {len(used)} times")


def measure(program: Path, commands: list[list[str]], rounds: int) -> list[Times]:
    """Gives each command's least times."""
    best: list[Times] = [{} for _ in commands]
    outputs = set()
    for _ in range(rounds):
        for command, times in zip(commands, best, strict=True):
            result = run([*command, str(program)])
            outputs.add(result.stdout)
            for phase, text in TIME.findall(result.stderr):
                times[phase] = min(float(text), times.get(phase, float("inf")))
    if len(outputs) != 1:
        sys.exit(f"the outputs of {program.name} differ: {outputs}")
    return best


def compare(
    compiler: str, commands: list[list[str]], programs: list[Path], phases: list[str], rounds: int
) -> None:
    titles = "".join(f"{phase + ' ms':>12}{compiler:>10}{'ratio':>8}" for phase in phases)
    print(f"{'program':16}{titles}", flush=True)
    ratios: dict[str, list[float]] = {phase: [] for phase in phases}
    for program in programs:
        kalua, v8 = measure(program, commands, rounds)
        row = f"{program.stem:16}"
        for phase, column in ratios.items():
            column.append(kalua[phase] / v8[phase])
            row += f"{kalua[phase]:12.2f}{v8[phase]:10.2f}{column[-1]:8.3f}"
        print(row, flush=True)
    means = (f"{statistics.geometric_mean(column):30.3f}" for column in ratios.values())
    print("geometric mean".ljust(16) + "".join(means))
    print("highest".ljust(16) + "".join(f"{max(column):30.3f}" for column in ratios.values()))
    print()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="of WASI commands, each NAME.wasm")
    parser.add_argument("programs", nargs="*", help="names of programs (default: all)")
    parser.add_argument("--kalua", default="build/example_wasm", help="the command, with options")
    parser.add_argument("--node", default="node", help="Node's binary")
    parser.add_argument("--against", choices=MATCHES, help="only this compiler (default: both)")
    parser.add_argument("--rounds", type=int, default=5, help="processes for each engine")
    parser.add_argument("--compile-only", action="store_true", help="run no program")
    options = parser.parse_intermixed_args()

    known = {program.stem: program for program in sorted(options.folder.glob("*.wasm"))}
    if not known:
        parser.error(f"{options.folder} has no .wasm file")
    for name in options.programs:
        if name not in known:
            parser.error(f"no program is named {name}; choose from {', '.join(known)}")
    if options.rounds < 1:
        parser.error("--rounds must be at least 1")
    programs = [known[name] for name in options.programs or known]
    phases = ["compile"] if options.compile_only else ["run", "compile"]
    shared = ["--compile-only"] if options.compile_only else []

    for compiler in [options.against] if options.against else MATCHES:
        v8_flags, kalua_flags = MATCHES[compiler]
        kalua = [*shlex.split(options.kalua), "--time", *kalua_flags]
        v8 = [options.node, *V8_FLAGS, *v8_flags, str(HOST)]
        check_compiler(compiler, v8, programs[0])
        compare(compiler, [kalua + shared, v8 + shared], programs, phases, options.rounds)


if __name__ == "__main__":
    main()
