// The numbers from upstream's bytecode that hosts use for other things than decoding it.
#pragma once

// NOLINTBEGIN: the names are the interface.

/// The columns of bytecode summaries. These count Kalua's opcodes, so each name here stands for the
/// nearest of those, and its value is not upstream's. `kalua::opcodeNames` has all the columns.
// clang-format off
enum LuauOpcode {
    LOP_MOVE = 0, LOP_LOADNIL = 1, LOP_LOADB = 2, LOP_LOADK = 3, LOP_GETGLOBAL = 4,
    LOP_SETGLOBAL = 5, LOP_GETIMPORT = 6, LOP_GETUPVAL = 7, LOP_SETUPVAL = 9, LOP_GETTABLEKS = 13,
    LOP_SETTABLEKS = 14, LOP_GETTABLE = 15, LOP_SETTABLE = 16, LOP_GETTABLEN = 17,
    LOP_SETTABLEN = 18, LOP_NAMECALL = 19, LOP_DUPTABLE = 20, LOP_NEWTABLE = 21, LOP_SETLIST = 22,
    LOP_NEWCLOSURE = 23, LOP_DUPCLOSURE = 24, LOP_ADD = 25, LOP_SUB = 26, LOP_MUL = 27,
    LOP_DIV = 28, LOP_IDIV = 29, LOP_MOD = 30, LOP_POW = 31, LOP_ADDK = 32, LOP_SUBK = 33,
    LOP_MULK = 34, LOP_DIVK = 35, LOP_IDIVK = 36, LOP_MODK = 37, LOP_POWK = 38, LOP_SUBRK = 40,
    LOP_DIVRK = 42, LOP_MINUS = 43, LOP_NOT = 44, LOP_LENGTH = 45, LOP_CONCAT = 46, LOP_JUMP = 48,
    LOP_JUMPBACK = 49, LOP_JUMPIF = 50, LOP_JUMPIFNOT = 51, LOP_JUMPIFEQ = 52,
    LOP_JUMPIFNOTEQ = 53, LOP_JUMPIFLT = 54, LOP_JUMPIFNOTLT = 55, LOP_JUMPIFLE = 56,
    LOP_JUMPIFNOTLE = 57, LOP_FORNPREP = 68, LOP_FORNLOOP = 69, LOP_FORGPREP = 70,
    LOP_FORGLOOP = 71, LOP_FASTCALL = 73, LOP_CALL = 74, LOP_RETURN = 75, LOP_GETVARARGS = 76,
    LOP_COVERAGE = 77,
    LOP__COUNT = 81
};
// clang-format on

/// The versions of upstream's bytecode that `luau_load` takes, but for the experimental ones.
enum LuauBytecodeTag {
    LBC_VERSION_MIN = 3,
    LBC_VERSION_MAX = 14,
    LBC_TYPE_VERSION_MIN = 1,
    LBC_TYPE_VERSION_MAX = 3,
};

/// What the callbacks that describe a host's types return.
enum LuauBytecodeType {
    LBC_TYPE_NIL,
    LBC_TYPE_BOOLEAN,
    LBC_TYPE_NUMBER,
    LBC_TYPE_STRING,
    LBC_TYPE_TABLE,
    LBC_TYPE_FUNCTION,
    LBC_TYPE_THREAD,
    LBC_TYPE_USERDATA,
    LBC_TYPE_VECTOR,
    LBC_TYPE_BUFFER,
    LBC_TYPE_INTEGER,
    LBC_TYPE_ANY = 15,
    LBC_TYPE_TAGGED_USERDATA_BASE = 64,
    LBC_TYPE_TAGGED_USERDATA_END = 96,
    LBC_TYPE_OPTIONAL_BIT = 128,
    LBC_TYPE_INVALID = 256,
};
// NOLINTEND
