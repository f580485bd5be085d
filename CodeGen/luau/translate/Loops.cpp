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
        if (call.metSeveral || !isWorthInlining(call, call.target))
            return false;
        size += call.target->code.size();
    }
    return size <= kMaxPeeledInstructions;
}

Operand Walker::guessLoopValue(int header, int last, int index) {
    FrameState& frame = g_.frame;
    const Operand entry = frame.reg(index);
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

Ssa Walker::closeLoopValue(int header, int last, int index, const Operand& phi) {
    VmBuilder& ir = g_.ir;
    FrameState& frame = g_.frame;
    const Operand value = frame.reg(index);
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
    const vm::RegisterSet assigned = assignedIn(frame, header, last);
    // A closure never changes, so it can stay virtual around the loop unless the body needs it.
    const bool keepsClosures =
        g_.speculation.isProfiled() &&
        !corrections_.loopsThatNeedObjects.contains(frame.positionKey(header));
    for (int index = 0; index < frame.proto()->frameSize; ++index)
        if (assigned.has(index))
            g_.objects.materializeRegister(index);
    dropUnreachableObjects(frame.state);
    g_.objects.materializeIf([&](const VirtualObject& object) {
        return !keepsClosures || object.kind != vm::Kind::Closure;
    });
    const size_t virtualClosures = frame.state.objects.size();
    const uint32_t objectsBefore = g_.objects.count();

    std::vector<std::pair<int, Operand>> phis;
    for (int index = 0; index < frame.proto()->frameSize; ++index) {
        if (!assigned.has(index) || frame.reg(index).form == Form::None)
            continue;
        Operand phi = guessLoopValue(header, last, index);
        phi.ssa = ir.phi(head, machineType(phi.form));
        ir.addPhiInput(phi.ssa, convert(g_, frame.reg(index), phi));
        phis.emplace_back(index, phi);
    }
    ir.jump(head);
    ir.setBlock(head);
    frame.top->pc = header - 1;
    for (const auto& [index, phi] : phis)
        frame.assign(index, phi);

    g_.runtime.forgetFresh();
    const unsigned allocationsBefore = g_.runtime.allocations();
    walkRange(header, last, true);
    if (frame.isReachable)
        frame.goTo(last + 1);
    if (frame.top->edges[header].empty())
        return true;

    mergeAt(header);
    for (const auto& [index, phi] : phis)
        g_.objects.materializeRegister(index);
    const auto isOlder = [&](const auto& entry) { return entry.first < objectsBefore; };
    bool holds =
        static_cast<size_t>(std::ranges::count_if(frame.state.objects, isOlder)) == virtualClosures;
    if (!holds)
        corrections_.loopsThatNeedObjects.insert(frame.positionKey(header));
    // Boxing comes before the poll, which must know whether the loop allocates.
    for (const auto& [index, phi] : phis) {
        const Ssa input = closeLoopValue(header, last, index, phi);
        ir.addPhiInput(phi.ssa, input);
        holds &= input.valid();
    }
    g_.runtime.poll(g_.runtime.allocations() != allocationsBefore);
    ir.jump(head);
    frame.endPath();
    return holds;
}

} // namespace kalua::jit
