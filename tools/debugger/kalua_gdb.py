"""Adds the command `luau-backtrace` to GDB. Load it with `source`.

It only reads memory, so it serves a core file too. It needs no debug information: the library says
where everything lies, in the tables `kalua_vm_layout` and `kalua_jit_layout`. The head of
VM/src/execution/Frames.h explains the frames that it walks.
"""

from __future__ import annotations

import re
import struct
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

import gdb

LAYOUT_VERSION = 1
LAYOUT_ROW = struct.Struct("<40sqq")
WORD = 8
PAGE = 4096
# By hardware number.
X64_REGISTERS = "rax rcx rdx rbx rsp rbp rsi rdi r8 r9 r10 r11 r12 r13 r14 r15"
ARM64_REGISTERS = " ".join(f"x{number}" for number in range(31))
MOST_STACK_BYTES = 8 << 20
MOST_SIGNAL_FRAMES = 64
MOST_TEXT_BYTES = 1024
MOST_SOURCE_SHOWN = 60


class Unreadable(Exception):
    """A frame is half made, or overwritten."""


def read(address: int, size: int) -> bytes:
    if not PAGE <= address < 1 << 63:
        raise gdb.MemoryError(f"Cannot access memory at address {address:#x}")
    return bytes(gdb.selected_inferior().read_memory(address, size)) if size else b""


def number(address: int, size: int = WORD, signed: bool = False) -> int:
    return int.from_bytes(read(address, size), "little", signed=signed)


def printable(text: bytes) -> str:
    letters = text.decode(errors="backslashreplace")
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in letters)


def c_string(address: int) -> bytes:
    text = b""
    while len(text) < MOST_TEXT_BYTES and (letter := read(address + len(text), 1)) != b"\0":
        text += letter
    return text


class Layout:
    """The constants, sizes and fields that the library describes."""

    def __init__(self) -> None:
        self.rows: dict[str, tuple[int, int]] = {}
        if not self.load("kalua_vm_layout"):
            raise gdb.GdbError("There is no symbol kalua_vm_layout: is Kalua loaded, or stripped?")
        if self["version"] != LAYOUT_VERSION:
            raise gdb.GdbError("This script is for another version of Kalua.")
        self.load("kalua_jit_layout")

    def load(self, symbol: str) -> bool:
        try:
            found = gdb.execute(f"with language c -- output/x (long)&{symbol}", to_string=True)
        except gdb.error:
            return False
        address = int(found, 16)
        while True:
            name, value, size = LAYOUT_ROW.unpack(read(address, LAYOUT_ROW.size))
            if name[0] == 0:
                return True
            self.rows[name.rstrip(b"\0").decode()] = value, size
            address += LAYOUT_ROW.size

    def __getitem__(self, name: str) -> int:
        if name not in self.rows:
            raise gdb.GdbError(f"The program's description of itself lacks {name}.")
        return self.rows[name][0]

    def get(self, owner: int, field: str) -> int:
        """A number or a pointer, or where a span or a vector starts."""
        address = owner + self[field]
        size = min(self.rows[field][1], WORD)
        return number(address, size, signed=size == 4)

    def span(self, owner: int, field: str, item: str) -> range:
        """The addresses of the items of a `std::span`."""
        start, step = self.get(owner, field), self[item]
        return range(start, start + number(owner + self[field] + WORD) * step, step)

    def vector(self, owner: int, field: str, step: int) -> range:
        """The addresses of the items of a `std::vector`."""
        return range(self.get(owner, field), number(owner + self[field] + WORD), step)

    def string(self, string: int) -> bytes:
        size = min(self.get(string, "String.size"), MOST_TEXT_BYTES)
        return read(self.get(string, "String.bytes"), size)


class Registers:
    """The general registers of a machine frame."""

    def __init__(self, frame: gdb.Frame) -> None:
        self.is_arm64 = frame.architecture().name().startswith("aarch64")
        names = (ARM64_REGISTERS if self.is_arm64 else X64_REGISTERS).split()
        self.general = [int(frame.read_register(name)) % (1 << 64) for name in names]
        self.pc = frame.pc()
        self.sp = int(frame.read_register("sp"))

    def return_address(self) -> int:
        """Where it would return to, if it had just been called."""
        return self.general[-1] if self.is_arm64 else number(self.sp)


def stopped_registers() -> Registers:
    """Where the selected thread was stopped, or where the signal came that it is handling."""
    newest = gdb.newest_frame()
    frame = newest
    for _ in range(MOST_SIGNAL_FRAMES):
        try:
            older = frame.older()
        except gdb.error:
            break  # Without `--gdb`, the unwinder is lost from native code on.
        if older is None:
            break
        if frame.type() == gdb.SIGTRAMP_FRAME:
            return Registers(older)
        frame = older
    return Registers(newest)


def stack_words(registers: Registers) -> Iterator[int]:
    yield from registers.general
    address = registers.sp & -WORD
    while address < registers.sp + MOST_STACK_BYTES:
        try:
            page = read(address, PAGE - address % PAGE)
        except gdb.MemoryError:
            return  # The stack ends here.
        yield from memoryview(page).cast("Q")
        address += len(page)


def global_of(layout: Layout, thread: int) -> int | None:
    """None unless `thread` is a `lua_State`."""
    try:
        if thread % WORD or layout.get(thread, "Object.kind") != layout["Kind.Thread"]:
            return None
        state = layout.get(thread, "lua_State.global")
        main = layout.get(state, "Global.mainThread")
        return state if layout.get(main, "lua_State.global") == state else None
    except gdb.MemoryError:
        return None


def running_thread(layout: Layout, registers: Registers) -> int:
    """Nothing lists the states, but one that runs is named in a register or on the stack."""
    for word in stack_words(registers):
        if (state := global_of(layout, word)) and (thread := layout.get(state, "Global.running")):
            return thread
    raise gdb.GdbError("This thread is running no Luau. Select another, or give a lua_State*.")


class Position(NamedTuple):
    proto: int
    # Either is -1 if there is none.
    instruction: int
    caller: int


class NativeCode:
    """One compilation, read as CodeGen/luau/code/NativeCode.cpp reads it."""

    def __init__(self, layout: Layout, address: int) -> None:
        self.layout = layout
        self.address = address
        self.proto = layout.get(address, "NativeCode.proto")
        self.bytes = installed_range(layout, address + layout["NativeCode.installed"])

    @cached_property
    def own_positions(self) -> int:
        return len(self.layout.span(self.proto, "Proto.code", "Instruction"))

    def table(self, field: str, item: str) -> range:
        return self.layout.vector(self.address, f"NativeCode.{field}", self.layout[item])

    def position_from(self, address: int) -> Position:
        return Position(*(self.layout.get(address, f"Position.{f}") for f in Position._fields))

    def position(self, index: int) -> Position:
        if index < self.own_positions:
            return Position(self.proto, index, -1)
        pair = self.table("positions", "InlinedPosition")[index - self.own_positions]
        calls = self.table("inlinedCalls", "Position")
        call = self.position_from(calls[self.layout.get(pair, "InlinedPosition.first")])
        return call._replace(instruction=self.layout.get(pair, "InlinedPosition.second"))

    def safepoint(self, return_address: int) -> tuple[Position, int] | None:
        """Its position, and the slots to a callee's frame. See runtime/Safepoints.cpp."""
        table = self.address + self.layout["NativeCode.safepoints"]
        offsets, ids, records, width = read(table + self.layout["SafepointTable.columns"], 4)
        start = self.layout.get(table, "SafepointTable.bytes")
        end = start + width * self.layout.get(table, "SafepointTable.count")
        rows = range(start, end, max(width, 1))

        def address_of(row: int) -> int:
            return self.bytes.start + number(row + offsets, ids - offsets)

        index = bisect_left(rows, return_address, key=address_of)
        if index == len(rows) or address_of(rows[index]) != return_address:
            return None
        place = number(rows[index] + ids, records - ids)
        if place >= self.own_positions:
            info = self.table("infos", "SafepointInfo")[place - self.own_positions]
            place = self.layout.get(info, "SafepointInfo.position")
        return self.position(place), varint(end + number(rows[index] + records, width - records))

    def stretch(self, address: int) -> tuple[Position, int]:
        """The position of any byte, if that was recorded, and how far its frame has moved on."""
        get = self.layout.get
        stretches = self.table("stretches", "Stretch")
        offset = address - self.bytes.start
        index = bisect_right(stretches, offset, key=lambda row: get(row, "Stretch.offset"))
        nowhere = Position(self.proto, -1, -1)
        if index == 0:
            return nowhere, 0
        shift = get(stretches[index - 1], "Stretch.frameShift")
        if origin := get(stretches[index - 1] + self.layout["Stretch.origin"], "Origin.id"):
            return self.position_from(self.table("origins", "Position")[origin - 1]), shift
        return nowhere, shift


def installed_range(layout: Layout, installed: int) -> range:
    start = layout.get(installed, "InstalledCode.start")
    return range(start, start + layout.get(installed, "InstalledCode.size"))


def varint(address: int) -> int:
    byte = number(address, 1)
    return byte if byte < 0x80 else byte & 0x7F | varint(address + 1) << 7


class Frame(NamedTuple):
    base: int
    # None for the bottom frame.
    at: Position | None
    code: NativeCode | None = None
    # The return address of a native call that has yet to put it in its frame.
    return_address: int = 0


class State:
    """What the threads of a state share."""

    def __init__(self, layout: Layout, address: int) -> None:
        self.layout = layout
        self.address = address
        self.host_proto = address + layout["Global.hostProto"]
        self.jit = layout.get(address, "Global.jit")

    @cached_property
    def code(self) -> list[NativeCode]:
        """All that is installed, in order."""
        found = []
        proto = self.layout.get(self.address, "Global.loaded") if self.jit else 0
        while proto:
            if data := self.layout.get(proto, "Proto.jitData"):
                for version in self.layout.vector(data, "FunctionData.versions", WORD):
                    found.append(NativeCode(self.layout, number(version)))
            proto = self.layout.get(proto, "Proto.nextLoaded")
        return sorted(found, key=lambda code: code.bytes.start)

    def code_at(self, address: int) -> NativeCode | None:
        index = bisect_right(self.code, address, key=lambda code: code.bytes.start)
        return self.code[index - 1] if index and address in self.code[index - 1].bytes else None

    def is_shared_code(self, address: int) -> bool:
        return self.jit != 0 and any(
            address in installed_range(self.layout, self.jit + self.layout[part])
            for part in ("Engine.stubs", "Engine.routines")
        )

    def source(self, proto: int) -> str:
        chunk = self.layout.string(self.layout.get(proto, "Proto.source"))
        if chunk[:1] in (b"@", b"="):
            return printable(chunk[1:])
        shown = re.split(rb"[\r\n]", chunk)[0][:MOST_SOURCE_SHOWN]
        return f'[string "{printable(shown)}{"" if shown == chunk else "..."}"]'

    def describe(self, at: Position) -> str:
        get = self.layout.get
        if name := get(at.proto, "Proto.name"):
            text = printable(self.layout.string(name))
        else:
            text = "(main chunk)" if get(at.proto, "Proto.isMain") else "(anonymous)"
        text += f" at {self.source(at.proto)}"
        notes = self.layout.span(at.proto, "Proto.notes", "InstructionNote")
        if get(at.proto, "Proto.debugLevel") and 0 <= at.instruction < len(notes):
            text += f":{get(notes[at.instruction], 'InstructionNote.line')}"
        return text


class Walk:
    """The frames of one `lua_State`. Bases only go down, so it ends whatever it meets."""

    def __init__(self, state: State, thread: int) -> None:
        self.state = state
        self.layout = layout = state.layout
        self.thread = thread
        self.slot_size = layout["Value"]
        bottom = layout.get(thread, "lua_State.stack") + layout["frameHeader"] * self.slot_size
        end = layout.get(thread, "lua_State.stackEnd") + layout["stackSlack"] * self.slot_size
        self.bases = range(bottom, end + 1, self.slot_size)

    def lines(self, registers: Registers | None) -> Iterator[str]:
        """`registers` are those of the machine, if this is the thread that it runs."""
        frame = self.top_in_native_code(registers) if registers else None
        frame = frame or self.top(registers.general if registers else [])
        while frame.at is not None:
            yield from self.describe(frame, frame.at)
            caller = self.caller(frame, frame.at.proto if not frame.code else frame.code.proto)
            if caller.base >= frame.base:
                raise Unreadable
            frame = caller

    def describe(self, frame: Frame, at: Position) -> Iterator[str]:
        if frame.code:
            while at.caller >= 0:
                is_pcall = at.proto == self.state.host_proto
                yield f"{'pcall' if is_pcall else self.state.describe(at)} [inlined]"
                at = frame.code.position(at.caller)
            yield f"{self.state.describe(at)} [native]"
        elif at.proto != self.state.host_proto:
            yield f"{self.state.describe(at)} [interpreted]"
        else:
            name = self.layout.get(self.closure(frame.base), "Closure.hostName")
            yield f"{printable(c_string(name)) if name else '(anonymous)'} [C]"

    def slot(self, base: int, name: str) -> int:
        if base not in self.bases:
            raise Unreadable
        return number(base + self.layout[name] * self.slot_size)

    def closure(self, base: int) -> int:
        closure = self.slot(base, "closureSlot") & self.layout["payloadMask"]
        if self.layout.get(closure, "Object.kind") != self.layout["Kind.Closure"]:
            raise Unreadable
        return closure

    def top_in_native_code(self, registers: Registers) -> Frame | None:
        code = self.state.code_at(registers.pc)
        if not code and not self.state.is_shared_code(registers.pc):
            return None
        base = registers.general[self.layout["frameRegister"]]
        if code and registers.pc != code.bytes.start:
            at, shift = code.stretch(registers.pc)
            return Frame(base - shift, at, code)
        # Routines have no frame, and stubs and prologues have yet to put their return address away.
        address = registers.return_address()
        if code and self.returning_to(base, address):
            return Frame(base, Position(code.proto, -1, -1), code, address)
        return self.returning_to(base, address) or self.called_out(base, address)

    def top(self, registers: list[int]) -> Frame:
        get = self.layout.get
        base = get(self.thread, "lua_State.base")
        base -= get(self.thread, "lua_State.hiddenSlots") * self.slot_size
        pc = get(self.thread, "lua_State.pc")
        frame = self.stopped(base, pc, get(self.thread, "lua_State.returnAddress"))
        if frame.code or frame.at is None:
            return frame
        # The interpreter keeps its pc in a register, and stores it only for a slow path.
        code = self.layout.span(frame.at.proto, "Proto.code", "Instruction")
        return next((self.stopped(base, r) for r in registers if r - code.step in code), frame)

    def stopped(self, base: int, pc: int = 0, return_address: int = 0) -> Frame:
        """A frame that is at `pc`, or without one at the return address."""
        if base == self.bases.start:
            return Frame(base, None)
        proto = self.layout.get(self.closure(base), "Closure.proto")
        native = self.called_out(base, return_address) if return_address and not pc else None
        if native and native.code and native.code.proto == proto:
            return native
        code = self.layout.span(proto, "Proto.code", "Instruction")
        last = pc - code.step
        return Frame(base, Position(proto, code.index(last) if last in code else -1, -1))

    def called_out(self, base: int, address: int) -> Frame | None:
        """The native frame at `base`, which has called a helper or a routine."""
        code = self.state.code_at(address - 1)
        if not code:
            return None
        return Frame(base, (code.safepoint(address) or code.stretch(address - 1))[0], code)

    def returning_to(self, callee: int, address: int) -> Frame | None:
        """The native frame that has called the one at `callee`."""
        code = self.state.code_at(address - 1)
        call = code.safepoint(address) if code else None
        return Frame(callee - call[1] * self.slot_size, call[0], code) if call and call[1] else None

    def link(self, base: int) -> tuple[int, int, int]:
        """The kind of its caller, the base of that, and all its bits."""
        bits = self.slot(base, "linkSlot")
        distance = (bits >> self.layout["Link.distanceShift"]) * self.slot_size
        return bits & self.layout["Link.callerMask"], base - distance, bits

    def caller(self, callee: Frame, proto: int) -> Frame:
        layout = self.layout
        start = callee.base
        kind, base, bits = self.link(start)
        may_have_moved = layout.get(proto, "Proto.isVararg") and not callee.return_address
        if may_have_moved and kind == layout["Link.Vararg"]:
            start = base
            kind, base, bits = self.link(start)

        address = callee.return_address or self.slot(start, "returnSlot")
        if callee.code:
            # Native code writes no link, so only the return address tells whether there is one.
            is_native = address != layout.get(self.state.jit, "JitHooks.returnPoint")
        else:
            is_native = kind == layout["Link.Native"]
        if is_native:
            if frame := self.returning_to(start, address):
                return frame
            raise Unreadable

        header = start - layout["frameHeader"] * self.slot_size
        if kind == layout["Link.Interpreter"]:
            pc = bits // 2
            register = layout.get(pc - layout["Instruction"], "Instruction.a")
            return self.stopped(header - register * self.slot_size, pc)
        if kind in (layout["Link.SlowPath"], layout["Link.Operator"]):
            record = header - layout["SlowPathRecord"]
            pc = layout.get(record, "SlowPathRecord.pc")
            return self.stopped(base, pc, layout.get(record, "SlowPathRecord.returnAddress"))
        return self.stopped(base)


class Backtrace(gdb.Command):
    """Print the Luau stack of the selected thread, and of the coroutines that wait for it.

    Usage: luau-backtrace [STATE]
    STATE is a lua_State* to start from instead, such as a suspended coroutine."""

    def __init__(self) -> None:
        super().__init__("luau-backtrace", gdb.COMMAND_STACK, gdb.COMPLETE_EXPRESSION)

    def invoke(self, argument: str, from_tty: bool) -> None:
        self.dont_repeat()
        try:
            registers = stopped_registers()
            given = int(gdb.parse_and_eval(argument)) if argument else None
        except gdb.error as error:
            raise gdb.GdbError(str(error)) from None
        layout = Layout()
        thread = running_thread(layout, registers) if given is None else given
        address = global_of(layout, thread)
        if address is None:
            raise gdb.GdbError(f"{thread:#x} is not a lua_State.")

        state = State(layout, address)
        running = layout.get(address, "Global.running")
        level = 0
        seen: set[int] = set()
        while thread and thread not in seen:
            gdb.write(f"{'Resumed by ' if seen else ''}lua_State {thread:#x}\n")
            seen.add(thread)
            try:
                for line in Walk(state, thread).lines(registers if thread == running else None):
                    gdb.write(f"#{level:<3}{line}\n")
                    level += 1
            except (Unreadable, gdb.MemoryError, IndexError):
                gdb.write("The next frame cannot be read: it is half made, or overwritten.\n")
            is_active = layout.get(thread, "lua_State.isActive")
            thread = layout.get(thread, "lua_State.outer") if is_active else 0


Backtrace()
