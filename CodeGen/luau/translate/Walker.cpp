#include "translate/Walker.h"

#include "bytecode/Effects.h"
#include "lower/Instructions.h"
#include "translate/Merges.h"

#include <utility>

namespace kalua::jit {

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
    walkRange(0, size - 1, false);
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
        visitInstruction();
        pc = frame.pc(); // some take the next one along
    }
}

void Walker::visitInstruction() {
    FrameState& frame = g_.frame;
    g_.exits.startInstruction();
    frame.dropUnheld(frame.state, frame.pc());
    budget_.spend(g_, frame.state);
    // A helper may have left for the interpreter for want of these.
    if (g_.speculation.hasFailedBefore() && !frame.open.isDynamic())
        g_.objects.materializeCallees();
    // What is inlined from another chunk keeps the line of its call.
    if (frame.proto()->source == g_.code.proto->source)
        g_.ir.setLine(frame.proto()->notes[frame.pc()].line);
    lowerInstruction(g_, *this);
    if (!frame.isReachable)
        frame.open = {};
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
