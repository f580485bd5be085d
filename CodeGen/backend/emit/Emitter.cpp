#include "emit/Emitter.h"

#include "emit/SafepointWriter.h"

namespace kalua::backend {
namespace {

uint32_t coldStubFor(uint32_t vectors) {
    return static_cast<uint32_t>(std::ranges::lower_bound(kColdStubVectors, vectors) -
                                 kColdStubVectors.begin());
}

} // namespace

Emitter::Emitter(Compilation& compilation, const Isa& isa, const MachineFunction& machine,
                 asmjit::Arch architecture, GapEncoding gaps, GapText gapText)
    : compilation_(compilation), isa_(isa), machine_(machine), ir_(machine.ir),
      managed_(compilation.options.layout), scratch_(compilation.scratch), in_(isa, machine),
      code_(compilation, machine, architecture, gaps, gapText), exits_(machine, code_, scratch_),
      order_(machine, scratch_), thunks_(&scratch_) {}

void Emitter::run() {
    survey();

    code_.bind(code_.entry());
    if (!machine_.isManaged())
        layOutFrame(planFrame());
    noteArrival(true);
    if (!machine_.isRoutine() && !machine_.blocks[0].isFrameless)
        emitPrologue();
    for (const Register reg : narrowParameters())
        clearUpperHalf(reg);
    if (ir_.pinsParameters) {
        move(isa_.context, isa_.generalArguments[0], Type::I64);
        if (ir_.pinnedRegisters == 2)
            move(isa_.global, isa_.generalArguments[1], Type::I64);
    }
    const Label stackOverflow = code_.newLabel();
    const Label stackChecked = code_.newLabel();
    if (ir_.stackCheck) {
        emitStackCheck(stackOverflow);
        code_.bind(stackChecked);
    }
    emitMoves(machine_.entryMoves);
    const List<uint32_t>& sequence = order_.sequence();
    for (uint32_t index = 0; index < sequence.size(); ++index)
        emitBlock(sequence[index], index + 1 < sequence.size() ? sequence[index + 1] : kNoBlock);
    emitOutOfLine(stackOverflow, stackChecked);

    CompileResult& result = compilation_.result;
    code_.finish(result);
    patch(result.code);
    writeSafepoints();
    const uint32_t size = result.stats.asmSize;
    result.frames =
        machine_.isManaged() ? managedFrames(isa_.target, size) : recorder_.finish(size);
    for (const auto& [label, origin, frameShift] : stretches_)
        result.stretches.push_back({code_.offsetOf(label), origin, frameShift});
    result.traps.assign(traps_.begin(), traps_.end());
    for (TrapSite& site : result.traps)
        site.offset = code_.offsetOf(Label(site.offset));
    result.stats.dataSize = static_cast<unsigned>(result.code.size() - result.stats.asmSize +
                                                  result.safepoints.byteSize());
}

void Emitter::survey() {
    if (ir_.stackCheck)
        ++thunks_[managed_.stackHelper].callers;
    for (const Node& node : machine_.nodes) {
        const bool exits = info(node.op).is(OpInfo::kExits) && !ir_[node.source].mayTrap;
        makesCalls_ |= exits || info(node.op).is(OpInfo::kCall);
        if (node.op == Op::ColdCall || (exits && machine_.isManaged())) {
            const auto helper =
                exits ? managed_.exitHelper : static_cast<int32_t>(ir_[node.source].immediate);
            Thunk& thunk = thunks_[helper];
            ++thunk.callers;
            thunk.stub = std::max(thunk.stub, coldStubFor(node.vectorsInUse));
        } else if (exits && compilation_.options.exitHandler == nullptr) {
            refuse(ir_, node, "there is no exit handler");
        }
    }
}

FramePlan Emitter::planFrame() const {
    return {.saved = (machine_.usedRegisters & isa_.calleeSaved) |
                     (ir_.pinsParameters ? pinnedRegistersOf(isa_, ir_) : RegisterSet()),
            .bytes = alignedTo16(machine_.argumentBytes) + alignedTo16(machine_.frameBytes()),
            .makesCalls = makesCalls_,
            .incomingBytes = machine_.incomingBytes,
            .incomingGrowth = machine_.incomingGrowth};
}

void Emitter::noteArrival(bool isFrameless) {
    recorder_.note(isFrameless ? entryRule_ : bodyRule_);
}

RegisterSet Emitter::narrowParameters() const {
    RegisterSet registers;
    if (ir_.convention != Convention::C)
        return registers;
    Places places = Places::ofArguments(isa_, Convention::C, Location::Kind::Incoming);
    const std::span<const Value> used = machine_.phisOf(machine_.blocks[0]);
    for (uint32_t index = 0; index < ir_.parameters.size(); ++index) {
        const Location place = places.next(ir_.parameters[index]);
        if (place.isRegister() && ir_.parameters[index] == Type::I32) {
            // A parameter that moves elsewhere is extended by that move.
            const auto found =
                std::ranges::find(used, index, [&](Value value) { return ir_[value].immediate; });
            if (found != used.end() && machine_.phiLocations[found - used.begin()] == place)
                registers.add(place.reg());
        }
    }
    return registers;
}

void Emitter::emitBlock(uint32_t position, uint32_t next) {
    const MachineBlock& block = machine_.blocks[position];
    if (order_.isAligned(position))
        code_.addGap({.kind = Gap::Kind::Align, .code = kLoopAlignment});
    code_.bind(Label(position));
    isFrameless_ = block.isFrameless;
    noteArrival(block.isFrameless || machine_.startsWithPrologue(block));
    if (machine_.startsWithPrologue(block))
        emitPrologue();
    for (node_ = block.nodes.begin; node_ < block.nodes.end; ++node_) {
        const Node& node = machine_.nodes[node_];
        if (code_.listing().isOn() && node.op != Op::FrameSlot && node.op != Op::Jump)
            code_.listing().start(node.source);
        markStretch();
        emitMoves(node.moves);
        startAccess(node);
        switch (node.op) {
        case Op::FrameSlot: break;
        case Op::Result:
            if (node.isOnStack)
                load(node.resultRegister, {isa_.stack, node.offset}, node.type);
            break;
        case Op::Switch: emitSwitch(block); break;
        case Op::Unreachable: emitTrapAt(ir_[node.source]); break;
        case Op::Jump: emitEdge(machine_.edges[block.outgoing[0]], next); break;
        case Op::Branch: emitTwoWay(block, next); break;
        case Op::Guard: emitBranch(node, false, exits_.labelFor(node)); break;
        case Op::ColdCall: emitColdCall(static_cast<int32_t>(ir_[node.source].immediate)); break;
        case Op::Bitcast:
            emitCopy(Location::in(node.resultRegister), machine_.locate(in_.input(node, 0)),
                     node.type);
            break;
        case Op::HandOver:
            emitStubTransfer(kHandOverStub, static_cast<int32_t>(ir_[node.source].immediate),
                             false);
            break;
        case Op::CallC: emitCallC(node); break;
        case Op::Call:
        case Op::CallRoutine:
        case Op::CallManaged: emitCall(node); break;
        case Op::Return:
        case Op::TailCall:
        case Op::TailJump:
            compilation_.result.counters.add("regalloc.framelessReturns", isFrameless_ ? 1 : 0);
            emitReturn(node);
            break;
        default: emitNode(node);
        }
        if (node.op != Op::Branch)
            endAccess(node);
    }
}

void Emitter::startAccess(const Node& node) {
    if (node.trapping.valid()) {
        traps_.push(scratch_, {code_.here(), ir_[node.trapping].origin.line, 0, 0, true});
        accessStart_ = code_.assembly().offset();
    }
}

// A node makes its access before any branch of its own, so gaps need not count.
void Emitter::endAccess(const Node& node) {
    if (node.trapping.valid())
        traps_.back().size = static_cast<uint8_t>(code_.assembly().offset() - accessStart_);
}

void Emitter::emitTrapAt(const Instruction& source) {
    if (!machine_.isManaged())
        traps_.push(scratch_, {code_.here(), source.origin.line, source.safepoint, 1, false});
    emitTrap();
}

void Emitter::emitSwitch(const MachineBlock& block) {
    const Node& node = machine_.nodes[node_];
    if (caseLabels_.empty())
        caseLabels_ = scratch_.array<Label>(machine_.blocks.size());
    for (const uint32_t edge : block.outgoing)
        caseLabels_[machine_.edges[edge].to] = labelFor(edge);
    const Instruction& source = ir_[node.source];
    const auto labelOf = [&](uint64_t index) {
        const BlockId target = ir_[block.id].successors[ir_.successorFor(source, index)];
        return caseLabels_[machine_.flow.position(target)];
    };
    const bool isChecked = node.form != Form::EveryCase;
    const std::span<Label> targets = scratch_.array<Label>(
        isChecked ? ir_.jumpTables[source.immediate].size() : static_cast<uint32_t>(node.offset));
    for (size_t index = 0; index < targets.size(); ++index)
        targets[index] = labelOf(index);

    const Register index = in_.input(node, 0).reg;
    if (isChecked)
        emitRangeCheck(index, static_cast<uint32_t>(targets.size()), labelOf(UINT64_MAX));
    const Label table = code_.jumpTable(targets);
    code_.addGap({.kind = Gap::Kind::Address, .reg = isa_.generalScratch, .target = table});
    emitTableJump(index);
    if (code_.listing().isOn())
        code_.listing().addJumpTable(table, targets);
}

// One edge is the branch's target, with its moves out of line; the other follows inline.
void Emitter::emitTwoWay(const MachineBlock& block, uint32_t next) {
    const ControlFlow& flow = machine_.flow;
    const LoopId loop = flow.loopOf(block.id);
    const auto claimToFollow = [&](uint32_t index) {
        const Edge& edge = machine_.edges[index];
        const MachineBlock& target = machine_.blocks[edge.to];
        const bool isNext = order_.destinationOf(edge.to) == next;
        const bool staysInLoop = !loop.valid() || flow.contains(loop, target.id);
        const bool asHot = block.cold || !(target.cold || target.isDetour);
        // With no moves and nothing to fall into, the likelier edge takes the one conditional jump.
        if (!machine_.hasCode(edge) && !isNext)
            return asHot && staysInLoop ? 0 : 1;
        if (!asHot)
            return isNext ? 3 : -1;
        if (!machine_.hasCode(edge))
            return 3;
        return (staysInLoop ? 4 : 2) + (isNext ? 1 : 0);
    };
    const bool trueFollows = claimToFollow(block.outgoing[0]) > claimToFollow(block.outgoing[1]);
    emitBranch(machine_.nodes[node_], !trueFollows, labelFor(block.outgoing[trueFollows ? 1 : 0]));
    endAccess(machine_.nodes[node_]);
    emitEdge(machine_.edges[block.outgoing[trueFollows ? 0 : 1]], next);
}

Label Emitter::labelFor(uint32_t edge) {
    if (!machine_.hasCode(machine_.edges[edge]))
        return Label(order_.destinationOf(machine_.edges[edge].to));
    deferredEdges_.push(scratch_, {code_.newLabel(), edge});
    return deferredEdges_.back().label;
}

void Emitter::emitEdge(const Edge& edge, uint32_t next) {
    if (edge.makesFrame && machine_.hasCode(edge))
        emitPrologue();
    emitMoves(edge.moves);
    if (order_.destinationOf(edge.to) != next)
        code_.jump(Label(order_.destinationOf(edge.to)));
}

void Emitter::emitMoves(Span moves) {
    for (const Move& move : MachineFunction::slice(machine_.moves, moves)) {
        emitMove(move);
        if (code_.listing().isOn())
            code_.listing().addMove(move);
    }
}

void Emitter::emitMove(const Move& move) {
    if (move.via == kNoRegister) {
        emitCopy(move.to, move.from, move.type);
        return;
    }
    const bool inHalves = hasLanes(move.type) && !isVector(move.via);
    const Type type = inHalves ? Type::I64 : move.type;
    for (uint32_t offset = 0; offset < byteSize(move.type); offset += byteSize(type)) {
        emitCopy(Location::in(move.via), {move.from.kind, move.from.index + offset}, type);
        emitCopy({move.to.kind, move.to.index + offset}, Location::in(move.via), type);
    }
}

void Emitter::emitCopy(Location to, Location from, Type type) {
    if (to.isMemory())
        store(in_.placeOf(to), from.reg(), type);
    else if (from.isMemory())
        load(to.reg(), in_.placeOf(from), type);
    else if (from.isFloating())
        build(to.reg(), from.floating());
    else
        move(to.reg(), from.reg(), type);
}

void Emitter::build(Register reg, Value floating) {
    const Instruction& value = ir_[floating];
    const auto bits = static_cast<uint64_t>(value.immediate);
    if (value.op == Op::Constant)
        return loadConstant(reg, bits, value.type, floating);
    const Register work = isVector(reg) ? isa_.generalScratch : reg;
    switch (value.op) {
    case Op::Address: loadAddress(work, bits, floating); break;
    case Op::Self:
    case Op::Symbol: referToFunction({.kind = Gap::Kind::Address, .reg = work}, floating); break;
    case Op::Stack: computeAddress(work, {isa_.stack}); break;
    case Op::Context: move(work, isa_.context, Type::I64); break;
    case Op::Global: move(work, isa_.global, Type::I64); break;
    default: computeAddress(work, in_.frameBase(value.op));
    }
    move(reg, work, Type::I64);
}

bool Emitter::referToFunction(Gap gap, Value target) {
    const Instruction& function = ir_[target];
    if (function.op != Op::Self && function.op != Op::Symbol)
        return false;
    if (function.op == Op::Self || function.immediate == ir_.symbol)
        gap.target = code_.entry();
    else
        gap.symbol = static_cast<uint32_t>(function.immediate);
    code_.addGap(gap);
    return true;
}

// A helper that several sites share is reached through a thunk, which halves each site.
void Emitter::emitColdCall(int32_t helper) {
    Thunk& thunk = thunks_.at(helper);
    if (thunk.callers == 1) {
        emitStubTransfer(thunk.stub, helper, true);
    } else {
        thunk.label = thunk.label.valid() ? thunk.label : code_.newLabel();
        code_.addGap({.kind = Gap::Kind::Call, .target = thunk.label});
    }
    markSafepoint();
}

void Emitter::markSafepoint() {
    safepoints_.push(scratch_, {code_.here(), node_});
}

void Emitter::markStretch(uint32_t frameShift) {
    if (!compilation_.options.recordStretches)
        return;
    const Origin last = stretches_.empty() ? Origin() : stretches_.back().origin;
    const uint32_t lastShift = stretches_.empty() ? 0 : stretches_.back().frameShift;
    const Origin own = ir_[machine_.nodes[node_].source].origin;
    const Origin origin = own.line != 0 ? own : last;
    if (origin != last || frameShift != lastShift)
        stretches_.push(scratch_, {code_.here(), origin, frameShift});
}

// No stub stands between a managed function and a plain C call, so it notes its place itself.
void Emitter::emitCallC(const Node& node) {
    if (!machine_.isManaged() || ir_[node.source].isSafepoint())
        return emitCall(node);
    const Label after = code_.newLabel();
    store({isa_.context, managed_.frame}, isa_.frame, Type::I64);
    code_.addGap({.kind = Gap::Kind::Address, .reg = isa_.generalScratch, .target = after});
    store({isa_.context, managed_.returnAddress}, isa_.generalScratch, Type::I64);
    emitCall(node);
    code_.bind(after);
}

void Emitter::emitExit(const Node& node) {
    if (ir_[node.source].mayTrap)
        return emitTrapAt(ir_[node.source]);
    if (machine_.isManaged()) {
        emitColdCall(managed_.exitHelper);
        return;
    }
    const uint32_t firstWord = isa_.c.homeBytes;
    Location word{Location::Kind::Argument, firstWord};
    for (const MachineOperand& operand : machine_.stateOf(node)) {
        const Type type = ir_[operand.value].type;
        // By way of a general register, which zero-extends the 32-bit types.
        const Location via =
            Location::in(type == Type::V128 ? isa_.vectorScratch : isa_.generalScratch);
        emitCopy(via, machine_.locate(operand), type);
        emitCopy(word, via, type == Type::V128 ? type : Type::I64);
        word.index += std::max(8U, byteSize(type));
    }
    const CompileOptions& options = compilation_.options;
    const std::span<const Register> arguments = isa_.generalArguments;
    loadAddress(arguments[0], reinterpret_cast<uintptr_t>(options.exitData), {});
    loadConstant(arguments[1], ir_[node.source].safepoint, Type::I32, {});
    computeAddress(arguments[2], {isa_.stack, firstWord});
    loadConstant(arguments[3], (word.index - firstWord) / 8, Type::I32, {});
    emitCallAddress(reinterpret_cast<uintptr_t>(options.exitHandler));
    if (isFloat(ir_.result))
        move(kFirstVector, isa_.generalResults[0], ir_.result);
    else if (ir_.result == Type::I32 && ir_.convention == Convention::Internal)
        clearUpperHalf(isa_.generalResults[0]);
    emitEpilogue();
}

const MachineBlock& Emitter::blockOfNode() const {
    return *std::ranges::upper_bound(
        machine_.blocks, node_, {}, [](const MachineBlock& block) { return block.nodes.end; });
}

void Emitter::emitOutOfLine(Label stackOverflow, Label stackChecked) {
    code_.listing().startShared();
    isFrameless_ = false;
    for (const Deferred& edge : deferredEdges_) {
        code_.bind(edge.label);
        noteArrival(machine_.blocks[machine_.edges[edge.index].from].isFrameless);
        emitEdge(machine_.edges[edge.index], kNoBlock);
    }
    for (const Exits::Exit& exit : exits_.all()) {
        node_ = exit.node;
        code_.bind(exit.label);
        noteArrival(blockOfNode().isFrameless);
        code_.listing().start(machine_.nodes[node_].source);
        markStretch();
        emitExit(machine_.nodes[node_]);
    }
    code_.listing().startShared();
    if (ir_.stackCheck) {
        node_ = kPrologue;
        code_.bind(stackOverflow);
        store({isa_.context, managed_.stackNeeded}, isa_.generalScratch, Type::I64);
        emitColdCall(managed_.stackHelper);
        code_.jump(stackChecked);
    }
    for (const auto& [helper, thunk] : thunks_) {
        if (thunk.label.valid()) {
            code_.bind(thunk.label);
            emitStubTransfer(thunk.stub, helper, false);
        }
    }
}

void Emitter::writeSafepoints() {
    if (!machine_.isManaged())
        return;
    SafepointWriter writer(machine_, scratch_);
    for (const auto& [label, index] : safepoints_)
        if (index == kPrologue)
            writer.addStackCheck(code_.offsetOf(label), isa_);
        else
            writer.add(code_.offsetOf(label), index);
    compilation_.result.safepoints = writer.finish();
}

} // namespace kalua::backend
