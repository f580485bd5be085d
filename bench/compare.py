#!/usr/bin/env python3
"""Compare Kalua with its peers on upstream Luau's bench/tests, or on real programs.

measures:
  real     each script in the folder as a whole process, where it lies; all must print the same
  cold     the whole process with one repeat, compilation included, and its peak memory
  warm     the best repeat in one process, of as many as take the first engine a second
  compile  time and code size (data and exit tables included) for every source in the folder
  check    one run of each program, to see that it passes its own checks

Ratios are the baseline's figure over the engine's, so more is better. A mean is geometric, and
each ratio in it is capped at 10, so that work optimized away cannot carry it.
"""

from __future__ import annotations

import argparse
import json
import os
import re
import resource
import shlex
import shutil
import signal
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

RATIO_CAP = 10.0
MEASURES = ("real", "cold", "warm", "compile", "check")
PEERS = ("luau", "codegen", "luajit")
LEVELS = ("0", "1", "2")
MODES = {
    "off": ["--jit=off"],
    "auto": ["--jit=auto"],
    "slices": ["--jit=auto", "--compile-thread=off"],
    "eager": ["--jit=eager"],
}
FASTER_PEER = "upstream's faster mode"
MOST_REPEATS = 2000

# The first two use classes; the checks of the others depend on upstream's hash order.
EXCLUDED = {"chess-classes", "n-body-oop-classes", "compiler-physics", "sarcasm-med-x64"}

# Stands in for the module that the programs require. One that times itself returns the seconds.
SUPPORT = """
return {
    runCode = function(body)
        local best = math.huge
        for _ = 1, %d do
            collectgarbage()
            local start = os.clock()
            local seconds = body() or os.clock() - start
            best = math.min(best, seconds)
        end
        print(string.format("\\nbest-seconds %%.9f", best))
    end,
}
"""

Figures = dict[str, float]


class RunError(Exception):
    """A program failed, or gave no result in time."""


@dataclass(frozen=True)
class Engine:
    name: str
    command: list[str]
    is_kalua: bool = False
    # For one that runs upstream's bytecode: what writes that, and the engine that runs the source.
    compiler: tuple[str, ...] = ()
    twin: str = ""


@dataclass
class Results:
    """Every figure of one measure, by program and then by engine."""

    figures: dict[str, dict[str, Figures]] = field(default_factory=dict)
    failures: list[str] = field(default_factory=list)


@dataclass
class Workspace:
    """A temporary copy of the programs, beside a support module of our own."""

    root: Path
    timeout: float
    least_repeats: int
    # By program, from the first engine that ran it.
    repeats: dict[str, int] = field(default_factory=dict)
    outputs: dict[str, str] = field(default_factory=dict)
    # By engine and program.
    peaks: dict[tuple[str, str], float] = field(default_factory=dict)

    def set_repeats(self, repeats: int) -> None:
        (self.root / "bench_support.lua").write_text(SUPPORT % repeats)

    def file_for(self, engine: Engine, program: str) -> str:
        if not engine.compiler:
            return program
        name = str(Path(program).with_suffix(f".{engine.compiler[-1].lstrip('-')}.luauc"))
        with (self.root / name).open("wb") as bytecode:
            subprocess.run([*engine.compiler, program], cwd=self.root, stdout=bytecode, check=True)
        return name

    def run(self, command: list[str]) -> tuple[str, float]:
        """Return the command's output and the seconds that it took."""
        start = time.perf_counter()
        with subprocess.Popen(
            command,
            cwd=self.root,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            errors="replace",
            start_new_session=True,
        ) as process:
            try:
                output, errors = process.communicate(timeout=self.timeout)
            except subprocess.TimeoutExpired:
                raise RunError(f"no result in {self.timeout:g} s") from None
            finally:
                if process.returncode is None:
                    os.killpg(process.pid, signal.SIGKILL)
        seconds = time.perf_counter() - start
        if process.returncode != 0:
            reason = errors.strip().partition("\n")[0][:200]
            raise RunError(f"status {process.returncode}: {reason}")
        return output, seconds

    def run_with_peak(self, command: list[str]) -> tuple[str, float, float]:
        """As `run`, with the command's peak memory in megabytes."""
        # A child inherits the peak memory of its parent, so that takes a run under a small one.
        peak = self.root / "peak.txt"
        output, seconds = self.run(["time", "-f", "%M", "-o", str(peak), *command])
        return output, seconds, int(peak.read_text()) / 1024


def reported_seconds(output: str) -> float:
    """Sum the best times of a program, which may have several parts."""
    parts = re.findall(r"^best-seconds (\S+)$", output, re.MULTILINE)
    if not parts:
        raise RunError("it never reached runCode")
    return sum(map(float, parts))


def measure_warm(workspace: Workspace, engine: Engine, program: str) -> Figures:
    command = [*engine.command, workspace.file_for(engine, program)]

    def best_of(repeats: int) -> float:
        workspace.set_repeats(repeats)
        return reported_seconds(workspace.run(command)[0])

    if program not in workspace.repeats:
        in_a_second = int(1 / max(best_of(1), 1 / MOST_REPEATS))
        workspace.repeats[program] = max(workspace.least_repeats, in_a_second)
    return {"ms": 1000 * best_of(workspace.repeats[program])}


def run_whole(workspace: Workspace, engine: Engine, program: str) -> tuple[str, Figures]:
    command = [*engine.command, workspace.file_for(engine, program)]
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    output, seconds = workspace.run(command)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    busy = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
    if (engine.name, program) not in workspace.peaks:
        _, _, peak = workspace.run_with_peak(command)
        workspace.peaks[engine.name, program] = peak
    megabytes = workspace.peaks[engine.name, program]
    return output, {"ms": 1000 * seconds, "cpu": 1000 * busy, "MB": megabytes}


def measure_cold(workspace: Workspace, engine: Engine, program: str) -> Figures:
    workspace.set_repeats(1)
    output, figures = run_whole(workspace, engine, program)
    reported_seconds(output)
    return figures


def measure_real(workspace: Workspace, engine: Engine, program: str) -> Figures:
    output, figures = run_whole(workspace, engine, program)
    if output != workspace.outputs.setdefault(program, output):
        raise RunError("its output differs from the first engine's")
    return figures


def measure_compile(workspace: Workspace, engine: Engine, source: str) -> Figures:
    """The time is that of the whole process, from source text to machine code."""
    seconds = min(workspace.run([*engine.command, source])[1] for _ in range(3))
    stats = workspace.root / "stats.json"
    layout = "--codegen-stats=json" if engine.is_kalua else "--record-stats=total"
    workspace.run([*engine.command, layout, f"--stats-file={stats}", source])
    report = json.loads(stats.read_text())
    if engine.is_kalua:
        if report["lowerStats"]["skippedFunctions"]:
            raise RunError("a function was skipped, so the size is not comparable")
        size = sum(row["asmSize"] + row["dataSize"] for row in report["lowerStats"]["functions"])
    else:
        size = report["codegen"]
    if size == 0:
        raise RunError("no code was generated")
    return {"ms": 1000 * seconds, "KB": size / 1024}


def collect(
    workspace: Workspace,
    measure: Callable[[Workspace, Engine, str], Figures],
    engines: list[Engine],
    programs: list[str],
    rounds: int,
) -> Results:
    """Run the engines alternately, keep the least of each figure, and print a row per program."""
    results = Results()
    print(f"{'':36}" + "".join(f"{engine.name:>30}" for engine in engines))
    for program in programs:
        samples: dict[str, list[Figures]] = {engine.name: [] for engine in engines}
        for _ in range(rounds):
            for engine in [each for each in engines if each.name in samples]:
                try:
                    samples[engine.name].append(measure(workspace, engine, program))
                except RunError as error:
                    del samples[engine.name]
                    if engine.is_kalua:
                        results.failures.append(f"{program} under {engine.name}: {error}")
        row = {
            name: {unit: min(sample[unit] for sample in taken) for unit in taken[0]}
            for name, taken in samples.items()
        }
        if measure is measure_real and "luau" in row and "codegen" in row:
            row[FASTER_PEER] = min(row["luau"], row["codegen"], key=lambda figures: figures["ms"])
        label = Path(program).name if measure is measure_real else program.removeprefix("tests/")
        results.figures[label] = row
        cells = (format_cell(row.get(engine.name)) for engine in engines)
        print(f"{label[-36:]:36}" + "".join(f"{cell:>30}" for cell in cells), flush=True)
    return results


def format_cell(figures: Figures | None) -> str:
    if figures is None:
        return "failed"
    return " ".join(f"{value:.4g} {unit}" for unit, value in figures.items())


def print_means(results: Results, engines: list[Engine]) -> None:
    """Compare each Kalua with every engine listed before it, on the programs that both ran."""
    for index, engine in enumerate(engines):
        earlier = [other.name for other in engines[:index] if not other.twin]
        baselines = [engine.twin] if engine.twin else [FASTER_PEER, *earlier]
        for baseline in baselines if engine.is_kalua else []:
            pairs = {
                program: (row[baseline], row[engine.name])
                for program, row in results.figures.items()
                if baseline in row and engine.name in row
            }
            if not pairs:
                continue
            both = list(pairs.values())
            means = ", ".join(format_mean(both, unit) for unit in both[0][0])
            least, worst = min((ratio(a["ms"], b["ms"]), name) for name, (a, b) in pairs.items())
            print(f"{engine.name} against {baseline}: {means} over {len(pairs)} files")
            print(f"  the worst is {worst}, at {least:.2f}x in time")


def format_mean(pairs: list[tuple[Figures, Figures]], unit: str) -> str:
    mean = statistics.geometric_mean(ratio(old[unit], new[unit]) for old, new in pairs)
    if unit in ("ms", "cpu"):
        return f"{mean:.2f}x in {'time' if unit == 'ms' else 'processor time'}"
    before, after = (statistics.fmean(pair[side][unit] for pair in pairs) for side in (0, 1))
    return f"{mean:.2f}x in size ({after:.2f} {unit} on average, against {before:.2f})"


def ratio(baseline: float, figure: float) -> float:
    resolution = 0.001  # of os.clock, in milliseconds
    return min(RATIO_CAP, max(baseline, resolution) / max(figure, resolution))


def from_bytecode(options: argparse.Namespace, twin: Engine) -> list[Engine]:
    return [
        Engine(
            f"{twin.name} from -O{level}",
            twin.command,
            is_kalua=True,
            compiler=(options.luau_compile, "--binary", f"-O{level}"),
            twin=twin.name,
        )
        for level in options.bytecode
    ]


def select_engines(options: argparse.Namespace, measure: str) -> list[Engine]:
    extra = shlex.split(options.kalua_flags)
    builds = [
        (f"kalua{index + 1}" if len(options.kalua) > 1 else "kalua", binary)
        for index, binary in enumerate(options.kalua)
    ]
    if measure == "compile":
        peers = [Engine("luau-compile", [options.luau_compile, "--codegennull", "-O2", "-t1"])]
        ours = [Engine(name, [binary, "compile", "-O2", *extra], True) for name, binary in builds]
    else:
        known = [
            Engine("luau", [options.luau, "-O2"]),
            Engine("codegen", [options.luau, "-O2", "--codegen"]),
            Engine("luajit", [options.luajit, "-e", "bit32=bit"]),
        ]
        peers = [peer for peer in known if peer.name in options.peers and measure != "check"]
        ours = [
            Engine(f"{name} {mode}", [binary, "-O2", *MODES[mode], *extra], True)
            for name, binary in builds
            for mode in options.modes
        ]
        ours = [each for engine in ours for each in (engine, *from_bytecode(options, engine))]
    return [peer for peer in peers if peer.command[0]] + ours


def select_scripts(folder: Path, patterns: list[str]) -> list[str]:
    wanted = re.compile("|".join(patterns))
    return sorted(str(path.resolve()) for path in folder.glob("*.lua*") if wanted.search(path.name))


def select_files(root: Path, patterns: list[str], measure: str) -> list[str]:
    def is_wanted(path: Path) -> bool:
        name = str(path.relative_to(root / "tests"))
        if patterns and not any(re.search(pattern, name) for pattern in patterns):
            return False
        if measure == "compile":
            return not path.stem.endswith("-classes")
        return path.stem not in EXCLUDED and b"runCode" in path.read_bytes()

    sources = [path for path in (root / "tests").rglob("*") if path.suffix in (".lua", ".luau")]
    return sorted(str(path.relative_to(root)) for path in sources if is_wanted(path))


def executable(name: str) -> str:
    found = shutil.which(name)
    if found is None:
        raise argparse.ArgumentTypeError(f"{name} is not an executable file")
    return os.path.abspath(found)


def list_of(choices: tuple[str, ...]) -> Callable[[str], list[str]]:
    def parse(text: str) -> list[str]:
        names = text.split(",")
        if not set(names) <= set(choices):
            raise argparse.ArgumentTypeError(f"choose from {','.join(choices)}")
        return names

    return parse


def positive(text: str) -> int:
    if int(text) < 1:
        raise argparse.ArgumentTypeError("it must be at least 1")
    return int(text)


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    add = parser.add_argument
    add("folder", type=Path, help="bench/tests of an upstream Luau checkout, or real programs")
    add("--kalua", type=executable, action="append", help="build/kalua; repeat to compare builds")
    add("--luau", type=executable, help="upstream's luau, for the peers luau and codegen")
    add("--luau-compile", type=executable, help="upstream's luau-compile")
    add("--luajit", type=executable, help="LuaJIT 2.1")
    add("--measure", type=list_of(MEASURES), default=["warm"], help="a list; warm by default")
    add("--modes", type=list_of(tuple(MODES)), default=["auto"], help=f"of {','.join(MODES)}")
    add("--peers", type=list_of(PEERS), default=PEERS, help="a list; all that have a binary")
    add("--bytecode", type=list_of(LEVELS), default=[], help="levels for luau-compile, as 0,2")
    add("--filter", action="append", default=[], metavar="REGEX", help="on paths; repeatable")
    add("--kalua-flags", default="", metavar="FLAGS", help="as --kalua-flags='--cpu=baseline'")
    add("--repeats", type=positive, default=5, help="the fewest repeats in a warm process")
    add("--rounds", type=positive, default=1, help="processes per engine; the best counts")
    add("--timeout", type=positive, default=300, help="seconds for one process")
    add("--json", type=Path, metavar="FILE", help="also write every figure there")
    options = parser.parse_args()
    if not options.folder.is_dir():
        parser.error(f"{options.folder} is not a folder")
    if options.bytecode and (not options.luau_compile or "real" in options.measure):
        parser.error("--bytecode needs --luau-compile, and does not go with the measure real")
    try:
        options.kalua = options.kalua or [executable(f"{Path(__file__).parents[1]}/build/kalua")]
        if {"real", "cold", "check"} & set(options.measure):
            executable("time")
    except argparse.ArgumentTypeError as error:
        parser.error(str(error))
    return options


def main() -> int:
    options = parse_options()
    measures = {"real": measure_real, "warm": measure_warm, "compile": measure_compile}
    everything: dict[str, Results] = {}
    with tempfile.TemporaryDirectory(prefix="kalua-compare-") as folder:
        workspace = Workspace(Path(folder), options.timeout, options.repeats)
        shutil.copytree(options.folder, workspace.root / "tests")
        for name in options.measure:
            if name == "real":
                files = select_scripts(options.folder, options.filter)
            else:
                files = select_files(workspace.root, options.filter, name)
            if not files:
                sys.exit(f"no program in {options.folder} matches")
            engines = select_engines(options, name)
            print(f"\n{name}")
            results = collect(
                workspace, measures.get(name, measure_cold), engines, files, options.rounds
            )
            if name != "check":
                print_means(results, engines)
            for failure in results.failures:
                print(f"FAILED {failure}")
            everything[name] = results
    if options.json:
        figures = {name: results.figures for name, results in everything.items()}
        options.json.write_text(json.dumps(figures, indent=1) + "\n")
    return 1 if any(results.failures for results in everything.values()) else 0


if __name__ == "__main__":
    sys.exit(main())
