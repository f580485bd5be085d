#include "analysis/EarlyPaths.h"

namespace kalua::backend {

bool needsNoFrame(const Function& function, BlockId block) {
    const auto isFrame = [&](Value operand) { return function[operand].op == Op::Frame; };
    return std::ranges::none_of(function[block].instructions, [&](Value value) {
        const Instruction& instruction = function[value];
        return instruction.is(OpInfo::kCall) ||
               (instruction.is(OpInfo::kExits) && !instruction.mayTrap) ||
               std::ranges::any_of(instruction.operands, isFrame);
    });
}

std::span<bool> findEarlyBlocks(const Function& function, const ControlFlow& flow, Arena& scratch) {
    const std::span<bool> isEarly = scratch.array<bool>(function.blocks.size());
    for (const BlockId block : flow.order()) {
        isEarly[block] =
            std::ranges::all_of(
                function[block].predecessors, [&](BlockId from) { return isEarly[from]; }) &&
            needsNoFrame(function, block);
    }
    return isEarly;
}

} // namespace kalua::backend
