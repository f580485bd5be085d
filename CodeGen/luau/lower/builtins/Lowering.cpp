#include "lower/builtins/Lowering.h"

#include "bytecode/Arithmetic.h"

namespace kalua::jit::builtins {

std::vector<Operand> argumentsOf(Graph& g, const Use& use) {
    for (const int index : use.registers)
        g.objects.materializeRegister(index);
    std::vector<Operand> arguments;
    for (const int index : use.registers)
        arguments.push_back(g.frame.reg(index));
    return arguments;
}

std::optional<Results> resultsOf(const std::optional<Operand>& value) {
    if (!value)
        return std::nullopt;
    return value->form != Form::None ? Results{*value} : Results{};
}

Operand runBuiltin(Graph& g, vm::Builtin builtin, Arguments arguments, bool reliesOnFastForm) {
    VmBuilder& ir = g.ir;
    const int count = static_cast<int>(arguments.size());
    for (int index = 0; index < count; ++index)
        ir.store(ir.outgoing(), (index + 1) * kSlotBytes, alias::kStack,
                 storable(g, arguments[index]));
    const vm::Changes changes = vm::infoOf(builtin).changes;
    // Any builtin may move the bytes of a string, and a collection may discard this very code.
    alias::Set writes =
        alias::of(alias::kBuffers) | (reliesOnFastForm ? 0 : alias::of(alias::kSettled));
    if (changes == vm::Changes::Tables || (changes == vm::Changes::Anything && !reliesOnFastForm))
        writes = alias::kAll;
    if (reliesOnFastForm)
        g.exits.takeSnapshot(); // or a stressed exit would come after the effect
    const Ssa value = g.runtime.callHelper(
        reliesOnFastForm ? Helper::TryBuiltin : Helper::CallBuiltin,
        {ir.outgoingSlots(0, count + 1), ir.i32(count), ir.i32(static_cast<int>(builtin))}, writes);
    if (reliesOnFastForm) {
        g.exits.ignoreEffectsSoFar(); // a form that gives up has no effect
        g.exits.guardNotAbsent(value, Reason::Type);
    }
    switch (vm::infoOf(builtin).result) {
    case vm::TypeHint::Number: return Operand::number(ir.bitcast(Type::F64, value));
    case vm::TypeHint::String: return Operand::boxed(value, types::kString);
    case vm::TypeHint::Table: return Operand::boxed(value, types::kTable);
    case vm::TypeHint::Buffer: return Operand::boxed(value, types::kBuffer);
    default: return Operand::boxed(value);
    }
}

Ssa bitsArgument(Graph& g, const Operand& operand) {
    VmBuilder& ir = g.ir;
    return ir.narrow(operand.wholeRange()
                         ? ir.wholeOf(operand)
                         : ir.unary(Op::FloatToInt, Type::I64, guardNumber(g, operand)));
}

Ssa intArgument(Graph& g, const Operand& operand) {
    VmBuilder& ir = g.ir;
    if (operand.isConstant() && operand.is(types::kNumber))
        return ir.i32(vm::toInt32(operand.value().asNumber()));
    if (operand.wholeRange())
        return ir.narrow(guardInt32(g, operand).ssa);
    return ir.unary(Op::FloatToInt, Type::I32, guardNumber(g, operand));
}

Ssa integerArgument(Graph& g, const Operand& operand) {
    g.exits.takeSnapshot(); // its guards lie on one of two paths
    Attempt attempt(g, OnFailure::Exit);
    return requireInteger(g, attempt, operand);
}

Ssa vectorArgument(Graph& g, const Operand& operand) {
    Attempt attempt(g, OnFailure::Exit);
    return requireLanes(g, attempt, operand);
}

} // namespace kalua::jit::builtins
