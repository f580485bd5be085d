#include "lower/Lengths.h"

#include "lower/Metamethods.h"

namespace kalua::jit {

namespace {

Operand lengthOfTable(Graph& g, Ssa table) {
    VmBuilder& ir = g.ir;
    constexpr Range lengths{0, vm::Table::kMaxItems};
    Attempt attempt(g, OnFailure::FallBack);
    const Ssa last = requireLength(ir, table, attempt.preferring());
    return attempt.finish(Operand::whole(last, lengths), [&] {
        return Operand::whole(ir.widen(ir.callDirect(Type::I32, vm::findBorder, {table}, 0)),
                              lengths);
    });
}

} // namespace

Operand lengthOfString(VmBuilder& ir, Ssa string) {
    return Operand::whole(ir.widen(ir.sizeOfString(string)), kSize);
}

void length(Graph& g, Inliner& inliner) {
    VmBuilder& ir = g.ir;
    FrameState& frame = g.frame;
    if (g.speculation.feedback() == vm::feedback::kOtherType &&
        inlineLengthHandler(g, inliner, Operand(frame.reg(frame.current().b))))
        return;
    const Operand value = g.objects.materializeRegister(frame.current().b);
    const vm::Feedback met = g.speculation.feedback();
    if (value.isConstant() && value.is(types::kString))
        return frame.setResult(Operand::constant(value.value().asString()->size));
    if (value.is(types::kString) || (met == vm::feedback::kString && g.speculation.mayGuess()))
        return frame.setResult(lengthOfString(ir, guardPointer(g, value, types::kString)));

    if (g.speculation.isCompact())
        return frame.setResult(Operand::boxed(
            g.runtime.callRoutine(Routine::Length, {boxed(g, value)}), types::kNumber));

    Attempt attempt(g, onOtherType(g));
    if (!attempt.exits() && value.mayBe(types::kString)) {
        const BlockId other = ir.split(ir.hasType(value, types::kString));
        attempt.addResult(lengthOfString(ir, ir.pointerOf(value, types::kString)));
        ir.setBlock(other);
    }
    const Ssa table = requirePointer(g, attempt, value, types::kTable);
    requireNoMetamethod(g, attempt, table, vm::Metamethod::Len);
    frame.setResult(attempt.finish(lengthOfTable(g, table), [&] {
        return Operand::number(g.runtime.callHelper(Helper::Length, {boxed(g, value)}));
    }));
}

} // namespace kalua::jit
