// A function that has nothing to do often returns before its first call, but through the same block
// as its other paths. This pass gives the early paths their own copy of that block, so that they
// can go without a prologue: see regalloc/ShrinkWrap.h.
#include "analysis/EarlyPaths.h"
#include "passes/Passes.h"
#include "passes/Rewrite.h"

namespace kalua::backend {
namespace {

constexpr size_t kLongestCopied = 8;

void split(Function& function, BlockId block, std::span<const bool> isEarly, Arena& scratch,
           ValueTable<Value>& copies) {
    const BlockId copy = function.addBlock(function[block].cold);
    for (const Value value : function[block].instructions) {
        const Instruction original = function[value];
        const Value duplicate = function.create(
            original, original.op == Op::Phi ? std::span<const Value>() : original.operands);
        for (Value& operand : function[duplicate].operands)
            operand = copies.get(operand).valid() ? copies.get(operand) : operand;
        function.append(copy, copies.at(value) = duplicate);
    }

    List<BlockId> sources;
    sources.assign(scratch, function[block].predecessors);
    for (const Value phi : function.phis(block)) {
        List<Value>& inputs = function[phi].operands;
        uint32_t kept = 0;
        for (uint32_t edge = 0; edge < sources.size(); ++edge)
            if (isEarly[sources[edge]])
                function[copies.get(phi)].operands.push(function.arena, inputs[edge]);
            else
                inputs[kept++] = inputs[edge];
        inputs.truncate(kept);
    }
    function[block].predecessors.eraseIf([&](BlockId from) { return isEarly[from]; });
    for (const BlockId from : sources) {
        if (isEarly[from]) {
            *std::ranges::find(function[from].successors, block) = copy;
            function[copy].predecessors.push(function.arena, from);
        }
    }
}

} // namespace

void splitReturns(PassContext& context) {
    Function& function = context.function;
    if (function.isManaged())
        return;
    const ControlFlow& flow = context.flow();
    const std::span<const bool> isEarly = findEarlyBlocks(function, flow, context.scratch);
    ValueTable<Value> copies(function, context.scratch);
    for (const BlockId block : flow.order()) {
        const auto isHotAndEarly = [&](BlockId from) {
            return isEarly[from] && !flow.isCold(from);
        };
        if (function[function.terminator(block)].op == Op::Return && !isEarly[block] &&
            function[block].instructions.size() - function.phis(block).size() <= kLongestCopied &&
            std::ranges::any_of(function[block].predecessors, isHotAndEarly) &&
            needsNoFrame(function, block)) {
            split(function, block, isEarly, context.scratch, copies);
            context.counters.add("returns.split");
            context.edgesChanged();
            context.wantsSimplifying = true;
        }
    }
}

} // namespace kalua::backend
