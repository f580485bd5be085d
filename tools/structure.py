#!/usr/bin/env python3
"""Checks the layers, the spread of classes, the entries of the API, and where systems differ."""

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
        "system",
    ],
    "Compiler/src": ["", "compiler", "syntax", "system"],
    "CodeGen/luau": ["", "report", "engine", "translate", "lower", "graph", "code", "system"],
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

# These build on every system, and so know of none outside their folder `system`.
PORTABLE = [*LIBRARIES, "CodeGen/absent", "examples/host", "examples/tiny"]
SYSTEMS = ["linux", "macos", "posix", "windows"]
# Headers in angle brackets that end in `.h`, and yet are on every system.
PORTABLE_HEADER = re.compile(r"(asmjit|fmt|sanitizer|kalua|Luau)/|lua|std\w+\.h|\w+intrin\.h")
SYSTEM_MACRO = re.compile(
    r"\b(_*WIN(32|64)|_MSC_\w+|_UCRT|__(MINGW|CYGWIN|APPLE|MACH|ELF|GLIBC|ANDROID|linux|unix)\w*"
    r"|__\w+BSD__|_POSIX_\w+|TARGET_OS_\w+|__has_include)\b"
)
CONDITION = re.compile(r"^\s*#\s*(?:el)?if(?:.*\\\n)*.*", re.MULTILINE)
ANGLED_INCLUDE = re.compile(r"^\s*#\s*include <([^>]+\.h)>", re.MULTILINE)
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


def system_dependencies(library: Path) -> Iterator[str]:
    for path in sources(library):
        folders = path.relative_to(library).parts[:-1]
        if folders[:1] == ("system",):
            if folders[1:] not in [(), *((name,) for name in SYSTEMS)]:
                yield f"{path}: its folder is not among {', '.join(SYSTEMS)}"
            continue
        if "system" in folders:
            yield f"{path}: a library has one folder named system, at its top"
        text = path.read_text()
        for condition in CONDITION.findall(text):
            if macro := SYSTEM_MACRO.search(condition):
                yield f"{path}: tests {macro[0]} outside the folder system"
        headers = [name for name in ANGLED_INCLUDE.findall(text) if not PORTABLE_HEADER.match(name)]
        headers += [name for name in INCLUDE.findall(text) if re.match(r"system/\w+/", name)]
        for name in headers:
            yield f"{path}: includes {name} outside the folder system"


def main() -> int:
    root = Path(sys.argv[1] if len(sys.argv) > 1 else ".")
    faults = [fault for name in LAYERS for fault in upward_includes(root / name, LAYERS[name])]
    faults += [fault for name in LIBRARIES for fault in spread_classes(root / name)]
    faults += [*unguarded_entries(root / "VM/src"), *unguarded_entries(root / "CodeGen/luau")]
    faults += [fault for name in PORTABLE for fault in system_dependencies(root / name)]
    for fault in faults:
        print(fault, file=sys.stderr)
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
