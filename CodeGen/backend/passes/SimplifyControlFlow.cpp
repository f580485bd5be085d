// Tidies the graph: drops unreachable blocks and trivial phis, threads jumps, merges straight
// lines, and settles which blocks are cold. Each step is one sweep. Diamonds are left alone,
// however small: whether a branch or a Select is better depends on what only the client knows.
#include "passes/Passes.h"
#include "passes/Rewrite.h"

#include <tuple>
#include <utility>

namespace kalua::backend {
namespace {

/// Removing a phi can make an earlier one trivial. Sweeps go both ways, so few are ever needed.
constexpr int kMostPhiSweeps = 8;

/// By block: whether the entry leads to it through blocks for which `visit` picks the successors.
template <class Visitor>
std::span<bool> search(const Function& function, Arena& scratch, Visitor visit) {
    const std::span<bool> seen = scratch.array<bool>(function.blocks.size());
    List<BlockId> pending;
    const auto follow = [&](BlockId block) {
        if (!std::exchange(seen[block], true))
            pending.push(scratch, block);
    };
    follow(Function::kEntry);
    while (!pending.empty())
        visit(pending.pop(), follow);
    return seen;
}

void removeUnreachableBlocks(Function& function, Arena& scratch) {
    const std::span<bool> isReachable = search(
        function, scratch,
        [&](BlockId block, auto follow) {
            std::ranges::for_each(function[block].successors, follow);
        });
    const auto isUnreachable = [&](BlockId block) { return !isReachable[block]; };
    for (BlockId id(0); id < function.blocks.size(); ++id.index) {
        Block& block = function[id];
        if (isUnreachable(id)) {
            for (const Value value : block.instructions)
                erase(function, value);
            block = {};
        } else if (std::ranges::any_of(block.predecessors, isUnreachable)) {
            for (const Value phi : function.phis(id)) {
                List<Value>& inputs = function[phi].operands;
                uint32_t kept = 0;
                for (uint32_t index = 0; index < inputs.size(); ++index)
                    if (isReachable[block.predecessors[index]])
                        inputs[kept++] = inputs[index];
                inputs.truncate(kept);
            }
            block.predecessors.eraseIf(isUnreachable);
        }
    }
}

void removeTrivialPhis(Function& function, Arena& scratch) {
    List<Value> phis;
    for (BlockId block(0); block < function.blocks.size(); ++block.index)
        for (const Value phi : function.phis(block))
            phis.push(scratch, phi);
    if (phis.empty())
        return;

    Replacements replacements(function, scratch);
    for (int sweep = 0; sweep < kMostPhiSweeps; ++sweep) {
        const uint32_t before = phis.size();
        phis.eraseIf([&](Value phi) {
            Value input = soleInput(function, phi, replacements);
            if (input.valid())
                input = withType(function, input, function[phi].type);
            if (input.valid())
                replacements.replace(phi, input);
            return input.valid();
        });
        if (phis.size() == before)
            break;
        std::ranges::reverse(phis);
    }
    replacements.apply();
}

/// Moves the successor's instructions, and its edges, into `block`.
void absorbSuccessor(Function& function, BlockId block) {
    const BlockId next = function[block].successors[0];
    erase(function, function[block].instructions.pop());
    for (const Value value : function[next].instructions) {
        if (function[value].op == Op::Phi) {
            // It survived with one input, so it changes that input's type.
            function[value].op = Op::Bitcast;
        }
        function.append(block, value);
    }
    for (const BlockId successor : function[next].successors)
        *std::ranges::find(function[successor].predecessors, next) = block;
    function[block].successors = function[next].successors;
    function[next] = {};
}

void mergeBlocks(Function& function) {
    const auto continuesPredecessor = [&](BlockId block) {
        const List<BlockId>& predecessors = function[block].predecessors;
        return predecessors.size() == 1 && function[predecessors[0]].successors.size() == 1;
    };
    for (BlockId block(0); block < function.blocks.size(); ++block.index) {
        // Starting only from the head of a line moves each instruction once.
        if (continuesPredecessor(block))
            continue;
        const List<BlockId>& successors = function[block].successors;
        while (successors.size() == 1 && continuesPredecessor(successors[0]))
            absorbSuccessor(function, block);
    }
}

/// Coldness is relative: a branch prefers the arm that is not cold. So an arm that only leads into
/// the cold is cold itself, but where a hot block has no other way to go, the way is hot.
void propagateColdness(Function& function, Arena& scratch) {
    const auto isCold = [&](BlockId block) { return function[block].cold; };
    const auto traps = [&](BlockId block) {
        return function[function.terminator(block)].op == Op::Unreachable;
    };
    const auto leadsIntoCold = [&](BlockId block) {
        const List<BlockId>& successors = function[block].successors;
        return !successors.empty() && std::ranges::all_of(successors, isCold);
    };
    const auto rank = [&](BlockId block) {
        return std::tuple(traps(block), isCold(block), leadsIntoCold(block));
    };

    const std::span<bool> isHot = search(function, scratch, [&](BlockId block, auto follow) {
        const List<BlockId>& successors = function[block].successors;
        std::tuple best(true, true, true);
        for (const BlockId arm : successors)
            best = std::min(best, rank(arm));
        for (const BlockId arm : successors)
            if (!traps(arm) && rank(arm) == best)
                follow(arm);
    });
    for (BlockId block(0); block < function.blocks.size(); ++block.index)
        function[block].cold = !isHot[block];
}

} // namespace

void simplifyControlFlow(PassContext& context) {
    Function& function = context.function;
    removeUnreachableBlocks(function, context.scratch);
    removeTrivialPhis(function, context.scratch);
    mergeBlocks(function);
    if (threadJumps(context)) {
        removeUnreachableBlocks(function, context.scratch);
        removeTrivialPhis(function, context.scratch);
        mergeBlocks(function);
    }
    propagateColdness(function, context.scratch);
    context.edgesChanged();
}

} // namespace kalua::backend
