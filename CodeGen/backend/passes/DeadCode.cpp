// Keeps what an effect needs and drops the rest. Marking from the effects, rather than counting
// uses, also finds cycles of phis that feed only each other.
#include "passes/Passes.h"
#include "passes/Rewrite.h"

#include <utility>

namespace kalua::backend {

void removeDeadCode(PassContext& context) {
    Function& function = context.function;
    const std::span<bool> isLive = context.scratch.array<bool>(function.instructions.size());
    const std::span<bool> isLiveState = context.scratch.array<bool>(function.states.size());
    List<Value> pending;
    const auto mark = [&](Value value) {
        if (!std::exchange(isLive[value], true))
            pending.push(context.scratch, value);
    };

    for (const Block& block : function.blocks) {
        for (const Value value : block.instructions) {
            if (function[value].hasEffect() || function[value].op == Op::Parameter)
                mark(value);
            while (!pending.empty()) {
                const Instruction& instruction = function[pending.pop()];
                std::ranges::for_each(instruction.operands, mark);
                for (StateId state = instruction.state;
                     state.valid() && !std::exchange(isLiveState[state], true);
                     state = function[state].parent)
                    std::ranges::for_each(function[state].values, mark);
            }
        }
    }

    for (Block& block : function.blocks) {
        const uint32_t before = block.instructions.size();
        block.instructions.eraseIf([&](Value value) {
            if (!isLive[value])
                erase(function, value);
            return !isLive[value];
        });
        if (block.instructions.size() == 1 && before > 1 && block.successors.size() == 1)
            context.wantsSimplifying = true;
    }
}

} // namespace kalua::backend
