#include "regions/Draft.h"

#include "passes/Effects.h"

namespace kalua::backend {
namespace {

constexpr int kMostRewrites = 8;

bool hasSameFields(const Instruction& a, const Instruction& b) {
    return a.immediate == b.immediate && a.condition == b.condition && a.lanes == b.lanes &&
           a.access == b.access && a.scale == b.scale && a.alias == b.alias;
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
        values_.push(scratch_, value);
        return value;
    }
    return interchangeable(function_[equal].type, type) ? equal : unary(Op::Bitcast, type, equal);
}

// Drafts are short, so looking through one is quicker than keeping a table.
Value Draft::findEqual(Value value) {
    const Instruction& wanted = function_[value];
    if (wanted.op == Op::Store || wanted.op == Op::Phi || wanted.isVolatile)
        return {};
    for (uint32_t index = values_.size(); index-- > 0;) {
        const Instruction& other = function_[values_[index]];
        if (wanted.op == Op::Load && (other.op == Op::Load || other.op == Op::Store) &&
            other.alias == wanted.alias) {
            const Value content = other.op == Op::Load ? values_[index] : other.operands[0];
            if (hasSameFields(other, wanted) &&
                std::ranges::equal(addressOf(other), wanted.operands) &&
                byteSize(function_[content].type) == byteSize(wanted.type) &&
                (other.op == Op::Load || wanted.access == Access::Full))
                return content;
            if (other.op == Op::Store)
                break;
        } else if (other.op == wanted.op && other.type == wanted.type &&
                   std::ranges::equal(other.operands, wanted.operands) &&
                   hasSameFields(other, wanted)) {
            return values_[index];
        }
    }
    return {};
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
