// Shortcuts: handlers of the interpreter for special cases of instructions.
//
// A shortcut takes the place of an opcode in loaded code, and leaves to that opcode's handler what
// it cannot do. So it never changes a result, and all but the interpreter's dispatch read
// `Proto::opcodes` and know nothing of it.
#pragma once

#include "bytecode/Builtins.h"

namespace kalua::vm {

// clang-format off

// A builtin, and a count of arguments. Its shortcut is put on the instruction that loads the
// function, and does the work of that, the Builtin and the Call. A second one starts at a LoadK
// before those.
#define KALUA_BUILTIN_SHORTCUTS(X) \
    X(Type, 1) X(Abs, 1) X(Floor, 1) X(Sqrt, 1) X(Min, 2) X(Max, 2) X(StringByte, 2) \
    X(Band, 2) X(Bor, 2) X(Bxor, 2) X(Bnot, 1) X(Lshift, 2) X(Rshift, 2) X(Lrotate, 2) X(Rrotate, 2) \
    X(Bxor, 3) X(Extract, 3) X(IntegerBxor, 3) \
    X(ReadU8, 2) X(ReadU32, 2) X(ReadInteger, 2) X(VectorCreate, 3) X(VectorDot, 2) \
    X(IntegerAdd, 2) X(IntegerSub, 2) X(IntegerMul, 2) X(IntegerBand, 2) X(IntegerBor, 2) \
    X(IntegerBxor, 2) X(IntegerBnot, 1) X(IntegerLshift, 2) X(IntegerRshift, 2) \
    X(IntegerLrotate, 2) X(IntegerRrotate, 2)

// An opcode, where its operands are, and what they are. The slow path puts the shortcut there when
// it has met them, and has noted that as feedback.
#define KALUA_VECTOR_SHORTCUTS(X) \
    X(Add,  RB, RC, Vector, Vector) X(Sub,  RB, RC, Vector, Vector) \
    X(Mul,  RB, RC, Vector, Vector) X(Mul,  RB, RC, Vector, Number) X(Mul, RB, RC, Number, Vector) \
    X(Div,  RB, RC, Vector, Vector) X(Div,  RB, RC, Vector, Number) \
    X(MulK, RB, KD, Vector, Number) X(DivK, RB, KD, Vector, Number) X(KMul, KD, RB, Number, Vector)

#define KALUA_OF_BUILTIN(builtin, count) Fast##builtin##count, KFast##builtin##count,
#define KALUA_OF_VECTORS(op, a, b, left, right) op##left##right,
enum class Shortcut : uint16_t {
    /// A GetField of a vector, with the lane in `c`.
    GetLane = kOpcodes.size(),
    ReturnOne,
    KALUA_BUILTIN_SHORTCUTS(KALUA_OF_BUILTIN)
    KALUA_VECTOR_SHORTCUTS(KALUA_OF_VECTORS)
    End
};
#undef KALUA_OF_BUILTIN
#undef KALUA_OF_VECTORS
// clang-format on

/// A breakpoint stays.
inline void setShortcut(Instruction& instruction, Shortcut shortcut) {
    if (instruction.op != Opcode::Breakpoint)
        instruction.op = static_cast<Opcode>(shortcut);
}

bool hasShortcut(Builtin builtin, size_t arguments);

/// Puts in those that need no feedback. One of a builtin keeps the opcode that it replaced in `c`.
void addShortcuts(std::span<Instruction> code, std::span<const InstructionNote> notes);

/// For arithmetic on two vectors, or on a vector and a number.
std::optional<Shortcut> findVectorShortcut(Opcode op, bool isLeftVector, bool isRightVector);

} // namespace kalua::vm
