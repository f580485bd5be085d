#include "regions/Version.h"

#include <bit>

namespace kalua::backend {

using Role = Trace::Role;

Version::Version(Function& owner, const Trace& steps, const Counting& counting,
                 std::span<const Value> starts, uint32_t iterationsPerRound, Arena& scratch)
    : function(owner), trace(steps), width(iterationsPerRound),
      gate(owner, steps, counting, starts, iterationsPerRound, scratch), setup(owner, scratch),
      body(owner, scratch), scalars(steps.table<Value>()) {
    setup.origin = body.origin = gate.draft().origin;
    iteration = body.add({.op = Op::Phi, .type = Type::I64}, {});
    for (const Trace::Carried& carried : trace.carried())
        if (trace.roleOf(carried.now) == Role::Data)
            scalar(carried.now);
}

Value Version::addAccess(Value step, Instruction access, int64_t bytes, Value stored) {
    const Gate::Linear address = gate.streamOf(step).address;
    access.immediate = address.offset + bytes;
    access.scale = 0;
    std::array operands = {stored, address.base, body.binary(Op::Mul, iteration, address.stride)};
    return body.emit(access, std::span(operands).subspan(stored.valid() ? 0 : 1));
}

Value Version::scalar(Value step) {
    const Role role = trace.roleOf(step);
    if (role == Role::Invariant)
        return gate.first(step);
    Value& value = scalars[trace.indexOf(step)];
    if (value.valid())
        return value;
    const Instruction instruction = function[step];
    if (instruction.op == Op::Phi && role != Role::Data)
        value = gate.valueAt(step, iteration, body);
    else if (instruction.op == Op::Store && trace.isRegular(step))
        value = addAccess(step, instruction, 0, scalar(instruction.operands[0]));
    else if (instruction.op == Op::Load && role != Role::Poll && trace.isRegular(step))
        value = addAccess(step, instruction, 0);
    else
        value = body.copy(step, [&](Value operand) { return scalar(operand); });
    return value;
}

void Version::check(Value condition) {
    body.check(condition, {"the loop always leaves its fast path"});
}

void writeScalarBody(Version& version) {
    const Function& function = version.function;
    const Trace& trace = version.trace;
    version.gate.separateAccesses();
    std::span<const Value> checks = version.gate.remainingChecks();
    for (const Value step : trace.steps()) {
        const bool isCheck = !checks.empty() && checks[0] == step;
        checks = checks.subspan(isCheck ? 1 : 0);
        if (version.isPoll(step) && !version.pollsEachRound)
            continue;
        if (isCheck)
            version.check(version.scalar(function[step].operands[0]));
        else if (function[step].op == Op::Load)
            version.scalar(step);
    }
    for (const Value access : trace.accesses())
        if (function[access].op == Op::Store)
            version.scalar(access);
}

} // namespace kalua::backend
