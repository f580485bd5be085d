#include "ir/Function.h"

#include <utility>

namespace kalua::backend {

Function::Function(std::string functionName, Convention frameConvention,
                   std::vector<Type> parameterTypes, Type resultType, size_t expectedInstructions)
    : name(std::move(functionName)), convention(frameConvention),
      parameters(std::move(parameterTypes)), result(resultType), arena(expectedInstructions * 128),
      floatingTable_(arena.array<Value>(64)) {
    instructions.reserve(expectedInstructions);
    blocks.reserve(expectedInstructions / 4);
    addBlock();
}

Function::Function(const Declaration& declaration, size_t expectedInstructions)
    : Function(declaration.name, declaration.convention, declaration.parameters,
               declaration.results.empty() ? Type::Void : declaration.results[0],
               expectedInstructions) {
    if (!declaration.results.empty())
        laterResults.assign(declaration.results.begin() + 1, declaration.results.end());
}

std::unique_ptr<Function> Function::clone() const {
    auto copy = std::make_unique<Function>(name, convention, parameters, result,
                                           instructions.size() * 5 / 4 + 16);
    copy->laterResults = laterResults;
    copy->module = module;
    copy->symbol = symbol;
    copy->pinnedRegisters = pinnedRegisters;
    copy->pinsParameters = pinsParameters;
    copy->reservedBytes = reservedBytes;
    copy->outgoingBytes = outgoingBytes;
    copy->stackCheck = stackCheck;
    copy->pollSpan = pollSpan;
    copy->names = names;
    for (const Instruction& instruction : instructions) {
        if (instruction.is(OpInfo::kFloating)) {
            copy->floating(instruction.op, instruction.type,
                           static_cast<uint64_t>(instruction.immediate));
        } else {
            copy->create(instruction, instruction.operands);
        }
    }
    for (const FrameState& state : states)
        copy->addState(state.values, state.parent);
    for (const List<uint32_t>& table : jumpTables)
        copy->jumpTables.emplace_back().assign(copy->arena, table);
    copy->blocks = blocks;
    for (Block& block : copy->blocks) {
        block.instructions.assign(copy->arena, block.instructions);
        block.predecessors.assign(copy->arena, block.predecessors);
        block.successors.assign(copy->arena, block.successors);
    }
    return copy;
}

std::vector<Type> Function::results() const {
    std::vector<Type> all = laterResults;
    if (result != Type::Void)
        all.insert(all.begin(), result);
    return all;
}

BlockId Function::addBlock(bool cold) {
    blocks.emplace_back().cold = cold;
    return BlockId(static_cast<uint32_t>(blocks.size() - 1));
}

StateId Function::addState(std::span<const Value> values, StateId parent) {
    FrameState& state = states.emplace_back();
    state.values.assign(arena, values);
    state.parent = parent;
    return StateId(static_cast<uint32_t>(states.size() - 1));
}

NameId Function::addName(std::string_view variable) {
    names.emplace_back(variable);
    return NameId(static_cast<uint32_t>(names.size() - 1));
}

Value& Function::floatingBucket(Op op, Type type, uint64_t bits) {
    constexpr uint64_t kGoldenRatio = 0x9e3779b97f4a7c15;
    const size_t mask = floatingTable_.size() - 1;
    // Doubles differ in their top bits and integers in their bottom ones; fold both into the
    // product.
    for (size_t index = ((bits ^ (bits >> 32)) * kGoldenRatio) >> 32;; ++index) {
        Value& bucket = floatingTable_[index & mask];
        if (!bucket.valid())
            return bucket;
        const Instruction& found = instructions[bucket];
        if (found.op == op && found.type == type && static_cast<uint64_t>(found.immediate) == bits)
            return bucket;
    }
}

void Function::rebuildFloatingTable(size_t size) {
    floatingCount_ = 0;
    for (const Value value : std::exchange(floatingTable_, arena.array<Value>(size))) {
        if (value.valid() && value.index < instructions.size()) {
            const Instruction& moved = instructions[value];
            floatingBucket(moved.op, moved.type, static_cast<uint64_t>(moved.immediate)) = value;
            ++floatingCount_;
        }
    }
}

Value Function::floating(Op op, Type type, uint64_t bits) {
    if (byteSize(type) == 4)
        bits = static_cast<uint32_t>(bits);
    if (floatingCount_ * 2 >= floatingTable_.size())
        rebuildFloatingTable(floatingTable_.size() * 4);
    Value& bucket = floatingBucket(op, type, bits);
    if (!bucket.valid()) {
        bucket = create({.op = op, .type = type, .immediate = static_cast<int64_t>(bits)}, {});
        ++floatingCount_;
    }
    return bucket;
}

void Function::addEdge(BlockId from, BlockId to) {
    blocks[from].successors.reserve(arena, 2);
    blocks[from].successors.push(arena, to);
    blocks[to].predecessors.reserve(arena, 2);
    blocks[to].predecessors.push(arena, from);
}

uint32_t Function::predecessorIndex(BlockId from, uint32_t successorIndex) const {
    const List<BlockId>& successors = blocks[from].successors;
    const List<BlockId>& predecessors = blocks[successors[successorIndex]].predecessors;
    const BlockId* found = std::ranges::find(predecessors, from);
    if (successorIndex == 1 && successors[0] == successors[1])
        found = std::find(found + 1, predecessors.end(), from);
    return static_cast<uint32_t>(found - predecessors.begin());
}

void Function::removeEdge(BlockId from, uint32_t successorIndex) {
    const BlockId to = blocks[from].successors[successorIndex];
    const uint32_t index = predecessorIndex(from, successorIndex);
    for (const Value phi : phis(to))
        instructions[phi].operands.erase(index);
    blocks[to].predecessors.erase(index);
    blocks[from].successors.erase(successorIndex);
}

std::span<const Value> Function::phis(BlockId block) const {
    const List<Value>& all = blocks[block].instructions;
    const auto isPhi = [&](Value value) { return instructions[value].op == Op::Phi; };
    return {all.begin(), std::ranges::find_if_not(all, isPhi)};
}

uint32_t Function::successorFor(const Instruction& terminator, uint64_t operand) const {
    if (terminator.op == Op::Branch)
        return operand != 0 ? 0 : 1;
    const List<uint32_t>& table = jumpTables[terminator.immediate];
    return operand < table.size() ? table[operand] : 0;
}

bool Function::readsFrame(const Instruction& instruction) const {
    const auto isFrame = [&](Value value) {
        return instructions[value].op == Op::Frame || instructions[value].op == Op::Outgoing;
    };
    if (instruction.op == Op::Store)
        return isFrame(instruction.operands[0]);
    return instruction.op != Op::Load && std::ranges::any_of(instruction.operands, isFrame);
}

Function::Mark Function::mark(BlockId block) const {
    return {block, blocks[block].instructions.size(), instructions.size(), blocks.size(),
            states.size()};
}

void Function::rewind(const Mark& mark) {
    instructions.resize(mark.instructions);
    blocks.resize(mark.blocks);
    states.resize(mark.states);
    blocks[mark.block].instructions.truncate(mark.blockSize);
    blocks[mark.block].successors.clear();
    rebuildFloatingTable(floatingTable_.size());
}

Function::Size Function::measure() const {
    Size size;
    std::vector<uint8_t> seen(blocks.size());
    std::vector<BlockId> pending;
    pending.reserve(blocks.size());
    pending.push_back(kEntry);
    while (!pending.empty()) {
        const Block& block = blocks[pending.back()];
        pending.pop_back();
        size.add(block);
        for (const BlockId successor : block.successors)
            if (std::exchange(seen[successor], 1) == 0)
                pending.push_back(successor);
    }
    return size;
}

size_t Function::bytes() const {
    return arena.bytesTaken() + instructions.size() * sizeof(Instruction) +
           blocks.size() * sizeof(Block) + states.size() * sizeof(FrameState);
}

} // namespace kalua::backend
