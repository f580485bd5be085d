// `string`, for lengths and single bytes.
#pragma once

#include "lower/Lengths.h"
#include "lower/builtins/Lowering.h"

namespace kalua::jit::builtins {

inline constexpr int kMostInlineBytes = 16;

inline Ssa byteOf(VmBuilder& ir, Ssa string, Ssa place, int32_t further) {
    // The bytes may move, but only in a call.
    return ir.load(Type::I32,
                   {.base = ir.load(Type::I64, string, offset::kStringBytes, alias::kBuffers),
                    .offset = further,
                    .alias = backend::kImmutable,
                    .index = place,
                    .access = Access::U8});
}

inline Operand characterOf(VmBuilder& ir, Ssa byte) {
    return Operand::pointer(
        ir.load(Type::Ref, slotAt(ir.global(), byte, backend::kImmutable, offset::kCharacters)),
        types::kString);
}

inline Operand stringChar(Graph& g, const Operand& code) {
    const Ssa byte = intArgument(g, code);
    g.exits.guard(g.ir.holdsFor(Condition::BelowEqual, byte, UINT8_MAX), Reason::Bounds);
    return characterOf(g.ir, byte);
}

inline Operand stringLength(Graph& g, const Operand& string) {
    return lengthOfString(g.ir, guardPointer(g, string, types::kString));
}

/// `place` counts from 0.
inline Ssa requireByte(VmBuilder& ir, Attempt& attempt, Ssa string, Ssa place) {
    const Ssa size = ir.sizeOfString(string);
    attempt.require(ir.holds(Condition::Below, place, size), Reason::Bounds);
    return byteOf(ir, string, place, 0);
}

// `string.byte(s, first, last)`, where that range has all the bytes that are wanted.
inline std::vector<Operand> loadBytes(Graph& g, std::span<const int> registers, int wanted) {
    VmBuilder& ir = g.ir;
    const Ssa string = guardPointer(g, g.objects.materializeRegister(registers[0]), types::kString);
    const Ssa place = ir.plus(intArgument(g, g.objects.materializeRegister(registers[1])), -1);
    const Ssa end = ir.plus(ir.widen(place), wanted);
    const Ssa last = ir.unary(Op::SignExtend, Type::I64,
                              intArgument(g, g.objects.materializeRegister(registers[2])));
    g.exits.guard(ir.holds(Condition::LessEqual, end, lengthOfString(ir, string).ssa),
                  Reason::Bounds);
    g.exits.guard(ir.holds(Condition::LessEqual, end, last), Reason::Bounds);
    std::vector<Operand> bytes(wanted);
    for (int index = 0; index < wanted; ++index)
        bytes[index] = Operand::whole(ir.widen(byteOf(ir, string, place, index)), {0, UINT8_MAX});
    return bytes;
}

inline std::optional<Results> stringByte(Graph& g, const Use& use) {
    VmBuilder& ir = g.ir;
    const bool mayGuess = g.speculation.mayGuess();
    if (use.registers.size() == 3 && use.wanted > 1 && use.wanted <= kMostInlineBytes && mayGuess)
        return loadBytes(g, use.registers, use.wanted);

    // A scanner reads one past the end now and then, and gets nothing. So after one failure this
    // stays in line, and only stops exiting for that.
    const std::vector<Operand> arguments = argumentsOf(g, use);
    if ((!mayGuess && use.wanted != 1) || arguments.size() > 3 ||
        (arguments.size() == 3 && !arguments[1].isSame(arguments[2])))
        return std::nullopt;
    const Ssa string = guardPointer(g, arguments[0], types::kString);
    const Ssa place = arguments.size() > 1 ? ir.plus(intArgument(g, arguments[1]), -1) : ir.i32(0);
    Attempt attempt(g, exitIf(mayGuess));
    const Ssa byte = requireByte(ir, attempt, string, place);
    return Results{attempt.finish(Operand::whole(ir.widen(byte), {0, UINT8_MAX}),
                                  [&] { return runBuiltin(g, use.builtin, arguments); })};
}

/// In line where it takes one byte.
inline std::optional<Operand> substring(Graph& g, Arguments arguments) {
    VmBuilder& ir = g.ir;
    if (arguments.size() != 3)
        return std::nullopt;
    const bool mayBeLonger = !arguments[1].isSame(arguments[2]);
    if (mayBeLonger && !g.speculation.isProfiled())
        return std::nullopt;
    const Ssa string = guardPointer(g, arguments[0], types::kString);
    const Ssa place = ir.plus(intArgument(g, arguments[1]), -1);
    Attempt attempt(g, OnFailure::FallBack);
    if (mayBeLonger) {
        const BlockId longer = ir.split(ir.equal(ir.plus(intArgument(g, arguments[2]), -1), place));
        const BlockId single = ir.block();
        ir.setBlock(longer);
        attempt.addResult(runBuiltin(g, vm::Builtin::StringSub, arguments, true));
        ir.setBlock(single);
    }
    const Ssa byte = requireByte(ir, attempt, string, place);
    return attempt.finish(characterOf(ir, byte),
                          [&] { return runBuiltin(g, vm::Builtin::StringSub, arguments); });
}

} // namespace kalua::jit::builtins
