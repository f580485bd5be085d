#!/usr/bin/env python3
"""Checks the layers, that no class is spread over many files, and the entries of the API."""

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
        "upstream",
        "bytecode",
    ],
    "Compiler/src": ["", "compiler", "syntax"],
    "CodeGen/luau": ["", "report", "engine", "translate", "lower", "graph", "code"],
}
LIBRARIES = ["VM/src", "CodeGen/backend", "CodeGen/luau", "Compiler/src", "Require/src", "CLI"]
MOST_FILES_PER_CLASS = 3
# These can neither raise an error nor run any code, so they need no KALUA_ENTER.
HARMLESS_ENTRIES = """
    lua_absindex lua_callbacks lua_clock lua_close lua_costatus lua_getallocf lua_getreadonly
    lua_getthreaddata lua_gettop lua_isLfunction lua_iscfunction lua_isinteger64 lua_isstring
    lua_isthreadreset lua_isuserdata lua_isyieldable lua_lightuserdatatag lua_mainthread
    lua_newstate lua_setsafeenv lua_setthreaddata lua_singlestep lua_status lua_toboolean
    lua_tobuffer lua_tocfunction lua_tointeger64 lua_tolightuserdata lua_tolightuserdatatagged
    lua_tothread lua_touserdata lua_touserdatatagged lua_tovector lua_type lua_typename
    lua_userdatatag luaL_newstate luau_codegen_supported
    luau_disable_jit_inliner luau_enable_jit_inliner
"""

INCLUDE = re.compile(r'^#include "([^"]+)"', re.MULTILINE)
MEMBER_DEFINITION = re.compile(r"^(?=\S)[^(\n/]*?\b([A-Z]\w*)::~?\w+\(", re.MULTILINE)
ENTRY = re.compile(r"^\w[^(\n]*[ *](lua(?:L|u|open)?_\w+)\([^{;]*\{\n(.*?)^\}", re.M | re.S)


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


def unguarded_entries(library: Path) -> Iterator[str]:
    for path in sources(library):
        for name, body in ENTRY.findall(path.read_text()):
            is_guarded = body.startswith(f"    KALUA_ENTER({name},") or re.search(
                r"\benter\w*\(\s*L", body
            )
            if not is_guarded and name not in HARMLESS_ENTRIES.split():
                yield f"{path}: {name} does not start with KALUA_ENTER"


def main() -> int:
    root = Path(sys.argv[1] if len(sys.argv) > 1 else ".")
    faults = [fault for name in LAYERS for fault in upward_includes(root / name, LAYERS[name])]
    faults += [fault for name in LIBRARIES for fault in spread_classes(root / name)]
    faults += [*unguarded_entries(root / "VM/src"), *unguarded_entries(root / "CodeGen/luau")]
    for fault in faults:
        print(fault, file=sys.stderr)
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
