// How the allocator chooses what the registers hold on entry to a block. Nothing here makes a move
// or a store: the edges do that later, from the difference between the pictures.
#include "regalloc/Allocator.h"

#include <utility>

namespace kalua::backend {

Span Allocator::snapshot() {
    const uint32_t begin = holdings_.size();
    for (const Register reg : occupied_)
        holdings_.push(scratch_, {holders_[reg], reg, dirty_.has(reg)});
    return {begin, holdings_.size()};
}

void Allocator::adopt(const Edge& edge) {
    if (edge.from + 1 == block_)
        return;
    for (const Register reg : occupied_)
        release(reg);
    for (const Holding& holding : holdings(blocks_[edge.from].exit)) {
        holders_[holding.reg] = holding.value;
        values_[holding.value].reg = holding.reg;
        occupied_.add(holding.reg);
        dirty_.add(holding.dirty ? holding.reg : kNoRegister);
    }
}

void Allocator::dropDead() {
    for (const Register reg : occupied_) {
        const Value value = holders_[reg];
        if (!values_[value].isFloating && !liveness_.isLiveAt(value, readPosition(node_)))
            release(reg);
    }
}

void Allocator::drop(Register reg, Spill::Cause cause) {
    if (!values_[holders_[reg]].isFloating)
        noteSpill(holders_[reg], cause);
    release(reg);
}

void Allocator::enterBlock() {
    const std::span<const Edge> edges = machine_.edgesInto(block());
    if (edges.empty()) {
        enterFunction();
    } else if (edges.size() == 1 && block().phis.empty()) {
        adopt(edges[0]);
        dropDead();
    } else {
        flow_.isLoopHeader(block().id) ? enterLoop() : enterJoin();
        blocks_[block_].entry = snapshot();
    }
    // A phi that nothing reads is live just at the start of its block.
    for (const Value phi : machine_.phisOf(block())) {
        const Span range = liveness_.ranges(phi)[0];
        if (range.end == range.begin + 1 && liveness_.ranges(phi).size() == 1 &&
            values_[phi].reg != kNoRegister &&
            std::ranges::none_of(
                machine_.operandsOf(machine_.nodes[node_]),
                [&](const MachineOperand& operand) { return operand.value == phi; }))
            release(values_[phi].reg);
    }
}

void Allocator::enterFunction() {
    const std::vector<Location> arrivals = parameterPlaces(isa_, machine_);
    const auto arrival = [&](Value parameter) {
        const Location place = arrivals[ir_[parameter].immediate];
        return place.isRegister() ? place.reg() : kNoRegister;
    };
    const Span parameters = block().phis;
    for (uint32_t index = parameters.begin; index < parameters.end; ++index) {
        const Value parameter = machine_.phis[index];
        if (freeFor(parameter).preferring(safeRegisters(parameter)).has(arrival(parameter)))
            placePhi(index, arrival(parameter), {});
    }
    for (uint32_t index = parameters.begin; index < parameters.end; ++index) {
        const Value parameter = machine_.phis[index];
        if (values_[parameter].reg == kNoRegister)
            placePhi(index, choose(parameter, freeFor(parameter)), Spill::Cause::Pressure);
    }
}

/// With no register, the phi lives in its slot.
void Allocator::placePhi(uint32_t index, Register reg, Spill::Cause cause) {
    const Value phi = machine_.phis[index];
    if (reg == kNoRegister) {
        noteSpill(phi, cause);
        values_[phi].isStoredAtDefinition = true;
        values_[phi].preferred = weighsPaths_ ? kNoRegister : values_[phi].preferred;
    } else {
        assign(reg, phi, true);
        machine_.phiLocations[index] = Location::in(reg);
        passHint(phi);
    }
}

/// Of the predecessors that have been walked: a hot one that holds much, and is often taken.
const Edge& Allocator::primaryEdge() const {
    const auto merit = [&](const Edge& edge) {
        const Span exit = blocks_[edge.from].exit;
        const float weight = weighsPaths_ ? edge.frequency : 1;
        return std::tuple(edge.from < block_, !machine_.blocks[edge.from].cold,
                          weight * static_cast<float>(exit.end - exit.begin));
    };
    return *std::ranges::max_element(machine_.edgesInto(block()), {}, merit);
}

/// Lets each phi prefer the register of its input, while the picture still shows it.
void Allocator::notePhiInputs(const Edge& primary) {
    for (const Value phi : machine_.phisOf(block())) {
        const ValueState& input = values_[machine_.inputOf(phi, primary)];
        if (input.reg != kNoRegister)
            values_[phi].preferred = input.reg;
        values_[phi].arrivesInSlot = input.reg == kNoRegister && !input.isRestorable;
    }
}

/// Takes over the primary predecessor's picture, with what any other leaves dirty. Gives the
/// registers whose values some other predecessor, as hot as this block, would have to load.
RegisterSet Allocator::mergePredecessors(const Edge& primary) {
    adopt(primary);
    notePhiInputs(primary);
    dropDead();
    RegisterSet missing;
    for (const Register reg : occupied_)
        absences_[reg] = 0;
    for (const Edge& edge : machine_.edgesInto(block())) {
        if (edge.from >= block_) {
            // A back edge finds the slots as they were on entry; nothing is known of other late
            // ones.
            dirty_ =
                flow_.dominates(block().id, machine_.blocks[edge.from].id) ? dirty_ : occupied_;
        } else if (&edge != &primary) {
            RegisterSet present;
            for (const Holding& holding : holdings(blocks_[edge.from].exit)) {
                const Register reg = values_[holding.value].reg;
                present.add(reg);
                dirty_.add(holding.dirty ? reg : kNoRegister);
            }
            if (block().cold || !machine_.blocks[edge.from].cold)
                missing |= occupied_ - present;
            for (const Register reg : occupied_ - present)
                absences_[reg] += edge.frequency;
        }
    }
    return missing;
}

/// Whether loading a value this often on the way into a join beats loading it when it is used.
bool Allocator::isWorthLoading(Value value, float loads) const {
    if (!weighsPaths_)
        return isWantedSoon(value, node_);
    if (2 * loads < block().frequency && distance(value, node_) < kBeyondLoop)
        return true;
    const uint32_t use = liveness_.nextUse(value, node_);
    return isWantedSoon(value, node_) && use != kNever && blockOf(use).frequency >= loads;
}

/// The register in which a value, or a phi of this block, most often arrives.
Allocator::Vote Allocator::vote(Value value) {
    const bool isPhi = liveness_.definingBlock(value) == block_;
    std::array<float, kRegisterCount> votes{};
    float inSlot = 0;
    for (const Edge& edge : machine_.edgesInto(block())) {
        const std::span<const Holding> exit = holdings(blocks_[edge.from].exit);
        const Value input = isPhi ? machine_.inputOf(value, edge) : value;
        const auto held = std::ranges::find(exit, input, &Holding::value);
        if (held != exit.end())
            votes[held->reg] += edge.frequency;
        else if (!values_[input].isRestorable)
            inSlot += edge.frequency;
    }
    const auto winner = std::ranges::max_element(votes);
    return {*winner > 0 ? static_cast<Register>(winner - votes.begin()) : kNoRegister,
            2 * inSlot > block().frequency};
}

/// Where many paths meet, the primary one may be the odd one out.
void Allocator::followMajority() {
    for (const Register reg : occupied_) {
        const Value value = holders_[reg];
        const Register usual = vote(value).reg;
        if (freeFor(value).has(usual)) {
            const bool dirty = dirty_.has(reg);
            release(reg);
            assign(usual, value, dirty);
        }
    }
    for (const Value phi : machine_.phisOf(block())) {
        const Vote usual = vote(phi);
        values_[phi].preferred = usual.reg != kNoRegister ? usual.reg : values_[phi].preferred;
        values_[phi].arrivesInSlot = usual.isInSlot;
    }
}

/// Whether its next use is as the input of a phi that has no register yet, or will have none.
bool Allocator::isOnlyPassedOn(Value value) const {
    const uint32_t use = liveness_.nextUse(value, node_);
    const Value phi = values_[value].hint;
    if (!weighsPaths_ || use == kNever || !phi.valid() || values_[phi].preferred != kNoRegister)
        return false;
    const std::span<const MachineOperand> inputs = machine_.operandsOf(machine_.nodes[use]);
    return std::ranges::find(inputs, value, &MachineOperand::value) == inputs.end();
}

void Allocator::enterJoin() {
    const RegisterSet missing = mergePredecessors(primaryEdge());
    for (const Register reg : occupied_) {
        const Value value = holders_[reg];
        const ValueState& state = values_[value];
        if (state.isFloating) {
            const bool planned = loop_.valid() && loops_[loop_].headerRegisters.has(reg);
            if ((missing.has(reg) && !planned) || !survives(value, readPosition(node_)))
                release(reg);
        } else if (missing.has(reg) &&
                   (block().cold ? !dirty_.has(reg) : !isWorthLoading(value, absences_[reg]))) {
            release(reg); // Counted when that predecessor lost it.
        }
    }
    if (weighsPaths_ && machine_.edgesInto(block()).size() > 2)
        followMajority();

    const Span phis = block().phis;
    const auto staysInSlot = [&](Value phi) {
        return values_[phi].arrivesInSlot && (!isWantedSoon(phi, node_) || isOnlyPassedOn(phi));
    };
    for (uint32_t index = phis.begin; index < phis.end; ++index) {
        const Value phi = machine_.phis[index];
        if (!staysInSlot(phi) && freeFor(phi).has(values_[phi].preferred))
            placePhi(index, values_[phi].preferred, {});
    }
    RegisterSet evictable = occupied_;
    for (const Value phi : machine_.phisOf(block()))
        evictable.remove(values_[phi].reg);
    for (uint32_t index = phis.begin; index < phis.end; ++index) {
        const Value phi = machine_.phis[index];
        if (values_[phi].reg != kNoRegister)
            continue;
        if (staysInSlot(phi)) {
            placePhi(index, kNoRegister,
                     calls_.empty() ? Spill::Cause::Pressure : Spill::Cause::Call);
            continue;
        }
        if (freeFor(phi).empty()) {
            const Register victim = furthest(evictable & registersOf(phi));
            if (victim != kNoRegister && distance(holders_[victim], node_) > distance(phi, node_)) {
                evictable.remove(victim);
                drop(victim, Spill::Cause::Pressure);
            }
        }
        placePhi(index, choose(phi, freeFor(phi)), Spill::Cause::Pressure);
    }
}

/// The values from outside that the loop might keep in registers, the most deserving first: those
/// that its own hot blocks use, then those that only inner loops use, then the rest.
std::span<Value> Allocator::weighInvariants() {
    const Loop& loop = flow_[loop_];
    candidates_.clear();
    const auto weigh = [&](Value value, uint32_t weight) {
        if (values_[value].weight == 0)
            candidates_.push(scratch_, value);
        values_[value].weight += weight;
    };
    for (const Register reg : occupied_) {
        const bool usedInLoop = distance(holders_[reg], node_) < kBeyondLoop;
        if (usedInLoop || !values_[holders_[reg]].isFloating)
            weigh(holders_[reg], usedInLoop ? (loop.isInnermost ? 2 : 16) : 1);
        else
            release(reg);
    }
    for (uint32_t position = loop.begin; position < loop.end; ++position) {
        const MachineBlock& current = machine_.blocks[position];
        if (const LoopId inner = flow_.loopOf(current.id); inner != loop_) {
            position = flow_[inner].end - 1;
            continue;
        }
        for (uint32_t node = current.nodes.begin; !current.cold && node < current.nodes.end;
             ++node) {
            for (const MachineOperand& operand : machine_.operandsOf(machine_.nodes[node])) {
                if (operand.policy != Policy::InRegister && operand.policy != Policy::Anywhere)
                    continue;
                const ValueState& state = values_[operand.value];
                const bool invariant = state.isFloating
                                           ? loop.isInnermost && state.pinned == kNoRegister &&
                                                 ir_[operand.value].op != Op::Outgoing
                                           : liveness_.definingBlock(operand.value) < loop.begin;
                if (invariant || liveness_.definingBlock(operand.value) == loop.begin)
                    values_[operand.value].uses += current.frequency;
                if (invariant) {
                    weigh(operand.value, (operand.policy == Policy::InRegister ? 4 : 2) +
                                             (state.isFloating ? 0 : 2));
                }
            }
        }
    }
    // One that calls evict more often than it is used is better left in its slot.
    candidates_.eraseIf([&](Value value) {
        ValueState& state = values_[value];
        if (std::exchange(state.uses, 0) >= loops_[loop_].calls || isa_.calleeSaved.has(state.reg))
            return false;
        if (state.reg != kNoRegister)
            drop(state.reg, Spill::Cause::Call);
        state.weight = 0;
        return true;
    });
    std::ranges::sort(candidates_, [&](Value a, Value b) {
        return std::pair(values_[b].weight, a.index) < std::pair(values_[a].weight, b.index);
    });
    for (const Value value : candidates_)
        values_[value].weight = 0;
    return candidates_;
}

// Whatever the header holds, the back edge must restore. So it holds the phis, and then only as
// many invariants as will survive the loop's own pressure and calls.
void Allocator::enterLoop() {
    LoopState& loop = loops_[loop_];
    mergePredecessors(primaryEdge());
    const RegisterSet stable = allocatable_ - loop.clobbers;
    const Spill::Cause cause = loop.clobbers.empty() ? Spill::Cause::Pressure : Spill::Cause::Call;

    std::array<int, 2> room{};
    std::array<int, 2> stableRoom{};
    for (const Type type : {Type::I64, Type::F64}) {
        room[classIndex(type)] =
            (allocatable_ & registersFor(type)).size() - loop.pressure[classIndex(type)];
        stableRoom[classIndex(type)] = (stable & registersFor(type)).size();
    }
    for (const Value phi : machine_.phisOf(block())) {
        stableRoom[classIndex(ir_[phi].type)] -=
            loop.clobbers.empty() || safeRegisters(phi) != allocatable_ ? 1 : 0;
    }
    const std::span<Value> invariants = weighInvariants();
    // If some stay in memory, loading them takes a register too.
    std::array<int, 2> demand{};
    for (const Value value : invariants)
        ++demand[classIndex(ir_[value].type)];
    for (size_t kind = 0; kind < room.size(); ++kind)
        room[kind] = std::min(room[kind] - (demand[kind] > room[kind] ? 1 : 0), stableRoom[kind]);

    RegisterSet wasDirty;
    size_t homeless = 0;
    std::array<Value, kRegisterCount> toPlace;
    for (const Value value : invariants) {
        const Register reg = values_[value].reg;
        if (--room[classIndex(ir_[value].type)] < 0) {
            if (reg != kNoRegister)
                drop(reg, cause);
        } else if (!stable.has(reg)) {
            if (reg != kNoRegister)
                release(reg);
            wasDirty.add(reg != kNoRegister || !values_[value].isSpilled ||
                                 machine_.edgesInto(block()).size() > 2
                             ? static_cast<Register>(homeless)
                             : kNoRegister);
            toPlace[homeless++] = value;
        }
    }

    placeLoopPhis(cause);
    for (size_t index = 0; index < homeless; ++index) {
        const Value value = toPlace[index];
        const Register reg = choose(value, freeFor(value) & stable);
        if (reg != kNoRegister) {
            assign(reg, value,
                   wasDirty.has(static_cast<Register>(index)) && !values_[value].isRestorable);
        } else if (!values_[value].isRestorable) {
            noteSpill(value, cause);
        }
    }
    loop.headerRegisters = occupied_;
}

void Allocator::placeLoopPhis(Spill::Cause cause) {
    const Span phis = block().phis;
    std::pmr::vector<std::pair<uint32_t, uint32_t>> byFirstUse(&scratch_);
    byFirstUse.reserve(phis.end - phis.begin);
    for (uint32_t index = phis.begin; index < phis.end; ++index)
        byFirstUse.emplace_back(liveness_.nextUse(machine_.phis[index], node_), index);
    std::ranges::sort(byFirstUse);

    const LoopState& loop = loops_[loop_];
    // Those that can stay where their input is go first, lest another take that register.
    for (const bool onlyInPlace : {true, false}) {
        std::array<int, 2> rank{};
        for (const auto& [firstUse, index] : byFirstUse) {
            const Value phi = machine_.phis[index];
            const size_t kind = classIndex(ir_[phi].type);
            const int total = registersOf(phi).size();
            // Under pressure, leave some registers for the work of the loop.
            constexpr int kWorkingRegisters = 2;
            // An interpreter carries many values round its loop that few of its cases use.
            const bool isIdle = loop.hasSwitch && values_[phi].uses < loop.calls / 2;
            const bool fits =
                !isIdle &&
                ++rank[kind] <= total - (loop.pressure[kind] > total ? kWorkingRegisters : 0);
            if (values_[phi].reg != kNoRegister)
                continue;
            RegisterSet available =
                fits ? freeFor(phi).preferring(safeRegisters(phi)) : RegisterSet();
            if (firstUse > loop.firstCall)
                available = available - loop.clobbers;
            if (!onlyInPlace)
                placePhi(index, choose(phi, available), cause);
            else if (available.has(values_[phi].preferred))
                placePhi(index, values_[phi].preferred, cause);
        }
    }
}

} // namespace kalua::backend
