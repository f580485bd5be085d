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
                 asmjit::Arch architecture, GapEncoding gaps)
    : compilation_(compilation), isa_(isa), machine_(machine), ir_(machine.ir),
      managed_(compilation.options.layout), scratch_(compilation.scratch),
      emit_(architecture, compilation.options.listAssembly), layout_(gaps, scratch_),
      listing_(compilation.options.listAssembly), thunks_(&scratch_), pool_(&scratch_) {
    // The first labels are those of the blocks, by position.
    for (size_t position = 0; position < machine.blocks.size(); ++position) {
        newLabel();
    }
    entry_ = newLabel();
}

void Emitter::run() {
    survey();
    planBlocks();

    bind(entry_);
    if (!machine_.isRoutine()) {
        emitPrologue();
    }
    const Label stackOverflow = newLabel();
    const Label stackChecked = newLabel();
    if (ir_.stackCheck) {
        emitStackCheck(stackOverflow);
        bind(stackChecked);
    }
    emitMoves(machine_.entryMoves);
    for (uint32_t index = 0; index < sequence_.size(); ++index) {
        emitBlock(sequence_[index], index + 1 < sequence_.size() ? sequence_[index + 1] : kNoBlock);
    }
    emitOutOfLine(stackOverflow, stackChecked);
    list();

    // Well within the reach of every call and of the longest branches.
    constexpr uint32_t kLargestCode = 64U << 20;
    CompileResult& result = compilation_.result;
    const CodeLayout::Result gaps = layout_.finish(emit_.bytes(), result.code);
    if (result.code.size() > kLargestCode) {
        throw LimitError(Failure::Lowering, "the code is larger than the limit of 64 MB");
    }
    result.stats.asmSize = gaps.bytes;
    result.stats.asmCount = emit_.instructionCount() + gaps.instructions;
    result.counters.add("emit.longBranches", gaps.longBranches);
    patch(result.code);
    writeSafepoints();
    for (const auto& [label, line] : lineStarts_) {
        result.lines.push_back({layout_.offsetOf(label), line});
    }
    result.stats.dataSize = static_cast<unsigned>(result.code.size() - result.stats.asmSize +
                                                  result.safepoints.byteSize());
}

void Emitter::survey() {
    if (ir_.stackCheck) {
        ++thunks_[managed_.stackHelper].callers;
    }
    for (const Node& node : machine_.nodes) {
        const bool exits = info(node.op).is(OpInfo::kExits);
        makesCalls_ |= exits || info(node.op).is(OpInfo::kCall);
        if (node.op == Op::ColdCall || (exits && machine_.isManaged())) {
            const auto helper =
                exits ? managed_.exitHelper : static_cast<int32_t>(ir_[node.source].immediate);
            Thunk& thunk = thunks_[helper];
            ++thunk.callers;
            thunk.stub = std::max(thunk.stub, coldStubFor(node.vectorsInUse));
        } else if (exits && compilation_.options.exitHandler == nullptr) {
            refuse(node, "there is no exit handler");
        }
    }
}

void Emitter::refuse(const Node& node, const char* reason) const {
    throw CompileError(Failure::Lowering, '`' + print(ir_, node.source) + "`: " + reason);
}

RegisterSet Emitter::narrowParameters() const {
    RegisterSet registers;
    ArgumentPlaces places(isa_, Location::Kind::Incoming);
    const std::span<const Value> used = machine_.phisOf(machine_.blocks[0]);
    for (uint32_t index = 0; index < ir_.parameters.size(); ++index) {
        const Location place = places.next(ir_.parameters[index]);
        if (place.isRegister() && ir_.parameters[index] == Type::I32) {
            // A parameter that moves elsewhere is extended by that move.
            const auto found =
                std::ranges::find(used, index, [&](Value value) { return ir_[value].immediate; });
            if (found != used.end() && machine_.phiLocations[found - used.begin()] == place) {
                registers.add(place.reg());
            }
        }
    }
    return registers;
}

void Emitter::emitBlock(uint32_t position, uint32_t next) {
    const MachineBlock& block = machine_.blocks[position];
    if (plans_[position].isAligned) {
        addGap({.kind = Gap::Kind::Align, .code = kLoopAlignment});
    }
    bind(Label(position));
    for (node_ = block.nodes.begin; node_ < block.nodes.end; ++node_) {
        const Node& node = machine_.nodes[node_];
        if (listing_ && node.op != Op::FrameSlot && node.op != Op::Jump) {
            listLine(ir_[node.source].line);
        }
        markLine(ir_[node.source].line);
        emitMoves(node.moves);
        switch (node.op) {
        case Op::FrameSlot: break;
        case Op::Jump: emitEdge(machine_.edges[block.outgoing[0]], next); break;
        case Op::Branch: emitTwoWay(block, next); break;
        case Op::Guard: emitBranch(node, false, exitLabel()); break;
        case Op::ColdCall: emitColdCall(static_cast<int32_t>(ir_[node.source].immediate)); break;
        case Op::Bitcast:
            emitCopy(Location::in(node.resultRegister), machine_.locate(input(node, 0)), node.type);
            break;
        case Op::HandOver:
            emitStubTransfer(kHandOverStub, static_cast<int32_t>(ir_[node.source].immediate),
                             false);
            break;
        case Op::CallC:
        case Op::CallRoutine:
        case Op::CallManaged: emitCall(node); break;
        case Op::Return:
        case Op::TailJump: emitReturn(node); break;
        default: emitNode(node);
        }
    }
}

// One edge is the branch's target, with its moves out of line; the other follows inline.
void Emitter::emitTwoWay(const MachineBlock& block, uint32_t next) {
    const ControlFlow& flow = machine_.flow;
    const LoopId loop = flow.loopOf(block.id);
    const auto claimToFollow = [&](uint32_t index) {
        const Edge& edge = machine_.edges[index];
        const MachineBlock& target = machine_.blocks[edge.to];
        const bool isNext = plans_[edge.to].destination == next;
        const bool staysInLoop = !loop.valid() || flow.contains(loop, target.id);
        const bool asHot = block.cold || !target.cold;
        // With no moves and nothing to fall into, the likelier edge takes the one conditional jump.
        if (edge.moves.empty() && !isNext) {
            return asHot && staysInLoop ? 0 : 1;
        }
        if (!asHot) {
            return isNext ? 3 : -1;
        }
        if (edge.moves.empty()) {
            return 3;
        }
        return (staysInLoop ? 4 : 2) + (isNext ? 1 : 0);
    };
    const bool trueFollows = claimToFollow(block.outgoing[0]) > claimToFollow(block.outgoing[1]);
    emitBranch(machine_.nodes[node_], !trueFollows, labelFor(block.outgoing[trueFollows ? 1 : 0]));
    emitEdge(machine_.edges[block.outgoing[trueFollows ? 0 : 1]], next);
}

Label Emitter::labelFor(uint32_t edge) {
    if (machine_.edges[edge].moves.empty()) {
        return Label(plans_[machine_.edges[edge].to].destination);
    }
    deferredEdges_.push(scratch_, {newLabel(), edge});
    return deferredEdges_.back().label;
}

void Emitter::emitEdge(const Edge& edge, uint32_t next) {
    emitMoves(edge.moves);
    if (plans_[edge.to].destination != next) {
        jump(Label(plans_[edge.to].destination));
    }
}

void Emitter::emitMoves(Span moves) {
    for (const Move& move : MachineFunction::slice(machine_.moves, moves)) {
        emitMove(move);
        if (listing_) {
            listMove(move);
        }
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

// A helper that several sites share is reached through a thunk, which halves each site.
void Emitter::emitColdCall(int32_t helper) {
    Thunk& thunk = thunks_.at(helper);
    if (thunk.callers == 1) {
        emitStubTransfer(thunk.stub, helper, true);
    } else {
        thunk.label = thunk.label.valid() ? thunk.label : newLabel();
        addGap({.kind = Gap::Kind::Call, .target = thunk.label});
    }
    markSafepoint();
}

bool Emitter::leavesAlike(const Node& a, const Node& b) const {
    const Instruction& first = ir_[a.source];
    const Instruction& second = ir_[b.source];
    return first.safepoint == second.safepoint && first.state == second.state &&
           std::ranges::equal(machine_.stateOf(a), machine_.stateOf(b), {}, &MachineOperand::reg,
                              &MachineOperand::reg);
}

// The checks of one source operation tend to follow each other, and can share an exit.
Label Emitter::exitLabel() {
    if (exits_.empty() ||
        !leavesAlike(machine_.nodes[exits_.back().index], machine_.nodes[node_])) {
        exits_.push(scratch_, {newLabel(), node_});
    }
    return exits_.back().label;
}

void Emitter::markSafepoint() {
    safepoints_.push(scratch_, {here(), node_});
}

void Emitter::markLine(uint32_t line) {
    if (compilation_.options.recordLines && line != 0 &&
        (lineStarts_.empty() || lineStarts_.back().index != line)) {
        lineStarts_.push(scratch_, {here(), line});
    }
}

void Emitter::emitExit(const Node& node) {
    if (machine_.isManaged()) {
        emitColdCall(managed_.exitHelper);
        return;
    }
    Location word{Location::Kind::Argument, 0};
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
    move(arguments[2], isa_.stack, Type::I64);
    loadConstant(arguments[3], word.index / 8, Type::I32, {});
    emitCallAddress(reinterpret_cast<uintptr_t>(options.exitHandler));
    if (isFloat(ir_.result)) {
        move(kFirstVector, isa_.generalResult, ir_.result);
    }
    emitEpilogue();
}

void Emitter::emitOutOfLine(Label stackOverflow, Label stackChecked) {
    for (const Deferred& edge : deferredEdges_) {
        bind(edge.label);
        emitEdge(machine_.edges[edge.index], kNoBlock);
    }
    for (const Deferred& exit : exits_) {
        node_ = exit.index;
        bind(exit.label);
        listLine(ir_[machine_.nodes[node_].source].line);
        emitExit(machine_.nodes[node_]);
    }
    if (ir_.stackCheck) {
        node_ = kPrologue;
        bind(stackOverflow);
        store({isa_.context, managed_.stackNeeded}, isa_.generalScratch, Type::I64);
        emitColdCall(managed_.stackHelper);
        jump(stackChecked);
    }
    for (const auto& [helper, thunk] : thunks_) {
        if (thunk.label.valid()) {
            bind(thunk.label);
            emitStubTransfer(thunk.stub, helper, false);
        }
    }
}

void Emitter::writeSafepoints() {
    if (!machine_.isManaged()) {
        return;
    }
    SafepointWriter writer(machine_, scratch_);
    for (const auto& [label, index] : safepoints_) {
        if (index == kPrologue) {
            writer.addStackCheck(layout_.offsetOf(label), isa_);
        } else {
            writer.add(layout_.offsetOf(label), index);
        }
    }
    compilation_.result.safepoints = writer.finish();
}

// Labels and gaps, which the assembler never sees.

void Emitter::bind(Label label) {
    layout_.bind(label, emit_.offset());
    if (listing_) {
        listLabel(label);
    }
}

void Emitter::addGap(Gap gap) {
    gap.at = emit_.offset();
    layout_.add(gap);
    if (listing_) {
        listGap(gap);
    }
}

} // namespace kalua::backend
