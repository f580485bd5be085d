// Walking a loop: peeling, and the phis of its header.
#include "bytecode/Effects.h"
#include "translate/Policy.h"
#include "translate/Walker.h"

#include <utility>

namespace kalua::jit {

namespace {

constexpr size_t kMaxIrToPeel = 6000;
/// The range of a whole number that a loop keeps changing. Two of them can still be added, or one
/// multiplied by a small constant, without leaving whole numbers.
constexpr Range kCounter{-(int64_t{1} << 44), int64_t{1} << 44};

bool fits(const Operand& value, const Operand& phi) {
    const Operand both = widest(phi, value);
    return both.form == phi.form && both.types == phi.types && both.range == phi.range;
}

/// Whether a virtual closure has that virtual cell.
bool isCaptured(const FrameState& frame, const VirtualObject& cell) {
    const auto isCell = [&](const Operand& part) {
        return part.isVirtual() && &frame.objectOf(part) == &cell;
    };
    return std::ranges::any_of(frame.state.objects, [&](const auto& entry) {
        return std::ranges::any_of(entry.second.parts, isCell);
    });
}

bool makesCalls(const FrameState& frame, int header, int last) {
    for (int pc = header; pc <= last; ++pc)
        if (frame.instructionAt(pc).op == Opcode::Builtin)
            ++pc;
        else if (frame.instructionAt(pc).op == Opcode::Call)
            return true;
    return false;
}

} // namespace

vm::RegisterSet assignedIn(const FrameState& frame, int header, int last) {
    vm::RegisterSet assigned;
    for (int pc = header; pc <= last; ++pc) {
        const vm::Instruction instruction = frame.instructionAt(pc);
        if (vm::infoOf(instruction.op).a == vm::OperandRole::Write)
            assigned.add(instruction.a);
        else if (vm::infoOf(instruction.op).a == vm::OperandRole::Special &&
                 instruction.op != Opcode::Return)
            assigned.add(vm::bytecode::effectsOf(&frame.proto()->code[pc]).writes.view());
        if (instruction.op == Opcode::IterNext)
            assigned.add(instruction.a - 1);
    }
    return assigned;
}

void Walker::walkLoop(int header, int last) {
    FrameState& frame = g_.frame;
    std::vector<Edge>& entries = frame.top->edges[header];
    const auto walkBody = [&] {
        walkRange(header, last, true);
        if (frame.isReachable)
            frame.goTo(last + 1);
    };
    if (frame.isReachable)
        frame.goTo(header);
    const bool wasInTightLoop =
        std::exchange(frame.top->isInTightLoop, !makesCalls(frame, header, last));
    // A way into the middle runs the rest of the body once, and then comes to the header too.
    if (std::any_of(&frame.top->edges[header + 1], &frame.top->edges[last + 1],
                    [](const auto& edges) { return !edges.empty(); }))
        walkBody();
    const bool peels = !entries.empty() && isWorthPeeling(header, last);
    if (peels) {
        mergeAt(header);
        walkBody();
    }
    if (entries.empty()) {
        newLoopHeader(header, peels);
    } else {
        mergeAt(header); // the preheader
        g_.runtime.meter();
        keepIndicesWhole(header, last);
        walkUntilSettled([&] { return walkLoopProper(header, last, peels); });
    }
    frame.top->isInTightLoop = wasInTightLoop;
}

// The numbers let the statistics count each loop of the source once, whatever became of it.
BlockId Walker::newLoopHeader(int header, bool isPeeled) {
    const BlockId head = g_.ir.newBlock();
    g_.ir.function()[head].isPeeled = isPeeled;
    g_.ir.function()[head].sourceLoop =
        static_cast<uint32_t>(g_.frame.positionKey(header) % UINT32_MAX) + 1;
    return head;
}

// A first iteration on its own leaves its checks and loads where they dominate the rest, so that
// whatever does not change is never repeated, and gives the phis their types.
bool Walker::isWorthPeeling(int header, int last) const {
    FrameState& frame = g_.frame;
    if (!g_.speculation.isProfiled() || g_.speculation.isQuick() || !g_.options.peelsLoops ||
        g_.ir.function().instructions.size() > kMaxIrToPeel)
        return false;
    size_t size = last - header;
    for (int pc = header; pc <= last; ++pc) {
        if (pc > header && frame.top->loopEnds[pc] >= 0)
            return false;
        if (frame.instructionAt(pc).op != Opcode::Call)
            continue;
        const auto& call = frame.proto()->siteOf<vm::CallSite>(frame.instructionAt(pc));
        if (call.target == nullptr || call.builtin != vm::Builtin::None)
            continue;
        if (call.metSeveral() || !isWorthInlining(call, call.target))
            return false;
        size += call.target->code.size();
    }
    return size <= kMaxPeeledInstructions;
}

// On the way in, for the numbers among the registers that the loop assigns. On the way round, for
// those whose phis are whole. Others become whole where they are first used.
void Walker::keepIndicesWhole(int header, int last,
                              std::optional<std::span<const LoopVariable>> variables) {
    FrameState& frame = g_.frame;
    if (!g_.speculation.takesShortcut(Reason::Index))
        return;
    const auto keep = [&](int index) {
        const Operand value = frame.reg(index);
        if (value.form != Form::None && value.is(types::kNumber) &&
            isWorthKeepingWhole(g_, header, index))
            learnWhole(g_, value);
    };
    if (!variables)
        return assignedIn(frame, header, last).view().forEach(keep);
    for (const LoopVariable& variable : *variables)
        if (variable.index >= 0 && variable.phi.form == Form::Whole)
            keep(variable.index);
}

// A closure never changes, so it can stay virtual around the loop unless the body needs it. So can
// the cells that it has captured, with phis for their values.
std::vector<LoopVariable> Walker::prepareVariables(int header, int last) {
    FrameState& frame = g_.frame;
    const vm::RegisterSet assigned = assignedIn(frame, header, last);
    const bool keepsClosures =
        g_.speculation.isProfiled() &&
        !corrections_.loopsThatNeedObjects.contains(frame.positionKey(header));
    for (int index = 0; index < frame.proto()->frameSize; ++index)
        if (assigned.has(index))
            g_.objects.materializeRegister(index, Need::Loop);
    dropUnreachableObjects(frame.state);
    g_.objects.materializeIf(Need::Loop, [&](const VirtualObject& object) {
        if (!keepsClosures || object.kind != vm::Kind::Cell)
            return !keepsClosures || object.kind != vm::Kind::Closure;
        return !g_.options.keepsCellsInLoops || object.parts[0].isVirtual() ||
               !isCaptured(frame, object);
    });

    std::vector<LoopVariable> variables;
    for (const auto& [number, object] : frame.state.objects)
        if (object.kind == vm::Kind::Cell)
            variables.push_back({-1 - static_cast<int>(variables.size()),
                                 Operand::virtualObject(number, types::kCell)});
    g_.applied.loopCells += variables.size();
    for (int index = 0; index < frame.proto()->frameSize; ++index)
        if (assigned.has(index) && frame.reg(index).form != Form::None)
            variables.push_back({index});
    return variables;
}

Operand Walker::guessLoopValue(int header, int last, const LoopVariable& variable) {
    FrameState& frame = g_.frame;
    const int index = variable.index;
    const Operand entry = variable.valueIn(frame);
    if (g_.options.isSimplified)
        return Operand::boxed({}, types::kAny | types::kRawWord);
    // What is Constant must still be given a form.
    Operand guess =
        entry.isConstant() && !entry.wholeRange()
            ? Operand::of(entry.is(types::kNumber) ? Form::Float : Form::Boxed, entry.types)
            : entry;
    if (const std::optional<Range> range = entry.wholeRange()) {
        const vm::Instruction latch = frame.instructionAt(last);
        const bool isIndex = latch.op == Opcode::ForLoop && latch.a == index;
        const std::optional<Range> limit =
            isIndex ? frame.reg(index + 1).wholeRange() : std::nullopt;
        const std::optional<Range> step =
            isIndex ? frame.reg(index + 2).wholeRange() : std::nullopt;
        guess = Operand::whole({}, *range);
        if (limit && step)
            guess.range = step->low > 0 ? Range{range->low, std::max(range->high, limit->high)}
                                        : Range{std::min(range->low, limit->low), range->high};
    }
    if (const auto known = corrections_.loopValues.find({frame.positionKey(header), index});
        known != corrections_.loopValues.end())
        guess = widest(guess, known->second);
    return guess;
}

Ssa Walker::closeLoopValue(int header, int last, const LoopVariable& variable) {
    VmBuilder& ir = g_.ir;
    FrameState& frame = g_.frame;
    const int index = variable.index;
    const Operand& phi = variable.phi;
    const Operand value = variable.valueIn(frame);
    expect(value.form != Form::None, "a loop lost a variable on its way round");
    // The entry has a say in the form, so another correction about that alone might change nothing.
    const bool holdsAnything = phi.form == Form::Boxed || phi.form == Form::Float;
    const bool isSettled = holdsAnything && (value.types & ~phi.types) == 0 &&
                           corrections_.loopValues.contains({frame.positionKey(header), index});
    if (g_.options.isSimplified || isSettled || fits(value, phi))
        return convert(g_, value, phi);

    Operand wider = widest(phi, value);
    if (wider.form == Form::Whole) {
        const bool mayGuard = g_.speculation.guessesFromFeedbackAt(last);
        const bool isModest = Range{kCounter.low * 16, kCounter.high * 16}.contains(wider.range);
        if (mayGuard && isModest && phi.range.contains(kCounter)) {
            g_.exits.blame(last);
            g_.exits.guard(ir.holdsFor(Condition::BelowEqual,
                                       ir.plus(ir.wholeOf(value), kCounter.high),
                                       2 * kCounter.high),
                           Reason::Range);
            return ir.wholeOf(value);
        }
        if (kUint32.contains(wider.range))
            wider.range = kUint32;
        else if (mayGuard && isModest)
            wider.range = kCounter;
        else
            wider = Operand::number({});
    }
    Operand& correction = corrections_.loopValues[{frame.positionKey(header), index}];
    correction = correction.form == Form::None ? wider : widest(correction, wider);
    return {};
}

bool Walker::walkLoopProper(int header, int last, bool isPeeled) {
    VmBuilder& ir = g_.ir;
    FrameState& frame = g_.frame;
    const BlockId head = newLoopHeader(header, isPeeled);
    std::vector<LoopVariable> variables = prepareVariables(header, last);
    const size_t keptObjects = frame.state.objects.size();
    const uint32_t objectsBefore = g_.objects.count();

    for (LoopVariable& variable : variables) {
        Operand& phi = variable.phi = guessLoopValue(header, last, variable);
        phi.ssa = ir.phi(head, machineType(phi.form));
        ir.addPhiInput(phi.ssa, convert(g_, Operand(variable.valueIn(frame)), phi));
    }
    ir.jump(head);
    ir.setBlock(head);
    frame.top->pc = header - 1;
    for (const LoopVariable& variable : variables)
        if (variable.index >= 0)
            frame.assign(variable.index, variable.phi);
        else
            variable.valueIn(frame) = variable.phi;

    g_.runtime.forgetFresh();
    const unsigned allocationsBefore = g_.runtime.allocations();
    walkRange(header, last, true);
    if (frame.isReachable)
        frame.goTo(last + 1);
    if (frame.top->edges[header].empty())
        return true;

    mergeAt(header);
    keepIndicesWhole(header, last, variables);
    for (const LoopVariable& variable : variables)
        if (variable.index >= 0 || frame.state.objects.contains(variable.cell.object()))
            g_.objects.materialize(Operand(variable.valueIn(frame)), Need::Loop);
    const auto isOlder = [&](const auto& entry) { return entry.first < objectsBefore; };
    const bool hasKeptObjects =
        static_cast<size_t>(std::ranges::count_if(frame.state.objects, isOlder)) == keptObjects;
    if (!hasKeptObjects)
        corrections_.loopsThatNeedObjects.insert(frame.positionKey(header));
    // Boxing comes before the poll, which must know whether the loop allocates.
    bool holds = hasKeptObjects;
    for (const LoopVariable& variable : variables) {
        if (variable.index < 0 && !hasKeptObjects)
            continue;
        const Ssa input = closeLoopValue(header, last, variable);
        ir.addPhiInput(variable.phi.ssa, input);
        holds &= input.valid();
    }
    g_.runtime.poll(g_.runtime.allocations() != allocationsBefore);
    ir.jump(head);
    frame.endPath();
    return holds;
}

} // namespace kalua::jit
