#include "lower/Builtins.h"

#include "lower/ProtectedCalls.h"
#include "lower/Varargs.h"
#include "lower/builtins/Base.h"
#include "lower/builtins/Bits.h"
#include "lower/builtins/Buffers.h"
#include "lower/builtins/Math.h"
#include "lower/builtins/Strings.h"
#include "lower/builtins/Tables.h"
#include "lower/builtins/Vectors.h"

namespace kalua::jit {

using vm::Builtin;

namespace {

using namespace builtins;

#define KALUA_ROW(id, library, name, result, changes, forms, lowering) adapt<builtins::lowering>,
constexpr std::array<Lowering, vm::kBuiltins.size()> kLowerings{adapt<kOutOfLine>,
                                                                KALUA_BUILTINS(KALUA_ROW)};
#undef KALUA_ROW

std::optional<Results> lower(Graph& g, const Use& use) {
    // With no arguments, nearly all others raise an error.
    if (use.registers.empty() && use.builtin != Builtin::Random)
        return std::nullopt;
    if (std::optional<Results> results = kLowerings[static_cast<size_t>(use.builtin)](g, use))
        return results;
    if (!vm::hasFastForm(use.builtin))
        return std::nullopt;
    const std::vector<Operand> arguments = argumentsOf(g, use);
    if (vm::infoOf(use.builtin).result == vm::TypeHint::Any && use.wanted != 0 && use.wanted != 1)
        return std::nullopt;
    return Results{runBuiltin(g, use.builtin, arguments, g.speculation.expectsFastPath())};
}

} // namespace

void builtinPrefix(Graph& g, Inliner& inliner) {
    FrameState& frame = g.frame;
    const vm::Instruction now = frame.current();
    const auto prefix = vm::BuiltinCall::decode(now);
    const int first = now.a + vm::kFrameHeader;
    const bool isLoose = prefix.count <= vm::BuiltinCall::kLooseArguments;
    std::vector<int> registers(frame.argumentCount(first, prefix.count));
    for (int index = 0; index < std::ssize(registers); ++index)
        registers[index] = isLoose ? prefix.loose[index] : first + index;
    const bool metOther = (g.speculation.feedback() & vm::feedback::kOtherCallee) != 0;
    if (!metOther &&
        callBuiltin(g, inliner, static_cast<Builtin>(prefix.builtin), registers, frame.pc() + 1))
        return;
    for (size_t index = 0; isLoose && index < registers.size(); ++index)
        frame.assign(first + static_cast<int>(index), frame.reg(registers[index]));
}

bool callBuiltin(Graph& g, Inliner& inliner, Builtin builtin, std::span<const int> registers,
                 int call) {
    VmBuilder& ir = g.ir;
    FrameState& frame = g.frame;
    const int function = frame.current().a;
    const Operand callee = frame.reg(function);
    const vm::Value expected = g.global.builtin(builtin);
    if (!g.speculation.mayAssume() || !expected.isFunction() || callee.isVirtual() ||
        (callee.isConstant() && callee.value() != expected))
        return false;
    if (!callee.isConstant() && !g.speculation.mayGuess())
        return false;
    if (builtin == Builtin::Pcall &&
        (registers.empty() || !frame.reg(registers[0]).mayBe(types::kFunction)))
        return false;
    if (!callee.isConstant())
        g.exits.guard(
            ir.equal(boxed(g, callee),
                     ir.fixed(Type::I64, ir.global(),
                              offset::kBuiltins + static_cast<int>(builtin) * kSlotBytes)),
            Reason::Callee);

    const int wanted = frame.resultsWanted(call);
    if (builtin == Builtin::Pcall)
        return inlineProtectedCall(g, inliner, registers, wanted);
    if (builtin == Builtin::Unpack || builtin == Builtin::TableUnpack)
        return unpackInPlace(g, registers);
    const std::optional<Results> results = lower(g, {builtin, registers, wanted});
    if (!results)
        return false;
    frame.takeAlong(call);
    frame.giveResults(function, *results, wanted);
    return true;
}

} // namespace kalua::jit
