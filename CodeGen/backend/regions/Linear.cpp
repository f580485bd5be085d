// The gate's arithmetic on values that change by a fixed amount; Gate.h has the rules.
#include "passes/Effects.h"
#include "regions/Gate.h"

#include <bit>

namespace kalua::backend {
namespace {

constexpr uint32_t kExactBits = 52;
constexpr uint32_t kInt32Bits = 32;

int64_t wrappingProduct(int64_t a, int64_t b) {
    return static_cast<int64_t>(static_cast<uint64_t>(a) * static_cast<uint64_t>(b));
}

} // namespace

std::optional<int64_t> Gate::constantOf(Value value) const {
    const Instruction& instruction = function_[value];
    return instruction.op == Op::Constant ? std::optional(instruction.immediate) : std::nullopt;
}

int64_t Gate::sizeOf(Value access) const {
    const Instruction& instruction = function_[access];
    const Value content = instruction.op == Op::Store ? instruction.operands[0] : access;
    return byteSize(instruction.access, function_[content].type);
}

Gate::Linear Gate::linear(Value step) {
    if (trace_.isInvariant(step))
        return ofNumber(first(step), isFloat(function_[step].type));
    Linear& form = forms_[trace_.indexOf(step)];
    if (!form.base.valid())
        form = derive(step);
    return form;
}

/// Of a value that the gate has.
Gate::Linear Gate::ofNumber(Value value, bool isDouble) {
    if (isDouble) {
        const Value whole =
            draft_.unary(Op::FloatToInt, Type::I32, draft_.unary(Op::Bitcast, Type::F64, value));
        // Comparing bits refuses -0.
        const Value back =
            draft_.unary(Op::Bitcast, Type::I64, draft_.unary(Op::IntToFloat, Type::F64, whole));
        require(
            draft_.compare(Condition::Equal, back, draft_.unary(Op::Bitcast, Type::I64, value)));
        value = whole;
    }
    if (function_[value].type == Type::I32)
        value = draft_.unary(Op::SignExtend, Type::I64, value);
    const std::optional<int64_t> constant = constantOf(value);
    if (constant && *constant == static_cast<int32_t>(*constant)) {
        const auto bits = static_cast<uint32_t>(std::bit_width<uint64_t>(std::abs(*constant)));
        return {draft_.word(0), *constant, draft_.word(0), bits};
    }
    return {value, 0, draft_.word(0), kInt32Bits};
}

Gate::Linear Gate::operandOf(Value step, uint32_t index) {
    return linear(function_[step].operands[index]);
}

Gate::Linear Gate::derive(Value step) {
    const Instruction instruction = function_[step];
    const bool isWhole = trace_.roleOf(step) == Trace::Role::Whole;
    const Linear minusOne{draft_.word(0), -1, draft_.word(0)};
    switch (instruction.op) {
    case Op::Phi: {
        const Trace::Carried& carried = trace_.carriedAs(step);
        Linear form = ofNumber(first(step), isWhole);
        const Linear amount = ofNumber(carried.amount, isWhole);
        form.stride = start(carried.subtracts ? product(amount, minusOne) : amount);
        return isWhole ? requireInt32(form) : form;
    }
    case Op::Add:
    case Op::FloatAdd:
    case Op::Sub:
    case Op::FloatSub: {
        const bool adds = instruction.op == Op::Add || instruction.op == Op::FloatAdd;
        const Linear a = operandOf(step, 0);
        const Linear form =
            sum(a, adds ? operandOf(step, 1) : product(operandOf(step, 1), minusOne));
        return isWhole && form.bits >= kExactBits ? requireInt32(form) : form;
    }
    case Op::Neg: return product(operandOf(step, 0), minusOne);
    case Op::Mul:
    case Op::FloatMul: {
        const uint32_t fixed = trace_.isInvariant(instruction.operands[0]) ? 0 : 1;
        const Linear factor = operandOf(step, fixed);
        const Linear other = operandOf(step, 1 - fixed);
        return isWhole && other.bits + factor.bits >= kExactBits
                   ? requireInt32(product(requireInt32(other), factor))
                   : product(other, factor);
    }
    case Op::ShiftLeft: {
        const uint64_t count = static_cast<uint64_t>(function_[instruction.operands[1]].immediate) %
                               bitWidth(instruction.type);
        const Linear factor = ofNumber(function_.constant(Type::I64, uint64_t{1} << count), false);
        return product(operandOf(step, 0), factor);
    }
    case Op::ZeroExtend: return requireRange(operandOf(step, 0), 0);
    case Op::SignExtend:
    case Op::IntToFloat: return requireInt32(operandOf(step, 0));
    case Op::FloatToInt:
        return instruction.type == Type::I32 ? requireInt32(operandOf(step, 0))
                                             : operandOf(step, 0);
    default: return operandOf(step, 0); // A Truncate or a Bitcast.
    }
}

Gate::Linear Gate::sum(const Linear& a, const Linear& b) {
    const Value base = draft_.binary(Op::Add, a.base, b.base);
    return {base, static_cast<int64_t>(static_cast<uint64_t>(a.offset) + b.offset),
            draft_.binary(Op::Add, a.stride, b.stride), std::max(a.bits, b.bits) + 1};
}

/// The factor has no stride.
Gate::Linear Gate::product(const Linear& a, const Linear& factor) {
    const Value by = start(factor);
    const Value stride = draft_.binary(Op::Mul, a.stride, by);
    const uint32_t bits = a.bits + factor.bits;
    if (const std::optional<int64_t> constant = constantOf(by)) {
        return {draft_.binary(Op::Mul, a.base, by), wrappingProduct(a.offset, *constant), stride,
                bits};
    }
    return {draft_.binary(Op::Mul, start(a), by), 0, stride, bits};
}

/// To the 2^32 numbers from `lowest` on.
Gate::Linear Gate::requireRange(Linear form, int64_t lowest) {
    for (const Value end : {start(form), last(form)}) {
        const Value narrow = draft_.unary(Op::Truncate, Type::I32, end);
        const Value extended =
            draft_.unary(lowest == 0 ? Op::ZeroExtend : Op::SignExtend, Type::I64, narrow);
        require(draft_.compare(Condition::Equal, extended, end));
    }
    form.bits = lowest == 0 ? kInt32Bits : kInt32Bits - 1;
    return form;
}

Value Gate::last(const Linear& form) {
    const Value narrow = draft_.unary(Op::Truncate, Type::I32, form.stride);
    require(draft_.compare(Condition::Equal, draft_.unary(Op::SignExtend, Type::I64, narrow),
                           form.stride));
    const Value reach = draft_.binary(Op::Mul, draft_.plus(count_, -1), form.stride);
    return draft_.plus(draft_.binary(Op::Add, reach, form.base), form.offset);
}

bool Gate::ascends(const Linear& form) {
    if (const std::optional<int64_t> stride = constantOf(form.stride))
        return *stride >= 0;
    require(draft_.compare(Condition::GreaterEqual, form.stride, draft_.word(0)));
    return true;
}

Gate::Stream Gate::streamOf(Value access) {
    const Instruction instruction = function_[access];
    const std::span<const Value> parts = addressOf(instruction);
    Linear address = linear(parts[0]);
    if (parts.size() == 2) {
        Linear index = linear(parts[1]);
        if (function_[parts[1]].type == Type::I32)
            index = requireRange(index, 0);
        address =
            sum(address, product(index, ofNumber(draft_.word(1 << instruction.scale), false)));
    }
    address = sum(address, ofNumber(draft_.word(instruction.immediate), false));
    // What is left must fit in an instruction, with room for a vector or two.
    if (address.offset != static_cast<int16_t>(address.offset))
        address = {start(address), 0, address.stride};
    return {address, sizeOf(access)};
}

Value Gate::valueAt(Value step, Value iteration, Draft& draft) {
    const Linear form = linear(step);
    const Value from = start(form);
    const Value number = draft.binary(Op::Add, draft.binary(Op::Mul, iteration, form.stride), from);
    const Type type = function_[step].type;
    if (trace_.roleOf(step) == Trace::Role::Whole)
        return draft.unary(Op::Bitcast, type, draft.unary(Op::IntToFloat, Type::F64, number));
    return type == Type::I32 ? draft.unary(Op::Truncate, type, number) : number;
}

} // namespace kalua::backend
