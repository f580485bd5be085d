#include "regions/Draft.h"

#include "passes/Effects.h"

#include <bit>

namespace kalua::backend {
namespace {

constexpr int kMostRewrites = 8;
constexpr size_t kFewestBuckets = 16;

bool hasSameFields(const Instruction& a, const Instruction& b) {
    return a.immediate == b.immediate && a.condition == b.condition && a.lanes == b.lanes &&
           a.access == b.access && a.scale == b.scale && a.alias == b.alias;
}

size_t hashOf(const Instruction& instruction) {
    constexpr uint64_t kGoldenRatio = 0x9e3779b97f4a7c15;
    uint64_t hash = static_cast<uint64_t>(instruction.immediate) * kGoldenRatio +
                    static_cast<uint64_t>(instruction.op);
    for (const Value operand : instruction.operands)
        hash = (hash ^ hash >> 32) * kGoldenRatio + operand.index;
    return (hash ^ hash >> 32) * kGoldenRatio >> 32;
}

/// Loads of one size give the same bits, whatever their types.
bool isSame(const Instruction& a, const Instruction& b) {
    return a.op == b.op &&
           (a.op == Op::Load ? byteSize(a.type) == byteSize(b.type) : a.type == b.type) &&
           std::ranges::equal(a.operands, b.operands) && hasSameFields(a, b);
}

} // namespace

Value Draft::emit(const Instruction& instruction, std::span<const Value> operands) {
    const Value value = function_.create(instruction, operands);
    const Type type = function_[value].type;
    function_[value].block = {};
    if (function_[value].origin.line == 0)
        function_[value].origin = origin;
    Value equal = value;
    for (int rewrites = 0; equal == value && rewrites < kMostRewrites && !operands.empty();
         ++rewrites)
        equal = algebra_.simplify(value);
    if (!equal.valid() || equal == value)
        equal = findEqual(value);
    if (!equal.valid()) {
        keep(value);
        return value;
    }
    // Most of what a gate tries out ends here, and would make every later pass's tables longer.
    if (value.index + 1 == function_.instructions.size())
        function_.instructions.pop_back();
    return interchangeable(function_[equal].type, type) ? equal : unary(Op::Bitcast, type, equal);
}

Value& Draft::bucketOf(const Instruction& instruction) {
    for (size_t index = hashOf(instruction);; ++index) {
        Value& bucket = buckets_[index & (buckets_.size() - 1)];
        if (!bucket.valid() || isSame(function_[bucket], instruction))
            return bucket;
    }
}

void Draft::keep(Value value) {
    values_.push(scratch_, value);
    const Instruction& instruction = function_[value];
    if (instruction.op == Op::Store)
        lastStores_[instruction.alias] = value;
    if (instruction.op == Op::Store || instruction.op == Op::Phi)
        return;
    if (size_t{values_.size()} * 2 > buckets_.size()) {
        const std::span<const Value> old = buckets_;
        buckets_ =
            scratch_.array<Value>(std::bit_ceil(size_t{values_.size()} * 2 + kFewestBuckets));
        for (const Value kept : old)
            if (kept.valid())
                bucketOf(function_[kept]) = kept;
    }
    bucketOf(instruction) = value;
}

Value Draft::findEqual(Value value) {
    const Instruction& wanted = function_[value];
    if (wanted.op == Op::Store || wanted.op == Op::Phi || wanted.isVolatile)
        return {};
    const Value equal = buckets_.empty() ? Value() : bucketOf(wanted);
    const Value overwriter = wanted.op == Op::Load ? lastStores_[wanted.alias] : Value();
    // Accesses are numbered in the order in which they were added.
    if (!overwriter.valid() || (equal.valid() && equal.index > overwriter.index))
        return equal;
    const Instruction& store = function_[overwriter];
    const Value content = store.operands[0];
    const bool isReadBack =
        hasSameFields(store, wanted) && std::ranges::equal(addressOf(store), wanted.operands) &&
        byteSize(function_[content].type) == byteSize(wanted.type) && wanted.access == Access::Full;
    return isReadBack ? content : Value();
}

Value Draft::test(Value condition, bool truth) {
    const Instruction given = function_[condition];
    if (given.op != Op::Compare) {
        return compare(truth ? Condition::NotEqual : Condition::Equal, condition,
                       function_.constant(Type::I32, 0));
    }
    return truth ? condition
                 : compare(negated(given.condition, function_[given.operands[0]].type),
                           given.operands[0], given.operands[1]);
}

void Draft::check(Value condition, const Obstacle& ifNever) {
    if (function_[condition].op != Op::Constant)
        add({.op = Op::Guard}, {condition});
    else if (function_[condition].immediate == 0)
        throw Obstacle(ifNever);
}

} // namespace kalua::backend
