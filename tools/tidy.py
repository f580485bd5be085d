#!/usr/bin/env python3
"""Runs clang-tidy on many sources for the price of few.

clang-tidy spends nearly all its time on the standard headers, so sources with the same flags are
checked together, as one translation unit. Constants that they name alike are renamed by macros;
a source with any other clash is found by a quick parse, and put off to a later unit. A source that
passed is not checked again until it, a header of its unit, its flags or the configuration changes.

A source for another system is in no target here. It borrows the flags of its nearest neighbour, and
is parsed with that system's headers.
"""

import argparse
import functools
import hashlib
import json
import os
import re
import shlex
import subprocess
import sys
import tempfile
from collections import Counter, defaultdict
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
CONFIGURATION = ROOT / ".clang-tidy"
MINGW = "x86_64-w64-mingw32-g++-posix"
LINUX_FLAGS = ("-msse4.1", "-fPIC", "-fno-semantic-interposition")

Flags = tuple[str, ...]


def read_flags(build: Path) -> dict[Path, Flags]:
    flags = {}
    for entry in json.loads((build / "compile_commands.json").read_text()):
        words = shlex.split(entry["command"])
        flags[Path(entry["file"]).resolve()] = tuple(words[1 : words.index("-o")])
    return flags


def windows_flags() -> Flags:
    """Clang cannot find Debian's MinGW library by itself."""
    library = subprocess.check_output([MINGW, "-print-file-name=include/c++"], text=True).strip()
    return (
        "--target=x86_64-w64-mingw32",
        *("-isystem", library, "-isystem", f"{library}/x86_64-w64-mingw32"),
        *("-DNOMINMAX", "-DWIN32_LEAN_AND_MEAN", "-msse4.1"),
    )


def macos_flags(zig: Path) -> Flags:
    """Apple's C headers are zig's. Its libc++ is too new for this Clang, which has its own."""
    resources = Path(subprocess.check_output(["clang++", "-print-resource-dir"], text=True).strip())
    return (
        *("--target=arm64-apple-macos13.3", "-nostdlibinc"),
        *("-isystem", str(resources.parents[2] / "include/c++/v1")),
        *("-idirafter", str(zig / "lib/zig/libc/include/any-macos-any")),
    )


def flags_for(file: Path, flags: dict[Path, Flags], systems: dict[str, Flags]) -> Flags:
    """A header, or a source for another system, borrows those of the nearest source."""
    other = systems.get(file.parent.name) if file.parent.parent.name == "system" else None
    if file.suffix != ".h" and other is None:
        if file not in flags:
            sys.exit(f"{file} is not part of any CMake target")
        return flags[file]

    def nearness(source: Path) -> tuple[int, bool]:
        return len(os.path.commonpath([source, file])), source.stem == file.stem

    borrowed = flags[max(flags, key=nearness)]
    if other is None:
        return borrowed
    kept = (flag for flag in borrowed if flag not in LINUX_FLAGS)
    # The libraries that are the same on every system are there, behind this system's C library.
    return (*kept, *other, "-idirafter", "/usr/include")


@functools.cache
def content_of(file: Path) -> bytes:
    return file.read_bytes() if file.exists() else b""


class Stamps:
    """Remembers the files that passed, and what they depended on."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.version = subprocess.check_output(["clang-tidy", "--version"])
        folder.mkdir(exist_ok=True)

    def place_of(self, file: Path) -> Path:
        return self.folder / hashlib.sha256(bytes(file)).hexdigest()

    def digest(self, file: Path, flags: Flags, headers: list[str]) -> str:
        digest = hashlib.sha256(self.version + repr(flags).encode())
        for part in [CONFIGURATION, file, *map(Path, headers)]:
            digest.update(content_of(part))
        return digest.hexdigest()

    def has_passed(self, file: Path, flags: Flags) -> bool:
        if not self.place_of(file).exists():
            return False
        digest, *headers = self.place_of(file).read_text().splitlines()
        return digest == self.digest(file, flags, headers)

    def record(self, file: Path, flags: Flags, headers: list[str]) -> None:
        self.place_of(file).write_text("\n".join([self.digest(file, flags, headers), *headers]))


def run(*command: str | Path) -> subprocess.CompletedProcess[str]:
    return subprocess.run(command, capture_output=True, text=True, errors="replace", check=False)


def shared_constants(files: list[Path]) -> set[str]:
    """Those that several of the sources define, and that no header mentions."""
    definition = re.compile(rb"^(?:constexpr|const) [^=({]*\b(k[A-Z]\w*)", re.M)
    counts = Counter(name for file in files for name in set(definition.findall(content_of(file))))
    headers = b"".join(map(content_of, ROOT.glob("*/**/*.h")))
    return {name.decode() for name, count in counts.items() if count > 1 and name not in headers}


def write_unit(unit: Path, files: list[Path], renamed: set[str]) -> None:
    lines = []
    for number, file in enumerate(files):
        lines += [f"#undef {name}\n#define {name} {name}{number}" for name in renamed]
        lines.append(f'#include "{file}" // NOLINT(bugprone-suspicious-include)')
    unit.write_text("\n".join(lines) + "\n")


def gather(unit: Path, files: list[Path], flags: Flags) -> tuple[list[Path], list[str]]:
    """Writes a unit of as many of the files as parse together. Gives them, and their headers."""
    listing = unit.with_suffix(".d")
    parse = ["clang++", *flags, "-fsyntax-only", "-ferror-limit=0", "-w", "-MMD", "-MF"]
    renamed = shared_constants(files)
    while True:
        write_unit(unit, files, renamed)
        errors = run(*parse, listing, unit).stderr
        if not errors or len(files) == 1:
            names = shlex.split(listing.read_text().replace("\\\n", "")) if not errors else []
            return files, [name for name in names if name.endswith(".h")]
        blamed = set(map(Path, re.findall(r"^(/.*?):\d+:\d+: (?:fatal )?error", errors, re.M)))
        innocent = [file for file in files if file not in blamed]
        files = innocent if 0 < len(innocent) < len(files) else files[: len(files) // 2]


def check(files: list[Path], flags: Flags, stamps: Stamps) -> bool:
    is_clean = True
    with tempfile.TemporaryDirectory() as folder:
        unit = Path(folder, "Unit.cpp")
        while files:
            members, headers = gather(unit, files, flags)
            result = run(
                "clang-tidy", "--quiet", f"--config-file={CONFIGURATION}", unit, "--", *flags
            )
            if result.returncode == 0:
                for member in members:
                    stamps.record(member, flags, headers)
            else:
                print(result.stdout or result.stderr, end="", flush=True)
                is_clean = False
            files = [file for file in files if file not in members]
    return is_clean


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, required=True, help="has compile_commands.json")
    parser.add_argument("--zig", type=Path, required=True, help="where zig is installed")
    parser.add_argument("--jobs", type=int, default=os.cpu_count())
    parser.add_argument("files", type=Path, nargs="*")
    arguments = parser.parse_args()

    known_flags = read_flags(arguments.build)
    systems = {"windows": windows_flags(), "macos": macos_flags(arguments.zig.resolve())}
    stamps = Stamps(arguments.build / "passed")
    alike: dict[Flags, list[Path]] = defaultdict(list)
    for file in sorted(file.resolve() for file in arguments.files):
        flags = flags_for(file, known_flags, systems)
        if not stamps.has_passed(file, flags):
            alike[flags].append(file)

    largest_first = sorted(alike, key=lambda flags: -len(alike[flags]))
    with ThreadPoolExecutor(arguments.jobs) as pool:
        results = list(pool.map(lambda flags: check(alike[flags], flags, stamps), largest_first))
    checked = sum(map(len, alike.values()))
    print(f"clang-tidy checked {checked} files; {len(arguments.files) - checked} are unchanged")
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
