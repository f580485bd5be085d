#include "lower/Concatenation.h"

#include "lower/Calls.h"

namespace kalua::jit {

void concatenate(Graph& g, Helper helper) {
    VmBuilder& ir = g.ir;
    FrameState& frame = g.frame;
    const vm::Instruction now = frame.current();
    // With no metamethod in play, a join changes nothing and gives a string.
    const bool expectsText = g.speculation.expectsFastPath();
    constexpr Types text = types::kString | types::kNumber;
    bool isPlain = true;
    for (int index = now.b; index < now.b + now.c; ++index)
        if (const Operand part = frame.reg(index);
            expectsText && part.mayBe(text) && !part.is(text))
            g.exits.guard(ir.binary(Op::Or, ir.hasType(part, types::kString),
                                    ir.hasType(part, types::kNumber)),
                          Reason::Type);
        else
            isPlain = isPlain && part.is(text);
    passValues(g, now.b, now.c, 0);
    const bool mayCollect = !isPlain || !g.speculation.mayGuess() || g.speculation.isCompact();
    const Ssa joined = g.runtime.callHelper(mayCollect ? helper : Helper::JoinText,
                                            {ir.outgoingSlots(0, now.c), ir.i32(now.c)});
    if (!mayCollect)
        g.exits.guardNotAbsent(joined, Reason::Memory);
    frame.setResult(Operand::boxed(joined, isPlain || helper == Helper::Interpolate ? types::kString
                                                                                    : types::kAny));
}

} // namespace kalua::jit
