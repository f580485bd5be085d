// The numbers of upstream Luau's bytecode, under the names that its listings use.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>

namespace kalua::vm::upstream {

inline constexpr int kOldestVersion = 3;
inline constexpr int kNewestVersion = 14;

/// Upstream may still change what these mean.
constexpr bool isExperimental(int version) {
    return (version >= 10 && version <= 13) || version == 100;
}

// clang-format off
enum class Op : uint8_t {
    Nop, Break, LoadNil, LoadB, LoadN, LoadK, Move, GetGlobal, SetGlobal, GetUpval, SetUpval,
    CloseUpvals, GetImport, GetTable, SetTable, GetTableKS, SetTableKS, GetTableN, SetTableN,
    NewClosure, NameCall, Call, Return, Jump, JumpBack, JumpIf, JumpIfNot, JumpIfEq, JumpIfLe,
    JumpIfLt, JumpIfNotEq, JumpIfNotLe, JumpIfNotLt, Add, Sub, Mul, Div, Mod, Pow, AddK, SubK, MulK,
    DivK, ModK, PowK, And, Or, AndK, OrK, Concat, Not, Minus, Length, NewTable, DupTable, SetList,
    ForNPrep, ForNLoop, ForGLoop, ForGPrepInext, FastCall3, ForGPrepNext, NativeCall, GetVarargs,
    DupClosure, PrepVarargs, LoadKX, JumpX, FastCall, Coverage, Capture, SubRK, DivRK, FastCall1,
    FastCall2, FastCall2K, ForGPrep, JumpXEqKNil, JumpXEqKB, JumpXEqKN, JumpXEqKS, IDiv, IDivK,
    GetUdataKS, SetUdataKS, NameCallUdata, NewClassMember, CallFB, CmpProto, FastPCall, NewClass,
};
inline constexpr int kOpCount = static_cast<int>(Op::NewClass) + 1;

/// For each opcode, whether a second word follows its first.
inline constexpr auto kHasSecondWord = [] {
    using enum Op;
    std::array<bool, 256> table{};
    for (const Op op : {
             GetGlobal, SetGlobal, GetImport, GetTableKS, SetTableKS, NameCall, JumpIfEq, JumpIfLe,
             JumpIfLt, JumpIfNotEq, JumpIfNotLe, JumpIfNotLt, NewTable, SetList, ForGLoop,
             FastCall3, LoadKX, FastCall2, FastCall2K, JumpXEqKNil, JumpXEqKB, JumpXEqKN, JumpXEqKS,
             GetUdataKS, SetUdataKS, NameCallUdata, NewClassMember, CallFB, CmpProto, NewClass,
         })
        table[static_cast<size_t>(op)] = true;
    return table;
}();

enum class ConstantKind : uint8_t {
    Nil, Boolean, Number, String, Import, Table, Closure, Vector, FilledTable, Integer, ClassShape,
    DoubleVector,
};

enum class TypeTag : uint8_t {
    Nil, Boolean, Number, String, Table, Function, Thread, Userdata, Vector, Buffer, Integer,
};
// clang-format on

enum class CaptureKind : uint8_t { Value, Reference, Upvalue };

/// Among a function's flags.
inline constexpr uint8_t kAsksForNative = 1 << 0 | 1 << 2; ///< for itself, or for a function in it
inline constexpr uint8_t kUsesExport = 1 << 4;

/// An instruction's first word. `d` overlays `b` and `c`, and `e` all three operands.
struct Word {
    uint32_t bits;

    [[nodiscard]] Op op() const { return static_cast<Op>(bits & 0xFF); }
    [[nodiscard]] int a() const { return static_cast<int>(bits >> 8 & 0xFF); }
    [[nodiscard]] int b() const { return static_cast<int>(bits >> 16 & 0xFF); }
    [[nodiscard]] int c() const { return static_cast<int>(bits >> 24); }
    [[nodiscard]] int d() const { return static_cast<int32_t>(bits) >> 16; }
    [[nodiscard]] int e() const { return static_cast<int32_t>(bits) >> 8; }
    [[nodiscard]] int length() const { return kHasSecondWord[bits & 0xFF] ? 2 : 1; }
};

} // namespace kalua::vm::upstream
