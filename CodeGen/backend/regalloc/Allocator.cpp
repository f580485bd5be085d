// The walk over the nodes of a block; Allocator.h has the overview.
#include "regalloc/Allocator.h"

#include "machine/Frequencies.h"
#include "regalloc/Allocate.h"
#include "regalloc/ShrinkWrap.h"
#include "regalloc/Spills.h"

namespace kalua::backend {

void allocateRegisters(Compilation& compilation, const Isa& isa, MachineFunction& machine,
                       Liveness& liveness) {
    estimateFrequencies(machine, compilation.scratch);
    if (compilation.options.optimize)
        planFramelessBlocks(isa, machine, compilation.scratch);
    Allocator allocator(compilation, isa, machine, liveness);
    allocator.walk();
    allocator.resolve();
    settleFramelessBlocks(isa, machine);
}

Allocator::Allocator(Compilation& compilation, const Isa& isa, MachineFunction& machine,
                     Liveness& liveness)
    : compilation_(compilation), isa_(isa), machine_(machine), liveness_(liveness), ir_(machine.ir),
      flow_(machine.flow), scratch_(compilation.scratch),
      allocatable_(compilation.options.fewRegisters ? isa.few : isa.allocatable),
      values_(scratch_.array<ValueState>(machine.homes.size())),
      blocks_(scratch_.array<BlockState>(machine.blocks.size())) {
    if (machine.isRoutine())
        allocatable_ = isa.routineRegisters;
    else
        allocatable_ = allocatable_ - pinnedRegistersOf(isa, ir_);
    machine.phiLocations = scratch_.array<Location>(machine.phis.size());
    holdings_.reserve(scratch_, machine.blocks.size() * 8);
    for (uint32_t index = 0; index < values_.size(); ++index) {
        const Location home = machine.homes[index];
        if (home.kind == Location::Kind::None)
            continue;
        ValueState& state = values_[index];
        state.isRestorable = true;
        state.isFloating = home.isFloating();
        switch (ir_[Value(index)].op) {
        case Op::Frame: state.pinned = machine.isManaged() ? isa.frame : kNoRegister; break;
        case Op::Context: state.pinned = isa.context; break;
        case Op::Global: state.pinned = isa.global; break;
        default: break;
        }
    }
}

// Backwards, so that the first use of a value has the last word.
void Allocator::findHints() {
    for (size_t position = machine_.blocks.size(); position-- > 0;) {
        const MachineBlock& current = machine_.blocks[position];
        for (const uint32_t index : current.outgoing) {
            const Edge& edge = machine_.edges[index];
            for (const Value phi : machine_.phisOf(machine_.blocks[edge.to])) {
                const Value input = machine_.inputOf(phi, edge);
                ValueState& state = values_[input];
                const bool hot = !current.cold && !machine_.blocks[edge.to].cold;
                if (!state.isFloating && input != phi &&
                    (hot || liveness_.definingBlock(input) == position))
                    state.hint = phi;
            }
        }
        for (uint32_t index = current.nodes.end; index-- > current.nodes.begin;) {
            const Node& node = machine_.nodes[index];
            const std::span<const MachineOperand> inputs =
                machine_.operandsOf(node).first(node.inputCount);
            if (node.passesArguments) {
                for (const MachineOperand& input : inputs)
                    if (input.policy == Policy::Fixed && !values_[input.value].isFloating &&
                        (!current.cold || liveness_.definingBlock(input.value) == position))
                        values_[input.value].preferred = input.reg;
                if (!current.cold && info(node.op).is(OpInfo::kCall)) {
                    calls_.push(scratch_, index);
                    hasPlainCalls_ |= !(allocatable_ - node.clobbers).empty();
                }
            } else if (node.reuse != Reuse::None) {
                const MachineOperand& reused =
                    node.reuse == Reuse::Last ? inputs.back() : inputs.front();
                if (reused.readsValue() && !values_[reused.value].isFloating &&
                    liveness_.ranges(reused.value).back().end == writePosition(index))
                    values_[reused.value].hint = node.result;
            }
        }
    }
    std::ranges::reverse(calls_);
}

void Allocator::walk() {
    findHints();
    loops_ = surveyLoops(machine_, liveness_, calls_, weighsPaths_, scratch_);
    for (block_ = 0; block_ < machine_.blocks.size(); ++block_) {
        node_ = block().nodes.begin;
        loop_ = flow_.loopOf(block().id);
        enterBlock();
        for (; node_ < block().nodes.end; ++node_) {
            Node& node = machine_.nodes[node_];
            if (node.passesArguments)
                allocateCall(node);
            else if (node.op != Op::FrameSlot && node.op != Op::Jump)
                allocateNode(node);
        }
        if (!block().outgoing.empty())
            blocks_[block_].exit = snapshot();
    }
}

void Allocator::allocateNode(Node& node) {
    const std::span<MachineOperand> inputs =
        machine_.operandsOf(node).first(node.inputCount + node.addressCount);
    placeInputs(inputs);
    if (!node.clobbers.empty()) {
        vacate(node.clobbers, allocatable_ - occupied_ - node.clobbers,
               Spill::Cause::FixedRegister);
    }
    for (const Register reg : locked_& occupied_)
        if (!survives(holders_[reg], writePosition(node_)))
            release(reg);
    placeResult(node);
    placeState(node);
}

void Allocator::allocateCall(Node& node) {
    // All of these transfers form one parallel move, so they read the picture from before the call.
    RegisterSet arguments;
    for (MachineOperand& operand :
         machine_.operandsOf(node).first(node.inputCount + node.addressCount)) {
        if (operand.policy == Policy::InRegister) {
            operand.reg = values_[operand.value].pinned;
        } else if (operand.readsValue()) {
            const ValueState& state = values_[operand.value];
            const Register from = state.pinned != kNoRegister ? state.pinned : state.reg;
            transfers_.push(scratch_, {node_, operand.value, from, operand.reg});
            arguments.add(state.reg);
        }
    }
    if (!info(node.op).is(OpInfo::kCall))
        return;
    for (const Register reg : arguments)
        if (!survives(holders_[reg], writePosition(node_)))
            release(reg);
    RegisterSet refuges = allocatable_ - occupied_ - node.clobbers;
    if (block().cold && !machine_.isManaged())
        refuges = refuges & machine_.usedRegisters; // A new one would cost the prologue a push.
    vacate(node.clobbers, refuges, Spill::Cause::Call);
    locked_ = {};
    placeResult(node);
    placeState(node);
}

void Allocator::placeInputs(std::span<MachineOperand> inputs) {
    locked_ = {};
    bool missing = false;
    for (MachineOperand& input : inputs) {
        if (input.readsValue()) {
            const ValueState& state = values_[input.value];
            input.reg = state.pinned != kNoRegister ? state.pinned : state.reg;
            locked_.add(state.reg);
            missing |= input.reg == kNoRegister;
        }
    }
    if (!missing)
        return;
    const auto load = [&](Value value) {
        const Register reg = makeRoom(value);
        assign(reg, value, false);
        locked_.add(reg);
        transfers_.push(scratch_, {node_, value, kNoRegister, reg});
    };
    for (const Policy policy : {Policy::InRegister, Policy::Anywhere}) {
        for (MachineOperand& input : inputs) {
            if (input.policy != policy || input.reg != kNoRegister)
                continue;
            const Value value = input.value;
            // A memory operand is as good as a register for one use.
            if (values_[value].reg == kNoRegister &&
                (policy == Policy::InRegister ||
                 (!values_[value].isFloating && freeFor(value).size() > 1 && nextUseIsSoon(value))))
                load(value);
            input.reg = values_[value].reg;
        }
    }
}

bool Allocator::nextUseIsSoon(Value value) const {
    constexpr uint32_t kSoon = 64;
    const uint32_t use = liveness_.nextUse(value, node_ + 1);
    return !block().cold && use <= std::min(node_ + kSoon, nextCall(node_)) &&
           (!weighsPaths_ || flow_.dominates(block().id, blockOf(use).id));
}

/// Empties `clobbers`, moving what is still needed to `refuges` or to its home.
void Allocator::vacate(RegisterSet clobbers, RegisterSet refuges, Spill::Cause cause) {
    RegisterSet needed;
    for (const Register reg : clobbers& occupied_)
        if (survives(holders_[reg], writePosition(node_)))
            needed.add(reg);
        else
            release(reg);
    for (const RegisterSet kind : {kGeneralRegisters, kVectorRegisters}) {
        const int room = (refuges & kind).size();
        for (const Register reg : needed& kind)
            if (room == 0 || values_[holders_[reg]].isFloating)
                evict(reg, cause);
        while ((needed & kind & occupied_).size() > room)
            evict(furthest(needed & kind & occupied_), cause);
        for (const Register reg : needed& kind& occupied_) {
            const Value value = holders_[reg];
            const Register refuge =
                ((refuges & kind) - occupied_).preferring(machine_.usedRegisters).first();
            const bool dirty = dirty_.has(reg);
            release(reg);
            assign(refuge, value, dirty);
            transfers_.push(scratch_, {node_, value, reg, refuge});
        }
    }
}

void Allocator::placeResult(Node& node) {
    const Value value = node.result;
    if (!value.valid())
        return;
    Register& reg = node.resultRegister;
    if (reg == kNoRegister && node.reuse != Reuse::None) {
        const std::span<const MachineOperand> inputs =
            machine_.operandsOf(node).first(node.inputCount);
        RegisterSet reusable{node.reuse == Reuse::Last ? inputs.back().reg : inputs.front().reg};
        if (node.reuse == Reuse::Either)
            reusable.add(inputs.back().reg);
        // Any other input's register would have to be copied aside first.
        const RegisterSet available =
            freeFor(value).preferring(safeRegisters(value)).avoiding(locked_ - reusable);
        // An addition can write any register at no cost, so it goes straight to where it is wanted.
        reg = node.op == Op::Add ? hinted(value, available) : kNoRegister;
        reg = reg == kNoRegister ? choose(value, available.preferring(reusable)) : reg;
    }
    if (reg == kNoRegister)
        reg = makeRoom(value);
    assign(reg, value, true);
    passHint(value);
}

/// The first hot input of a join's phi to get a register decides for the others.
void Allocator::passHint(Value value) {
    const Register reg = values_[value].reg;
    const Value phi = values_[value].hint;
    if (phi.valid() && !block().cold && values_[phi].preferred == kNoRegister &&
        ir_[phi].op == Op::Phi && !flow_.isLoopHeader(ir_[phi].block) && !values_[phi].hint.valid())
        values_[phi].preferred = reg;
}

void Allocator::placeState(Node& node) {
    if (node.op == Op::ColdCall || node.op == Op::CallRoutine) {
        const RegisterSet vectors = occupied_ & kVectorRegisters;
        node.vectorsInUse = vectors.empty() ? 0 : hardwareNumber(vectors.last()) + 1;
        for (const Register reg : occupied_) {
            const Value value = holders_[reg];
            if (isRoot(ir_[value].type) && !values_[value].isFloating && value != node.result)
                machine_.roots.push(scratch_, {node_, value, Location::in(reg)});
        }
    }
    RegisterSet touched{node.resultRegister};
    for (MachineOperand& operand :
         machine_.operandsOf(node).subspan(node.inputCount + node.addressCount)) {
        if (!values_[operand.value].isFloating) {
            operand.reg = values_[operand.value].reg;
            touched.add(operand.reg);
            if (operand.reg != kNoRegister && isVector(operand.reg)) {
                node.vectorsInUse =
                    std::max<uint8_t>(node.vectorsInUse, hardwareNumber(operand.reg) + 1);
            }
        }
    }
    for (const Register reg : touched)
        if (!liveness_.isLiveAt(holders_[reg], readPosition(node_ + 1)))
            release(reg);
}

/// The registers that would carry a value through the first call it meets; all, if it meets none.
RegisterSet Allocator::safeRegisters(Value value) const {
    if (!hasPlainCalls_ || values_[value].isRestorable || block().cold || block().isFrameless)
        return allocatable_;
    const uint32_t call =
        nextCall(readPosition(node_) < liveness_.ranges(value)[0].begin ? node_ + 1 : node_);
    const bool crosses = call != kNever && liveness_.covers(value, writePosition(call));
    return crosses ? allocatable_ - machine_.nodes[call].clobbers : allocatable_;
}

Register Allocator::hinted(Value value, RegisterSet available) const {
    constexpr int kLongestChain = 8;
    for (int step = 0; step < kLongestChain && value.valid(); ++step) {
        if (available.has(values_[value].preferred))
            return values_[value].preferred;
        value = values_[value].hint;
    }
    return kNoRegister;
}

Register Allocator::choose(Value value, RegisterSet available) const {
    available = available.preferring(safeRegisters(value));
    if (block().isFrameless)
        available = available.avoiding(isa_.calleeSaved);
    if (const Register reg = hinted(value, available); reg != kNoRegister)
        return reg;
    // Stay clear of what the back edge will want, and of registers that a C prologue must save.
    const RegisterSet unsaved =
        machine_.isManaged() ? RegisterSet() : isa_.calleeSaved - machine_.usedRegisters;
    const RegisterSet awaited = loop_.valid() ? loops_[loop_].headerRegisters : RegisterSet();
    return available.avoiding(awaited).avoiding(unsaved).avoiding(isa_.calleeSaved).first();
}

Register Allocator::makeRoom(Value value) {
    if (freeFor(value).empty()) {
        // Inputs are read before the result is written, so a result may evict even one of those.
        const RegisterSet candidates = registersOf(value);
        const bool isResult = value == machine_.nodes[node_].result;
        evict(furthest(isResult ? candidates : candidates - locked_), Spill::Cause::Pressure);
    }
    return choose(value, freeFor(value));
}

Register Allocator::furthest(RegisterSet candidates) const {
    Register best = kNoRegister;
    uint64_t bestScore = 0;
    for (const Register reg : candidates) {
        const Value value = holders_[reg];
        const ValueState& state = values_[value];
        const bool needsStore = dirty_.has(reg) && !state.isStoredAtDefinition;
        const uint64_t bias = state.isRestorable ? 4 : needsStore ? 1 : 2;
        const uint64_t score = (uint64_t{distance(value, node_ + 1)} + 1) * bias;
        if (score > bestScore) {
            bestScore = score;
            best = reg;
        }
    }
    return best;
}

uint32_t Allocator::distance(Value value, uint32_t node) const {
    const bool floating = values_[value].isFloating;
    if (block().cold && !floating) {
        // Cold uses are not listed, but what dies in this block is surely about to be used.
        const uint32_t last = liveness_.ranges(value).back().end / 2;
        if (last >= node && last <= block().nodes.end)
            return last - node;
    }
    const uint32_t use = liveness_.nextUse(value, node);
    if (!loop_.valid())
        return use == kNever ? kNever : use - node;
    const Loop& loop = flow_[loop_];
    const Span nodes{machine_.blocks[loop.begin].nodes.begin,
                     machine_.blocks[loop.end - 1].nodes.end};
    if (use < nodes.end)
        return use - node;
    if (floating || liveness_.definingBlock(value) < loop.begin) {
        const uint32_t first = liveness_.nextUse(value, nodes.begin);
        if (first < node)
            return (nodes.end - node) + (first - nodes.begin);
    }
    return use == kNever ? kNever : kBeyondLoop + (use - node);
}

uint32_t Allocator::nextCall(uint32_t node) const {
    const uint32_t* found = std::ranges::lower_bound(calls_, node);
    return found == calls_.end() ? kNever : *found;
}

/// Whether a value is used in the current loop before a call would take its register.
bool Allocator::isWantedSoon(Value value, uint32_t node) const {
    const uint32_t ahead = distance(value, node);
    const uint32_t call = nextCall(node);
    const bool callInLoop =
        !loop_.valid() || call < machine_.blocks[flow_[loop_].end - 1].nodes.end;
    return ahead < kBeyondLoop && (!callInLoop || ahead < call - node);
}

/// Whether a value should keep its register at a position of the current node.
bool Allocator::survives(Value value, uint32_t position) {
    if (!values_[value].isFloating)
        return liveness_.isLiveAt(value, position);
    if (ir_[value].op == Op::Outgoing)
        return false; // It moves with the frame.
    constexpr uint32_t kWorthKeeping = 32;
    const bool plannedForLoop =
        loop_.valid() && loops_[loop_].headerRegisters.has(values_[value].reg);
    return distance(value, (position + 1) / 2) < (plannedForLoop ? kBeyondLoop : kWorthKeeping);
}

void Allocator::evict(Register reg, Spill::Cause cause) {
    const Value value = holders_[reg];
    if (!values_[value].isFloating || distance(value, node_ + 1) != kNever)
        noteSpill(value, cause);
    if (dirty_.has(reg) && needsLocalStore(value, block_, block_))
        transfers_.push(scratch_, {node_, value, reg, kNoRegister});
    release(reg);
}

/// Each value is counted once, at its first eviction.
void Allocator::noteSpill(Value value, Spill::Cause cause) {
    ValueState& state = values_[value];
    if (state.isSpilled)
        return;
    state.isSpilled = true;
    if (!state.isRestorable)
        spilled_.push(scratch_, value);
    countSpill(compilation_, machine_, value, machine_.nodes[node_].source,
               state.isRestorable ? Spill::To::Restore : Spill::To::Slot, cause);
}

/// A dirty value must be in its slot on the way from one block to another, or within one. Arranges
/// for an earlier store if there is a better place, and otherwise says that it is up to the caller.
bool Allocator::needsLocalStore(Value value, uint32_t from, uint32_t to) {
    ValueState& state = values_[value];
    if (state.isRestorable || state.isStoredAtDefinition)
        return false;
    const MachineBlock& definition = machine_.blocks[liveness_.definingBlock(value)];
    const MachineBlock& source = machine_.blocks[from];
    const MachineBlock& target = machine_.blocks[to];
    const bool cold = source.cold || target.cold;
    const LoopId definingLoop = flow_.loopOf(definition.id);
    const bool leftLoop = definingLoop.valid() && !flow_.contains(definingLoop, target.id);
    // Several stores on rare paths may still run less often than one that all paths pass.
    constexpr float kWorthTheSpace = 0.75F;
    state.localStores += cold ? 0 : std::min(source.frequency, target.frequency);
    const bool isRare = state.localStores < kWorthTheSpace * definition.frequency && weighsPaths_;
    if (definition.cold || (!cold && !leftLoop && !isRare && !definition.isFrameless)) {
        state.isStoredAtDefinition = true;
        return false;
    }
    const LoopId loop = flow_.outermostLoopWithout(source.id, definition.id);
    // The edges into a loop are resolved before an irreducible one that leads back above it.
    if (cold || !loop.valid() || to < flow_[loop].begin)
        return true;
    // The edges into the loop will see that its header expects the slot to be filled.
    for (Holding& holding : holdings(blocks_[flow_[loop].begin].entry))
        holding.dirty &= holding.value != value;
    return false;
}

} // namespace kalua::backend
