#!/usr/bin/env python3
"""Checks that includes point down the layers, and that no class is spread over many files."""

import re
import sys
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

# From the top down. A file may include those of its own folder and of the folders after it.
LAYERS = {
    "VM/src": [
        "api",
        "interpreter",
        "lib",
        "instrument",
        "execution",
        "feedback",
        "objects",
        "compiler",
        "syntax",
        "upstream",
        "bytecode",
    ],
    "CodeGen/luau": ["", "report", "engine", "translate", "lower", "graph", "code"],
}
LIBRARIES = ["VM/src", "CodeGen/backend", "CodeGen/luau", "CLI"]
MOST_FILES_PER_CLASS = 3

INCLUDE = re.compile(r'^#include "([^"]+)"', re.MULTILINE)
MEMBER_DEFINITION = re.compile(r"^(?=\S)[^(\n/]*?\b([A-Z]\w*)::~?\w+\(", re.MULTILINE)


def sources(folder: Path) -> list[Path]:
    return sorted(path for path in folder.rglob("*") if path.suffix in (".cpp", ".h"))


def layer_of(path: Path) -> str:
    return path.parts[0] if len(path.parts) > 1 else ""


def upward_includes(library: Path, layers: list[str]) -> Iterator[str]:
    for path in sources(library):
        own = layer_of(path.relative_to(library))
        if own not in layers:
            yield f"{path}: its folder is not among the layers"
            continue
        for name in INCLUDE.findall(path.read_text()):
            if (library / name).exists() and layer_of(Path(name)) in layers[: layers.index(own)]:
                yield f"{path}: includes {name}, which is in a higher layer"


def spread_classes(library: Path) -> Iterator[str]:
    files: defaultdict[str, set[str]] = defaultdict(set)
    for path in sources(library):
        for name in MEMBER_DEFINITION.findall(path.read_text()):
            files[name].add(str(path.relative_to(library)))
    for name, paths in sorted(files.items()):
        if len(paths) > MOST_FILES_PER_CLASS:
            yield f"{library}: {name} is implemented in {', '.join(sorted(paths))}"


def main() -> int:
    root = Path(sys.argv[1] if len(sys.argv) > 1 else ".")
    faults = [fault for name in LAYERS for fault in upward_includes(root / name, LAYERS[name])]
    faults += [fault for name in LIBRARIES for fault in spread_classes(root / name)]
    for fault in faults:
        print(fault, file=sys.stderr)
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
