#include "lower/Comparisons.h"

#include "code/DirectCalls.h"
#include "lower/Metamethods.h"

namespace kalua::jit {

using vm::Metamethod;

namespace {

/// Values that are equal exactly when their bits are.
bool hasPlainIdentity(const Operand& operand) {
    return operand.is(types::kNil | types::kBoolean | types::kFunction | types::kBuffer) ||
           (operand.isConstant() && operand.is(types::kString) &&
            operand.value().asString()->isShort());
}

std::optional<Ssa> plainEquality(Graph& g, const Operand& a, const Operand& b) {
    VmBuilder& ir = g.ir;
    if (!a.mayBe(b.types))
        return ir.truth(false);
    if (a.wholeRange() && b.wholeRange())
        return ir.equal(ir.wholeOf(a), ir.wholeOf(b));
    if (a.is(types::kNumber) || b.is(types::kNumber))
        return ir.equal(ir.floatOf(a), ir.floatOf(b));
    if (a.is(types::kInteger) && b.is(types::kInteger)) {
        const Ssa left = integerOf(g, a);
        return ir.equal(left, integerOf(g, b));
    }
    const bool isTable = a.is(types::kTable) || b.is(types::kTable);
    if (!hasPlainIdentity(a) && !hasPlainIdentity(b) &&
        !(isTable && g.speculation.followsFeedback() &&
          g.exits.assumeUnused(vm::bitOf(Metamethod::Eq))))
        return std::nullopt;
    if (a.isVirtual() || b.isVirtual() || (a.isConstant() && b.isConstant()))
        return ir.truth(a.isSame(b));
    return ir.equal(ir.bitsOf(a), ir.bitsOf(b));
}

std::optional<Ssa> vectorEquality(Graph& g, const Operand& a, const Operand& b) {
    VmBuilder& ir = g.ir;
    const bool isLikely = (a.is(types::kVector) && b.is(types::kVector)) ||
                          g.speculation.feedback() == vm::feedback::kVector;
    if (!isLikely || !g.speculation.mayGuess() || !a.mayBe(types::kVector) ||
        !b.mayBe(types::kVector))
        return std::nullopt;
    Attempt attempt(g, OnFailure::Exit);
    const Ssa x = requireLanes(g, attempt, a);
    return ir.holdsInLanes(Condition::Equal, x, requireLanes(g, attempt, b));
}

/// For values other than numbers. Where the interpreter has had to look at more than their bits, so
/// does a plain call.
Ssa testEquality(Graph& g, Attempt& attempt, const Operand& a, Ssa b, bool mayHaveHandler) {
    VmBuilder& ir = g.ir;
    if (g.speculation.feedback() == 0) {
        requireIdentity(ir, a, mayHaveHandler, attempt.preferring());
        return ir.equal(a.ssa, b);
    }
    std::vector<BlockId> refused;
    requireIdentity(ir, a, mayHaveHandler,
                    [&](Ssa condition) { refused.push_back(ir.split(condition)); });
    Join join(g);
    join.add(Operand::whole(ir.widen(ir.equal(a.ssa, b)), {0, 1}));
    ir.meet(refused);
    const Ssa outcome = ir.callDirect(Type::I32, direct::testEquality, {a.ssa, b}, 0);
    attempt.prefer(ir.holdsFor(Condition::NotEqual, outcome, direct::kNeedsHandler));
    join.add(Operand::whole(ir.widen(outcome), {0, 1}));
    return ir.isSet(join.close().ssa);
}

void jumpOnOutcome(Graph& g, Attempt& attempt, Ssa fast, Metamethod method, const Operand& a,
                   const Operand& b, bool jumpsIf) {
    VmBuilder& ir = g.ir;
    FrameState& frame = g.frame;
    const int target = frame.jumpTarget();
    const State before = frame.state;
    frame.branchTo(jumpsIf ? fast : ir.opposite(fast), target);
    const BlockId fallsThrough = ir.block();
    if (!attempt.enterFallback())
        return;
    if (frame.isReachable)
        frame.addEdge(frame.pc() + 1, {fallsThrough, frame.state});
    frame.resume({ir.block(), before});
    const Ssa left = storable(g, a);
    const Ssa outcome = g.runtime.callHelper(
        Helper::Compare, {left, storable(g, b), ir.i32(static_cast<int>(method))});
    frame.branchTo(jumpsIf ? ir.isSet(outcome) : ir.isNull(outcome), target);
}

} // namespace

void compareOrder(Graph& g, Inliner& inliner, Metamethod method, Operand a, Operand b,
                  bool jumpsIf) {
    VmBuilder& ir = g.ir;
    if (inlineComparison(g, inliner, method, a, b, jumpsIf))
        return;
    a = g.objects.materialize(a);
    b = g.objects.materialize(b);
    const Condition condition = method == Metamethod::Lt ? Condition::Less : Condition::LessEqual;
    const bool areStrings =
        g.speculation.feedback() == vm::feedback::kString && g.speculation.mayGuess();
    Attempt attempt(g, onOtherType(g));
    Ssa outcome{};
    if (areStrings) {
        const std::array strings{guardPointer(g, a, types::kString),
                                 guardPointer(g, b, types::kString)};
        outcome = ir.holdsFor(
            condition, ir.callPure(Type::I32, ir.address(direct::compareStrings), strings), 0);
    } else if (a.wholeRange() && b.wholeRange()) {
        outcome = ir.holds(condition, ir.wholeOf(a), ir.wholeOf(b));
    } else if (attempt.exits()) {
        const Ssa x = requireNumber(g, attempt, a);
        outcome = ir.holds(condition, x, requireNumber(g, attempt, b));
    } else {
        const Ssa x = ir.floatOf(a);
        const Ssa y = ir.floatOf(b);
        if (!a.is(types::kNumber) || !b.is(types::kNumber))
            attempt.prefer(ir.holds(Condition::Ordered, x, y));
        outcome = ir.holds(condition, x, y);
    }
    jumpOnOutcome(g, attempt, outcome, method, a, b, jumpsIf);
}

void compareEqual(Graph& g, Inliner& inliner, Operand a, Operand b, bool jumpsIf) {
    VmBuilder& ir = g.ir;
    FrameState& frame = g.frame;
    const std::optional<Ssa> known = plainEquality(g, a, b);
    if (const std::optional<Ssa> same = known ? known : vectorEquality(g, a, b))
        return frame.branchTo(jumpsIf ? *same : ir.opposite(*same), frame.jumpTarget());
    if (inlineComparison(g, inliner, Metamethod::Eq, a, b, jumpsIf))
        return;
    a = g.objects.materialize(a);
    b = g.objects.materialize(b);
    const bool hasNoHandlers =
        g.speculation.followsFeedback() && g.exits.assumeUnused(vm::bitOf(Metamethod::Eq));
    const Ssa x = boxed(g, a);
    const Ssa y = boxed(g, b);
    if (g.speculation.isCompact()) {
        const Ssa same = g.runtime.callRoutine(Routine::Equal, {x, y}, Type::I32);
        return frame.branchTo(jumpsIf ? ir.isSet(same) : ir.isNull(same), frame.jumpTarget());
    }
    const Operand left = Operand::boxed(x, a.types);

    const BlockId notNumber = ir.split(ir.hasType(left, types::kNumber));
    const Ssa sameNumber = ir.equal(ir.floatOf(a), ir.floatOf(b));
    frame.branchTo(jumpsIf ? sameNumber : ir.opposite(sameNumber), frame.jumpTarget());
    frame.addEdge(frame.pc() + 1, {ir.block(), frame.state});

    ir.setBlock(notNumber);
    Attempt attempt(g, OnFailure::FallBack);
    const Ssa same = testEquality(g, attempt, left, y, !hasNoHandlers);
    jumpOnOutcome(g, attempt, same, Metamethod::Eq, left, Operand::boxed(y), jumpsIf);
}

} // namespace kalua::jit
