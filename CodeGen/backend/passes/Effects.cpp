#include "passes/Effects.h"

namespace kalua::backend {

Lifetime Lifetimes::operator[](Value value) const {
    const Op op = function_[value].op;
    return op == Op::Frame || op == Op::Outgoing ? Lifetime::UntilCall : table_.get(value);
}

Effects Lifetimes::addressHazards(const Instruction& access) const {
    for (const Value part : addressOf(access))
        if ((*this)[part] == Lifetime::UntilCall)
            return effect(kCallEffect);
    return 0;
}

Lifetime Lifetimes::derive(const Instruction& instruction) const {
    if (instruction.type == Type::V256)
        return Lifetime::UntilCall;
    if (instruction.op == Op::Load && instruction.alias == kImmutable)
        return Lifetime::Unlimited;
    const bool computes = instruction.is(OpInfo::kPure) || instruction.op == Op::Phi;
    bool mayPoint = !instruction.is(OpInfo::kPure) && instruction.op != Op::Parameter;
    for (const Value operand : computes ? instruction.operands : List<Value>()) {
        const Lifetime lifetime = (*this)[operand];
        if (lifetime == Lifetime::UntilCall)
            return Lifetime::UntilCall;
        if (instruction.type != Type::I64)
            continue;
        const Instruction& source = function_[operand];
        mayPoint = mayPoint || lifetime == Lifetime::UntilSafepoint ||
                   (isRoot(source.type) && !source.is(OpInfo::kFloating));
    }
    if (instruction.type == Type::F64) {
        // Raw bits may be a NaN that looks like a box, until the client has made it canonical.
        const bool isRaw =
            instruction.op == Op::Load || instruction.op == Op::FloatConvert ||
            instruction.op == Op::ExtractLane ||
            (instruction.op == Op::Bitcast && function_[instruction.operands[0]].type == Type::I64);
        return isRaw ? Lifetime::UntilSafepoint : Lifetime::Unlimited;
    }
    if (instruction.type != Type::I64 || instruction.op == Op::FloatToInt)
        return Lifetime::Unlimited;
    if (instruction.op == Op::ShiftRight) {
        // A tag is too short to be a pointer.
        const Instruction& count = function_[instruction.operands[1]];
        if (count.op == Op::Constant && (count.immediate & 63) >= 32)
            return Lifetime::Unlimited;
    }
    return mayPoint ? Lifetime::UntilSafepoint : Lifetime::Unlimited;
}

} // namespace kalua::backend
