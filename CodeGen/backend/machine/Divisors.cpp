#include "machine/Divisors.h"

#include "ir/Semantics.h"

namespace kalua::backend {
namespace {

/// In instructions.
constexpr int kLongestSearch = 48;

/// Whether `condition` would not have the value `truth` if the divisor were 0.
bool rulesOutZero(const Function& function, Value condition, bool truth, Value divisor) {
    const Instruction& test = function[condition];
    if (condition == divisor)
        return truth;
    if (test.op != Op::Compare || test.operands[0] != divisor)
        return false;
    const Instruction& bound = function[test.operands[1]];
    return bound.op == Op::Constant &&
           holds(test.condition, bound.type, 0, constantBits(bound).low) != truth;
}

} // namespace

bool hasNonZeroDivisor(const Function& function, const ControlFlow& flow, Value division,
                       uint32_t indexInBlock) {
    const Value divisor = function[division].operands[1];
    if (function[divisor].op == Op::Constant)
        return function[divisor].immediate != 0;
    BlockId block = function[division].block;
    uint32_t index = indexInBlock;
    for (int step = 0; step < kLongestSearch; ++step) {
        if (index != 0) {
            const Instruction& earlier = function[function[block].instructions[--index]];
            if (earlier.op == Op::Guard &&
                rulesOutZero(function, earlier.operands[0], true, divisor))
                return true;
            continue;
        }
        const BlockId above = flow.immediateDominator(block);
        if (!above.valid())
            return false;
        const Instruction& way = function[function.terminator(above)];
        if (way.op == Op::Branch && function[block].predecessors.size() == 1 &&
            rulesOutZero(function, way.operands[0], function[above].successors[0] == block,
                         divisor))
            return true;
        block = above;
        index = function[block].instructions.size() - 1;
    }
    return false;
}

} // namespace kalua::backend
