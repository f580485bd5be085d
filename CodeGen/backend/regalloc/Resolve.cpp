// After the walk: compares the pictures at the two ends of each edge, gives out slots, and turns
// transfers into moves between real locations.
#include "regalloc/Allocator.h"

#include "regalloc/Slots.h"
#include "regalloc/Spills.h"

#include <utility>

namespace kalua::backend {

void Allocator::resolve() {
    for (const Register reg : occupied_)
        release(reg);
    // Last first, because an edge within a loop may leave a store to the edges that enter it.
    for (block_ = static_cast<uint32_t>(machine_.blocks.size()); block_-- > 1;) {
        const Span incoming = block().incoming;
        if (incoming.end - incoming.begin > 1 || !block().phis.empty()) {
            node_ = block().nodes.begin;
            for (uint32_t edge = incoming.begin; edge < incoming.end; ++edge)
                resolveEdge(edge);
        }
    }

    assignSlots(machine_, liveness_, spilled_, scratch_);
    checkFrame(compilation_, machine_);
    for (uint32_t index = 0; index < machine_.phis.size(); ++index)
        if (!machine_.phiLocations[index].isRegister())
            machine_.phiLocations[index] = machine_.homes[machine_.phis[index]];

    machine_.moves.reserve(scratch_, transfers_.size() + edgeTransfers_.size() + spilled_.size());
    ParallelMove parallel(isa_, scratch_);
    writeEntryMoves(parallel);
    writeEdgeMoves(parallel);
    writeNodeMoves(parallel);
    writeRoots();
    countMoves(compilation_, machine_);
}

void Allocator::resolveEdge(uint32_t index) {
    const Edge& edge = machine_.edges[index];
    const std::span<const Holding> exit = holdings(blocks_[edge.from].exit);
    RegisterSet dirty;
    for (const Holding& holding : exit) {
        values_[holding.value].reg = holding.reg;
        dirty.add(holding.dirty ? holding.reg : kNoRegister);
    }
    const auto isPhiHere = [&](Value value) { return liveness_.definingBlock(value) == block_; };
    const auto source = [&](Value value) {
        return values_[value].pinned != kNoRegister ? values_[value].pinned : values_[value].reg;
    };

    for (uint32_t phi = block().phis.begin; phi < block().phis.end; ++phi) {
        const Value input = machine_.inputOf(machine_.phis[phi], edge);
        const Location place = machine_.phiLocations[phi];
        const Register to = place.isRegister() ? place.reg() : kNoRegister;
        if (to == kNoRegister || to != source(input)) {
            edgeTransfers_.push(
                scratch_,
                {{index, input, source(input), to}, machine_.phis[phi], !dirty.has(source(input))});
        }
    }
    RegisterSet mustStore = dirty;
    for (const Holding& holding : holdings(blocks_[block_].entry)) {
        if (!isPhiHere(holding.value)) {
            const Register from = values_[holding.value].reg;
            mustStore.remove(holding.dirty ? from : kNoRegister);
            if (from != holding.reg) {
                edgeTransfers_.push(scratch_,
                                    {{index, holding.value, from, holding.reg}, {}, false});
            }
        }
    }
    const bool isBackEdge =
        edge.from >= block_ && flow_.dominates(block().id, machine_.blocks[edge.from].id);
    for (const Holding& holding : exit) {
        const Value value = holding.value;
        values_[value].reg = kNoRegister;
        if (mustStore.has(holding.reg) && !isBackEdge && !values_[value].isRestorable &&
            !isPhiHere(value) && liveness_.covers(value, readPosition(node_))) {
            noteSpill(value, Spill::Cause::Pressure);
            if (needsLocalStore(value, edge.from, edge.to)) {
                edgeTransfers_.push(scratch_,
                                    {{index, value, holding.reg, kNoRegister}, {}, false});
            }
        }
    }
}

Move Allocator::toMove(const Transfer& transfer) const {
    const Value value = transfer.value;
    const auto place = [&](Register reg) {
        return reg != kNoRegister ? Location::in(reg) : machine_.homes[value];
    };
    Move move{place(transfer.to), place(transfer.from), value, ir_[value].type};
    if (transfer.to == kNoRegister)
        move.purpose = Move::Purpose::Spill;
    else if (transfer.from == kNoRegister && !values_[value].isRestorable)
        move.purpose = Move::Purpose::Reload;
    return move;
}

/// A store that was planned before the value came to be stored at its definition.
bool Allocator::isRedundant(const Transfer& transfer) const {
    return transfer.to == kNoRegister && values_[transfer.value].isStoredAtDefinition;
}

void Allocator::writeEntryMoves(ParallelMove& parallel) {
    const std::vector<Location> arrivals = parameterPlaces(isa_, machine_);
    const Span parameters = machine_.blocks[0].phis;
    for (uint32_t index = parameters.begin; index < parameters.end; ++index) {
        const Value value = machine_.phis[index];
        const Location place = machine_.phiLocations[index];
        parallel.add({place, arrivals[ir_[value].immediate], value, ir_[value].type, kNoRegister,
                      place.isRegister() ? Move::Purpose::Copy : Move::Purpose::Spill});
    }
    parallel.flush(machine_.moves);
    machine_.entryMoves = {0, machine_.moves.size()};
}

void Allocator::writeEdgeMoves(ParallelMove& parallel) {
    for (uint32_t next = 0; next < edgeTransfers_.size();) {
        const uint32_t edge = edgeTransfers_[next].transfer.site;
        for (; next < edgeTransfers_.size() && edgeTransfers_[next].transfer.site == edge; ++next) {
            const auto& [transfer, phi, isStored] = edgeTransfers_[next];
            Move move = toMove(transfer);
            if (phi.valid() && transfer.to == kNoRegister) {
                const bool inOwnSlot = isStored || values_[transfer.value].isStoredAtDefinition;
                if (inOwnSlot && machine_.homes[phi] == machine_.homes[transfer.value])
                    continue;
                move.to = machine_.homes[phi];
            } else if (isRedundant(transfer)) {
                continue;
            }
            parallel.add(move);
        }
        const uint32_t begin = machine_.moves.size();
        parallel.flush(machine_.moves);
        machine_.edges[edge].moves = {begin, machine_.moves.size()};
    }
}

void Allocator::writeNodeMoves(ParallelMove& parallel) {
    const auto storeAtDefinition = [&](Value value, Register reg) {
        if (reg != kNoRegister && values_[value].isStoredAtDefinition)
            machine_.moves.push(scratch_, toMove({0, value, reg, kNoRegister}));
    };
    const Transfer* next = transfers_.begin();
    for (const MachineBlock& current : machine_.blocks) {
        uint32_t begin = machine_.moves.size();
        for (uint32_t phi = current.phis.begin; phi < current.phis.end; ++phi) {
            const Location place = machine_.phiLocations[phi];
            storeAtDefinition(machine_.phis[phi], place.isRegister() ? place.reg() : kNoRegister);
        }
        for (uint32_t index = current.nodes.begin; index < current.nodes.end; ++index) {
            Node& node = machine_.nodes[index];
            // A call's transfers start with one for each argument, in order.
            for (const MachineOperand& operand :
                 machine_.operandsOf(node).first(node.passesArguments ? node.inputCount : 0)) {
                if (operand.readsValue()) {
                    Move move = toMove(*next++);
                    move.to = machine_.locate(operand);
                    move.purpose = move.to.isRegister() ? move.purpose : Move::Purpose::Copy;
                    parallel.add(move);
                }
            }
            for (; next != transfers_.end() && next->site == index; ++next) {
                if (!isRedundant(*next)) {
                    node.passesArguments ? parallel.add(toMove(*next))
                                         : machine_.moves.push(scratch_, toMove(*next));
                }
            }
            if (node.passesArguments)
                parallel.flush(machine_.moves);
            node.moves = {begin, machine_.moves.size()};
            begin = node.moves.end;
            storeAtDefinition(node.result, node.resultRegister);
        }
    }
}

// The walk noted the roots in registers. The others are the live values that have a home.
void Allocator::writeRoots() {
    if (!machine_.isManaged())
        return;
    struct CallRoots {
        uint32_t node;
        Span inRegisters;
        uint32_t next = 0;
    };
    List<CallRoots> calls;
    uint32_t next = 0;
    for (uint32_t index = 0; index < machine_.nodes.size(); ++index) {
        const Node& node = machine_.nodes[index];
        if (info(node.op).is(OpInfo::kCall) && ir_[node.source].isSafepoint()) {
            const uint32_t begin = next;
            while (next < machine_.roots.size() && machine_.roots[next].node == index)
                ++next;
            calls.push(scratch_, {index, {begin, next}});
        }
    }
    const auto forEachInFrame = [&](const auto& visit) {
        for (const Value value : liveness_.values()) {
            if (machine_.homes[value].kind != Location::Kind::Frame || !isRoot(ir_[value].type))
                continue;
            for (const Span range : liveness_.ranges(value)) {
                CallRoots* call =
                    std::ranges::lower_bound(calls, (range.begin + 1) / 2, {}, &CallRoots::node);
                for (; call != calls.end() && writePosition(call->node) < range.end; ++call)
                    visit(*call, value);
            }
        }
    };
    // A counting sort by call. A value that is in a register too leaves its place empty.
    forEachInFrame([](CallRoots& call, Value /*value*/) { ++call.next; });
    uint32_t total = 0;
    for (CallRoots& call : calls) {
        total += call.inRegisters.end - call.inRegisters.begin;
        total += std::exchange(call.next, total);
    }
    const std::span<Root> roots = scratch_.array<Root>(total);
    for (const CallRoots& call : calls) {
        std::ranges::copy_backward(MachineFunction::slice(machine_.roots, call.inRegisters),
                                   roots.begin() + call.next);
    }
    forEachInFrame([&](CallRoots& call, Value value) {
        const std::span<const Root> held = MachineFunction::slice(machine_.roots, call.inRegisters);
        if (std::ranges::find(held, value, &Root::value) == held.end())
            roots[call.next++] = {call.node, value, machine_.homes[value]};
    });
    machine_.roots.assign(scratch_, roots);
    machine_.roots.eraseIf([](const Root& root) { return !root.value.valid(); });
}

} // namespace kalua::backend
