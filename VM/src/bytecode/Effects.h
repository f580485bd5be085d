// What an instruction does to registers, and where control goes from it.
#pragma once

#include "bytecode/Module.h"

#include <span>

namespace kalua::vm::bytecode {

/// An open list of values (kMultiple) is in none of these sets: only the registers before it are.
struct Effects {
    RegisterSet reads;
    RegisterSet writes;
    /// These are left with no meaningful value, unless they are among `writes`.
    int destroysFrom = 0;
    int destroysTo = 0;

    /// Takes out of a set all that the instruction writes or destroys.
    void removeChanged(RegisterSet& set) const {
        set.remove(writes.view());
        set.removeRange(destroysFrom, destroysTo);
    }
};

/// `at` points into a function's code, since neighbours tell where an open list starts. `captures`
/// are those of the child that a closure instruction makes, and matter to no other.
///
/// `Builtin` is described as it goes on to its Call: it writes the arguments. `IterNext` is
/// described as it calls a function: it writes the variables and destroys the registers above.
/// `header` is for code that is still on its way from upstream's, whose calls have none.
Effects effectsOf(const Instruction* at, std::span<const Capture> captures = {},
                  int header = kFrameHeader);

/// The same for an instruction of a function whose children are in `module`.
Effects effectsOf(const Module& module, const Function& function, size_t index);

/// Of an instruction with `trait::kResults`. It may be kMultiple.
constexpr int resultCountOf(Instruction instruction) {
    return infoOf(instruction.op).c == OperandRole::Immediate ? instruction.c : instruction.b;
}

constexpr bool leavesOpenList(Instruction instruction) {
    return infoOf(instruction.op).has(trait::kResults) && resultCountOf(instruction) == kMultiple;
}

/// Whether it takes the list of values that the instruction before it has left.
constexpr bool takesOpenList(Instruction instruction) {
    switch (instruction.op) {
    case Opcode::Builtin: return BuiltinCall::decode(instruction).count == kMultiple;
    case Opcode::Call:
    case Opcode::Return: return instruction.b == kMultiple;
    case Opcode::SetList: return instruction.c == kMultiple;
    default: return false;
    }
}

/// The first register of all the values that a Call, Return or SetList takes.
constexpr int firstListed(Instruction taker, int header = kFrameHeader) {
    return taker.op == Opcode::SetList ? taker.b
                                       : taker.a + (taker.op == Opcode::Call ? header : 0);
}

/// The first register of the open list that the Builtin, Call, Return or SetList at `at` takes.
int openListStart(const Instruction* at);

/// Distances in instructions: 1 is the next one. Two of them may be equal.
struct Successors {
    std::array<int32_t, 3> offsets{};
    int count = 0;

    [[nodiscard]] const int32_t* begin() const { return offsets.data(); }
    [[nodiscard]] const int32_t* end() const { return offsets.data() + count; }
};

constexpr bool hasJump(Opcode op) {
    return infoOf(op).d == Wide::Jump || infoOf(op).d == Wide::JumpAndConstant;
}

/// `Builtin` may skip its Call, with that Call's effects. `IterNext` skips its IterCheck at the end
/// of a table, and then writes no variable.
constexpr Successors successorsOf(Instruction instruction) {
    const int32_t jump = instruction.d + 1;
    if (infoOf(instruction.op).has(trait::kEndsPath))
        return hasJump(instruction.op) ? Successors{{jump}, 1} : Successors{};
    switch (instruction.op) {
    case Opcode::IterNext: return {{1, jump, 2}, 3};
    case Opcode::Builtin: return {{1, 2}, 2};
    default: return hasJump(instruction.op) ? Successors{{1, jump}, 2} : Successors{{1}, 1};
    }
}

} // namespace kalua::vm::bytecode
