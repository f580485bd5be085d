// The opcodes that have a case of their own. The rest are rows in Numeric.cpp and Storage.cpp.
#pragma once

#include "Reader.h"

namespace wasm {

/// Those that follow the prefix have it in their upper byte.
enum class Opcode : uint16_t {
    Unreachable = 0x00,
    Nop = 0x01,
    Block = 0x02,
    Loop = 0x03,
    If = 0x04,
    Else = 0x05,
    End = 0x0b,
    Br = 0x0c,
    BrIf = 0x0d,
    BrTable = 0x0e,
    Return = 0x0f,
    Call = 0x10,
    CallIndirect = 0x11,
    ReturnCall = 0x12,
    ReturnCallIndirect = 0x13,
    Drop = 0x1a,
    Select = 0x1b,
    SelectTyped = 0x1c,
    LocalGet = 0x20,
    LocalSet = 0x21,
    LocalTee = 0x22,
    GlobalGet = 0x23,
    GlobalSet = 0x24,
    TableGet = 0x25,
    TableSet = 0x26,
    MemorySize = 0x3f,
    MemoryGrow = 0x40,
    I32Const = 0x41,
    I64Const = 0x42,
    F32Const = 0x43,
    F64Const = 0x44,
    I32Add = 0x6a,
    I32Sub = 0x6b,
    I32Mul = 0x6c,
    I64Add = 0x7c,
    I64Sub = 0x7d,
    I64Mul = 0x7e,
    RefNull = 0xd0,
    RefIsNull = 0xd1,
    RefFunc = 0xd2,
    Prefix = 0xfc,
    MemoryInit = 0xfc08,
    DataDrop = 0xfc09,
    MemoryCopy = 0xfc0a,
    MemoryFill = 0xfc0b,
    TableInit = 0xfc0c,
    ElemDrop = 0xfc0d,
    TableCopy = 0xfc0e,
    TableGrow = 0xfc0f,
    TableSize = 0xfc10,
    TableFill = 0xfc11,
};

/// Of an opcode's first byte: whether it is one that the runner has.
bool isSupported(Opcode opcode);

/// Names the extension that an opcode belongs to, or says that it is unknown.
[[noreturn]] void refuse(Opcode opcode, const Reader& reader);

} // namespace wasm
