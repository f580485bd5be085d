#include "graph/FrameState.h"

#include "bytecode/Effects.h"

#include <algorithm>
#include <utility>

namespace kalua::jit {

namespace {

void reach(State& state, const Operand& operand) {
    if (!operand.isVirtual())
        return;
    VirtualObject& object = state.objects.at(operand.object());
    if (!std::exchange(object.isReached, true))
        for (const Operand& part : object.parts)
            reach(state, part);
}

} // namespace

void dropUnreachableObjects(State& state) {
    if (state.objects.empty())
        return;
    for (const Operand& operand : state.slots)
        reach(state, operand);
    for (auto entry = state.objects.begin(); entry != state.objects.end();)
        entry = std::exchange(entry->second.isReached, false) ? std::next(entry)
                                                              : state.objects.erase(entry);
}

vm::Instruction FrameState::instructionAt(int pc) const {
    return top->proto->instructionAt(pc);
}

uint64_t FrameState::positionKey(int pc) const {
    constexpr uint64_t multiplier = 0x9E37'79B9'7F4A'7C15;
    // The callees of one call differ in their ids.
    const auto function = static_cast<uint64_t>(top->depth > 0 ? top->proto->id : 0);
    return (top->path * multiplier + function) * multiplier + static_cast<uint64_t>(pc);
}

Operand& FrameState::reg(int index) {
    const size_t slot = top->base + index;
    if (slot >= state.slots.size())
        state.slots.resize(slot + 1);
    return state.slots[slot];
}

void FrameState::assign(int index, const Operand& value) {
    const Operand copy = value; // `reg` may move the slots
    reg(index) = copy;
    if (!namesVariables_ || !copy.ssa.valid())
        return;
    const auto next = static_cast<uint32_t>(top->pc + 1);
    // A local's scope may start a few instructions after its value is made.
    for (const vm::LocalVariable& local : top->proto->locals) {
        if (local.reg == index && local.end > next && local.begin <= next + 1 &&
            local.name->size != 0) {
            auto [known, isNew] = variableNames_.try_emplace(local.name);
            if (isNew)
                known->second = ir_.function().addName(local.name->view());
            ir_.setVariable(copy.ssa, known->second);
            return;
        }
    }
}

void FrameState::learn(const Operand& before, const Operand& after) {
    const Operand old = before;
    const auto replaceIn = [&](std::vector<Operand>& operands) {
        for (Operand& operand : operands)
            if (operand.isSame(old))
                operand = after;
    };
    replaceIn(state.slots);
    for (auto& [number, object] : state.objects)
        replaceIn(object.parts);
}

void FrameState::dropUnheld(State& from, int pc) const {
    const vm::RegisterView held = top->proto->heldAt(pc);
    const int frameSize = top->proto->frameSize;
    from.slots.resize(top->base + std::max(frameSize, open.end));
    Operand* registers = from.slots.data() + top->base;
    held.forEachMissing(frameSize, [&](int index) {
        if (registers[index].form != Form::None && (index < open.start || index >= open.end))
            registers[index] = {};
    });
    dropUnreachableObjects(from);
}

bool FrameState::reaches(const Operand& outer, uint32_t object) const {
    std::vector<uint32_t> reached;
    const auto reach = [&](const Operand& operand) {
        if (operand.isVirtual() && std::ranges::count(reached, operand.object()) == 0)
            reached.push_back(operand.object());
    };
    reach(outer);
    for (size_t next = 0; next < reached.size(); ++next)
        std::ranges::for_each(state.objects.at(reached[next]).parts, reach);
    return std::ranges::count(reached, object) != 0;
}

bool FrameState::storeInObject(const Operand& owner, size_t part, const Operand& value) {
    if (reaches(value, owner.object()))
        return false;
    objectOf(owner).parts[part] = value;
    return true;
}

vm::Proto* FrameState::knownProto(const Operand& callee) const {
    if (callee.isVirtual())
        return objectOf(callee).proto;
    return callee.constantClosure() != nullptr ? callee.constantClosure()->proto : nullptr;
}

int FrameState::argumentCount(int first, int count) const {
    if (count != vm::kMultiple)
        return count;
    return (open.isDynamic() ? open.start : open.end) - first;
}

int FrameState::valuesBeforeOpenList(int start) const {
    for (int pc = top->pc + 1;; ++pc) {
        const vm::Instruction taker = instructionAt(pc);
        if (taker.op == Opcode::Call)
            return start - taker.a - vm::kFrameHeader;
        if (taker.op == Opcode::Return || taker.op == Opcode::SetList)
            return start - (taker.op == Opcode::Return ? taker.a : taker.b);
    }
}

int FrameState::resultsWanted(int pc) const {
    const vm::Instruction from = instructionAt(pc);
    const int count = vm::bytecode::resultCountOf(from);
    if (count != vm::kMultiple)
        return count;
    // If they are only returned, the caller of an inlined function decides.
    const vm::Instruction next = instructionAt(pc + 1);
    if (next.op == Opcode::Return && top->depth > 0 && top->wanted != LUA_MULTRET)
        return std::max(top->wanted - (from.a - next.a), 0);
    return LUA_MULTRET;
}

void FrameState::noteResults(int first, int count) {
    const bool isOpen = vm::bytecode::leavesOpenList(current());
    open = isOpen ? OpenList{first, first + count} : OpenList{};
}

void FrameState::giveResults(int first, std::span<const Operand> values, int wanted) {
    const int count = wanted == LUA_MULTRET ? static_cast<int>(values.size()) : wanted;
    for (int index = 0; index < count; ++index)
        assign(first + index, index < std::ssize(values) ? values[index] : Operand::nil());
    noteResults(first, count);
}

int FrameState::inlinedMetamethods() const {
    int count = 0;
    for (const InlineFrame* call = top; call != nullptr; call = call->caller)
        count += call->kind == CallKind::Metamethod ? 1 : 0;
    return count;
}

bool FrameState::hasVirtualCallee() const {
    for (const InlineFrame* call = top; call->depth > 0; call = call->caller)
        if (state.slots[call->base + vm::kClosureSlot].isVirtual())
            return true;
    return false;
}

void FrameState::goTo(int pc) {
    addEdge(pc, {ir_.block(), std::move(state)});
    endPath();
}

void FrameState::branchTo(Ssa condition, int pc) {
    if (const std::optional<bool> known = ir_.knownTruth(condition)) {
        if (*known)
            goTo(pc);
        return;
    }
    const BlockId rest = ir_.split(condition);
    addEdge(pc, {ir_.block(), state});
    ir_.setBlock(rest);
}

void FrameState::resume(Edge path) {
    ir_.setBlock(path.block);
    state = std::move(path.state);
    isReachable = true;
}

void FrameState::endPath() {
    state = {};
    isReachable = false;
}

} // namespace kalua::jit
