#include "passes/ColdCopies.h"

namespace kalua::backend {
namespace {

constexpr uint32_t kWidestFrontier = 64;

uint64_t keyOf(uint32_t id, BlockId block) {
    return uint64_t{id} << 32 | block;
}

} // namespace

ColdCopies::ColdCopies(Function& function, const ControlFlow& flow, Arena& scratch)
    : function_(function), flow_(flow), scratch_(scratch), tree_(function, flow, scratch),
      copies_(function, scratch), merges_(&scratch), states_(&scratch) {
    blocks_.reserve(scratch, function.blocks.size() * 2);
    for (BlockId block(0); block < function.blocks.size(); ++block.index)
        blocks_.push(scratch, {.original = block, .copy = {}, .region = {}});
}

bool ColdCopies::copy(std::span<const BlockId> region, std::span<const BlockId> blocks) {
    List<BlockId> frontier;
    for (const BlockId block : region) {
        for (BlockId child = tree_.firstChild(block); child.valid();
             child = tree_.nextSibling(child))
            if (flow_.position(child) > flow_.position(region.back()))
                frontier.push(scratch_, child);
    }
    if (frontier.size() > kWidestFrontier)
        return false;
    for (const BlockId block : region)
        blocks_[block].region.index = frontiers_.size();
    frontiers_.push(scratch_, frontier);

    for (const BlockId block : blocks) {
        const BlockId copy = copyBlock(block);
        blocks_[block].copy = copy;
    }
    for (const BlockId block : blocks)
        copyEdges(block);
    for (const BlockId block : blocks)
        moveColdEdges(block);
    for (const BlockId block : region) {
        if (!flow_.isCold(block)) {
            stretchCount_ += blocks_[block].copy.valid() ? 0 : 1;
            blocks_[block].stretch = stretchCount_;
        }
    }
    return true;
}

BlockId ColdCopies::copyBlock(BlockId block) {
    const BlockId copy = function_.addBlock(true);
    blocks_.push(scratch_, {.original = block, .copy = {}, .region = blocks_[block].region});
    function_[copy].instructions.reserve(function_.arena, function_[block].instructions.size());
    for (const Value value : function_[block].instructions) {
        const Instruction instruction = function_[value];
        // A phi gets its inputs with the edges.
        const Value duplicate = function_.create(
            instruction, std::span(instruction.operands.begin(),
                                   instruction.op == Op::Phi ? 0 : instruction.operands.size()));
        function_.append(copy, duplicate);
        copies_.at(value) = duplicate;
    }
    return copy;
}

void ColdCopies::copyEdges(BlockId block) {
    for (uint32_t arm = 0; arm < function_[block].successors.size(); ++arm) {
        const BlockId successor = function_[block].successors[arm];
        const bool isCopied =
            blocks_[successor].copy.valid() && blocks_[successor].region == blocks_[block].region;
        const uint32_t edge = function_.predecessorIndex(block, arm);
        for (const Value phi : function_.phis(successor)) {
            function_[isCopied ? copies_.get(phi) : phi].operands.push(
                function_.arena, function_[phi].operands[edge]);
        }
        function_.addEdge(blocks_[block].copy, isCopied ? blocks_[successor].copy : successor);
    }
}

void ColdCopies::moveColdEdges(BlockId block) {
    const BlockId copy = blocks_[block].copy;
    List<BlockId>& predecessors = function_[block].predecessors;
    for (uint32_t edge = 0; edge < predecessors.size();) {
        const BlockId from = predecessors[edge];
        if (!flow_.isCold(from)) {
            ++edge;
            continue;
        }
        for (const Value phi : function_.phis(block)) {
            function_[copies_.get(phi)].operands.push(function_.arena,
                                                      function_[phi].operands[edge]);
            function_[phi].operands.erase(edge);
        }
        predecessors.erase(edge);
        *std::ranges::find(function_[from].successors, block) = copy;
        function_[copy].predecessors.push(function_.arena, from);
    }
}

/// The definition of `value` at the end of `block`, or anywhere in it after the definition.
Value ColdCopies::reaching(Value value, BlockId block) {
    if (!copies_.get(value).valid())
        return value;
    const BlockId home = function_[value].block;
    if (block == blocks_[home].copy)
        return copies_.get(value);
    if (blocks_[block].stretch == blocks_[home].stretch)
        return value;
    if (blocks_[block].region != blocks_[home].region) {
        const BlockId original = blocks_[block].original;
        if (!flow_.isReachable(original))
            return value;
        block = *std::ranges::find_if(frontiers_[blocks_[home].region], [&](BlockId exit) {
            return flow_.dominates(exit, original);
        });
    }
    return reachingStart(value, block);
}

Value ColdCopies::reachingStart(Value value, BlockId block) {
    const List<BlockId>& predecessors = function_[block].predecessors;
    if (predecessors.size() == 1)
        return reaching(value, predecessors[0]);
    const auto [entry, isNew] = merges_.try_emplace(keyOf(value, block));
    if (!isNew)
        return entry->second;
    // The phi exists before its inputs are sought, since a loop may lead back to it. If it turns
    // out to be trivial, a later pass removes it.
    const Instruction& model = function_[value];
    const Value phi = entry->second = function_.create({.op = Op::Phi,
                                                        .type = model.type,
                                                        .block = block,
                                                        .origin = model.origin,
                                                        .variable = model.variable},
                                                       {});
    phis_.push(scratch_, phi);
    function_[phi].operands.reserve(function_.arena, predecessors.size());
    for (const BlockId from : predecessors) {
        const Value input = reaching(value, from);
        function_[phi].operands.push(function_.arena, input);
    }
    return phi;
}

/// States are shared, so one that differs in this block is copied.
StateId ColdCopies::reaching(StateId state, BlockId block) {
    if (!state.valid())
        return state;
    if (const auto known = states_.find(keyOf(state, block)); known != states_.end())
        return known->second;
    const StateId parent = reaching(function_[state].parent, block);
    const List<Value> values = function_[state].values;
    StateId result = state;
    if (parent != function_[state].parent ||
        std::ranges::any_of(values, [&](Value value) { return reaching(value, block) != value; })) {
        result = function_.addState(values, parent);
        for (Value& value : function_[result].values)
            value = reaching(value, block);
        states_.emplace(keyOf(state, block), result);
    }
    return result;
}

void ColdCopies::repair() {
    for (BlockId block(0); block < function_.blocks.size(); ++block.index) {
        for (const Value user : function_[block].instructions) {
            const bool isPhi = function_[user].op == Op::Phi;
            List<Value> operands = function_[user].operands;
            for (uint32_t index = 0; index < operands.size(); ++index) {
                operands[index] =
                    reaching(operands[index], isPhi ? function_[block].predecessors[index] : block);
            }
            const StateId state = reaching(function_[user].state, block);
            function_[user].state = state;
        }
    }
    for (const Value phi : phis_)
        function_[function_[phi].block].instructions.insert(function_.arena, 0, phi);
}

} // namespace kalua::backend
