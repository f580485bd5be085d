#include "translate/Walker.h"

#include "bytecode/Effects.h"
#include "lower/Instructions.h"
#include "translate/Merges.h"

#include <utility>

namespace kalua::jit {

namespace {

/// Whether the current instruction is a call that takes all its callee's results, or the prefix of
/// one.
bool isOpenCall(const FrameState& frame) {
    const vm::Instruction call =
        frame.instructionAt(frame.pc() + (frame.current().op == Opcode::Builtin ? 1 : 0));
    return call.op == Opcode::Call && call.c == vm::kMultiple;
}

} // namespace

void Walker::walk(int entry) {
    FrameState& frame = g_.frame;
    const int size = static_cast<int>(frame.proto()->code.size());
    frame.top->edges.resize(size + 1);
    frame.top->loopEnds.assign(size, -1);
    for (int pc = 0; pc < size; ++pc) {
        const vm::Instruction instruction = frame.instructionAt(pc);
        if (vm::bytecode::hasJump(instruction.op) && instruction.d < 0)
            frame.top->loopEnds[pc + 1 + instruction.d] = pc;
    }
    if (entry != 0)
        frame.goTo(entry);
    // Static mode has no profile to wait for, so its code for a loop goes on to the function's end.
    const bool goesOn = !g_.speculation.isProfiled() && !g_.options.isSimplified;
    if (frame.top->depth > 0 || g_.options.loopEntry < 0 || goesOn)
        return walkRange(0, size - 1, false);
    const LoopNest nest = *nestAround(frame.proto(), entry);
    walkRange(nest.first, nest.last, false);
    leaveAfter(nest.last);
}

void Walker::leaveAfter(int last) {
    FrameState& frame = g_.frame;
    for (int pc = last + 1; pc < std::ssize(frame.proto()->code); ++pc) {
        for (Edge& edge : std::exchange(frame.top->edges[pc], {})) {
            frame.top->pc = pc;
            frame.resume(std::move(edge));
            frame.dropUnheld(frame.state, pc);
            g_.exits.startInstruction();
            g_.exits.leave(Reason::LoopEnded);
        }
    }
}

void Walker::walkUntilSettled(const std::function<bool()>& walk) {
    const Checkpoint start(g_);
    const WalkCounts before = counts_;
    while (!walk()) {
        expect(!g_.options.isSimplified, "a simplified translation had to go back");
        start.rewind();
        budget_.spendOnRewind(g_);
        counts_.inlinedFunctions = before.inlinedFunctions;
        counts_.inlinedInstructions = before.inlinedInstructions;
        ++counts_.rewalks;
    }
}

void Walker::walkRange(int first, int last, bool isLoopBody) {
    FrameState& frame = g_.frame;
    for (int pc = first; pc <= last; ++pc) {
        if (!isLoopBody || pc != first) {
            if (const int end = frame.top->loopEnds[pc]; end >= 0) {
                walkLoop(pc, end);
                pc = end;
                continue;
            }
            mergeAt(pc);
        }
        if (!frame.isReachable)
            continue;
        frame.top->pc = pc;
        if (hasRoom() && isOpenCall(frame))
            walkUntilSettled([&] {
                const uint64_t call = frame.positionKey(pc);
                const bool wasRefused = corrections_.callsNotToInline.contains(call);
                visitInstruction();
                return wasRefused || !corrections_.callsNotToInline.contains(call);
            });
        else
            visitInstruction();
        pc = frame.pc(); // some take the next one along
    }
}

void Walker::visitInstruction() {
    FrameState& frame = g_.frame;
    g_.exits.startInstruction();
    frame.dropUnheld(frame.state, frame.pc());
    budget_.spend(g_, frame.state);
    ++frame.state.unmetered;
    // A helper may have left for the interpreter for want of these.
    if (g_.speculation.hasFailedBefore() && !frame.open.isDynamic())
        g_.objects.materializeCallees();
    setOrigin();
    lowerInstruction(g_, *this);
    if (!frame.isReachable)
        frame.open = {};
}

void Walker::setOrigin() {
    const FrameState& frame = g_.frame;
    backend::Origin origin{g_.ir.origin().line};
    // What is inlined from another chunk keeps the line of its call.
    if (frame.proto()->source == g_.code.proto->source)
        origin.line = frame.proto()->notes[frame.pc()].line;
    if (g_.options.recordsOrigins) {
        g_.code.origins.push_back(frame.position());
        origin.id = static_cast<uint32_t>(g_.code.origins.size());
    }
    g_.ir.setOrigin(origin);
}

void Walker::mergeAt(int pc) {
    FrameState& frame = g_.frame;
    if (frame.top->edges[pc].empty())
        return;
    if (frame.isReachable)
        frame.goTo(pc);
    frame.top->pc = pc;
    g_.exits.startInstruction();
    for (Edge& edge : frame.top->edges[pc])
        frame.dropUnheld(edge.state, pc);
    merge(g_, budget_, std::exchange(frame.top->edges[pc], {}));
}

} // namespace kalua::jit
