#include "lower/ForLoops.h"

#include "lower/Arithmetic.h"
#include "lower/Calls.h"

namespace kalua::jit {

namespace {

/// A loop that counts in ones takes weeks to get this far, so a higher limit is as good as this.
constexpr int64_t kFarthest = int64_t{1} << 51;

Ssa isInRange(Graph& g, int first) {
    VmBuilder& ir = g.ir;
    FrameState& frame = g.frame;
    const Operand index = frame.reg(first);
    const Operand limit = frame.reg(first + 1);
    const Operand step = frame.reg(first + 2);
    const bool isWhole = index.wholeRange() && limit.wholeRange();
    const Ssa x = isWhole ? ir.wholeOf(index) : ir.floatOf(index);
    const Ssa y = isWhole ? ir.wholeOf(limit) : ir.floatOf(limit);
    const auto towards = [&](bool isUpward) {
        return isUpward ? ir.holds(Condition::LessEqual, x, y)
                        : ir.holds(Condition::LessEqual, y, x);
    };
    if (step.isConstant())
        return towards(step.value().asNumber() > 0);
    if (step.form == Form::Whole && (step.range.low > 0 || step.range.high <= 0))
        return towards(step.range.low > 0);
    const Ssa isUpward = ir.holds(Condition::Greater, ir.floatOf(step), ir.f64(0));
    const Ssa lower = ir.select(isUpward, x, y);
    return ir.holds(Condition::LessEqual, lower, ir.select(isUpward, y, x));
}

} // namespace

void prepareNumericLoop(Graph& g) {
    VmBuilder& ir = g.ir;
    FrameState& frame = g.frame;
    const int first = frame.current().a;
    const auto areNumbers = [&] {
        return frame.reg(first).is(types::kNumber) && frame.reg(first + 1).is(types::kNumber) &&
               frame.reg(first + 2).is(types::kNumber);
    };
    for (int index = first; index < first + 3 && g.speculation.mayGuess(); ++index)
        guardNumber(g, g.objects.materializeRegister(index));
    if (!areNumbers()) {
        passValues(g, first, 3, 0);
        g.runtime.callHelper(Helper::PrepareNumericLoop, {ir.outgoingSlots(0, 3)});
        for (int index = 0; index < 3; ++index)
            frame.reg(first + index) = Operand::number(
                ir.load(Type::F64, ir.outgoing(), index * kSlotBytes, alias::kStack));
    }
    narrowNumericLoop(g, first,
                      g.speculation.guessesFromFeedback() &&
                          (g.speculation.feedback() & vm::feedback::kFraction) == 0);
    frame.branchTo(ir.opposite(isInRange(g, first)), frame.jumpTarget());
}

// Makes whole numbers of the index, limit and step if it can. The limit is rounded towards the
// index, which changes nothing for a whole index, so the interpreter can take over with it too.
void narrowNumericLoop(Graph& g, int first, bool mayGuard) {
    VmBuilder& ir = g.ir;
    FrameState& frame = g.frame;
    Operand index = frame.reg(first);
    const Operand limit = frame.reg(first + 1);
    Operand step = frame.reg(first + 2);
    if (mayGuard && (!step.isConstant() || step.wholeRange())) {
        index = guardInt32(g, index);
        step = guardInt32(g, step);
        if (!step.isConstant() && step.range.low <= 0 && step.range.high > 0) {
            g.exits.guard(ir.holdsFor(Condition::Greater, step.ssa, 0), Reason::Range);
            step.range.low = 1;
        }
    }
    const std::optional<Range> start = index.wholeRange();
    const std::optional<Range> stride = step.wholeRange();
    constexpr Range reach{-kFarthest, kFarthest};
    if (!start || !stride || (stride->low <= 0 && stride->high >= 0) ||
        !reach.contains(start->with(*stride)))
        return;

    const bool isUpward = stride->low > 0;
    Operand bound = limit;
    if (const std::optional<Range> known = limit.wholeRange(); !known || !reach.contains(*known)) {
        const bool countsInOnes =
            Range{-1, 1}.contains(*stride) && kInt32.with(kUint32).contains(*start);
        if (!mayGuard && !countsInOnes)
            return;
        const Ssa rounded = ir.unary(isUpward ? Op::FloatFloor : Op::FloatCeil, ir.floatOf(limit));
        if (mayGuard && !limit.isConstant()) {
            // A NaN or a limit out of range converts to the lowest value.
            const Ssa whole = ir.unary(Op::FloatToInt, Type::I32, rounded);
            g.exits.guard(ir.holdsFor(Condition::NotEqual, whole, INT32_MIN), Reason::Range);
            bound = Operand::whole(ir.unary(Op::SignExtend, Type::I64, whole), kInt32);
        } else if (countsInOnes) {
            // Each of these gives its first operand for a NaN, which must make the loop empty.
            const Ssa behind = ir.f64(static_cast<double>(isUpward ? -kFarthest : kFarthest));
            const Ssa ahead = ir.f64(static_cast<double>(isUpward ? kFarthest : -kFarthest));
            const Ssa clamped =
                ir.binary(isUpward ? Op::FloatMin : Op::FloatMax, ahead,
                          ir.binary(isUpward ? Op::FloatMax : Op::FloatMin, behind, rounded));
            bound = Operand::whole(ir.unary(Op::FloatToInt, Type::I64, clamped), reach);
        } else {
            return;
        }
    }
    frame.reg(first) = index;
    frame.reg(first + 1) = bound;
    frame.reg(first + 2) = step;
}

void stepNumericLoop(Graph& g) {
    VmBuilder& ir = g.ir;
    FrameState& frame = g.frame;
    const int first = frame.current().a;
    for (int index = first; index < first + 3; ++index)
        frame.reg(index).types = types::kNumber;
    const std::optional<Range> limit = frame.reg(first + 1).wholeRange();
    const std::optional<Range> step = frame.reg(first + 2).wholeRange();
    const bool isCounted = limit && step && (step->low > 0 || step->high < 0);
    std::optional<Operand> next =
        isCounted ? wholeArithmetic(ir, vm::Metamethod::Add, frame.reg(first), frame.reg(first + 2))
                  : std::nullopt;
    if (!next)
        next = Operand::number(ir.binary(Op::FloatAdd, ir.floatOf(frame.reg(first)),
                                         ir.floatOf(frame.reg(first + 2))));
    frame.reg(first) = *next;
    const Ssa continues = isInRange(g, first);
    if (Range& range = frame.reg(first).range; isCounted && next->form == Form::Whole)
        range = step->low > 0
                    ? Range{std::min(range.low, limit->high), std::min(range.high, limit->high)}
                    : Range{std::max(range.low, limit->low), std::max(range.high, limit->low)};
    frame.branchTo(continues, frame.jumpTarget());
}

} // namespace kalua::jit
