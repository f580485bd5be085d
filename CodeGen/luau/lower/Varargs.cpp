#include "lower/Varargs.h"

#include "lower/Calls.h"

namespace kalua::jit {

namespace {

constexpr size_t kMaxChoices = 8;

bool asksForCount(const Operand& selector) {
    return selector.isConstant() && selector.is(types::kString) &&
           selector.value().asString()->view() == "#";
}

/// Gives it as an index from 1.
Ssa guardSelector(Graph& g, const Operand& selector) {
    Attempt attempt(g, OnFailure::Exit);
    const Ssa index = requireIndex(g, attempt, selector);
    g.exits.guard(g.ir.holdsFor(Condition::Below, g.ir.plus(index, -1), INT32_MAX), Reason::Bounds);
    return index;
}

Ssa varargCount(Graph& g) {
    return g.ir.plus(frameShift(g.ir), -vm::kFrameHeader - g.code.proto->parameterCount);
}

// `index` counts from 0, and must not be negative.
Operand loadVararg(Graph& g, Ssa index) {
    VmBuilder& ir = g.ir;
    const Ssa count = varargCount(g);
    const Ssa isBeyond = ir.holds(Condition::GreaterEqual, index, count);
    // Past the last one lies this frame's header, which is safe to read.
    const Ssa place = ir.select(isBeyond, ir.i64(0), ir.binary(Op::Sub, index, count));
    const Ssa extra = ir.load(
        Type::I64, slotAt(ir.frame(), place, alias::kStack, -vm::kFrameHeader * kSlotBytes));
    return Operand::boxed(ir.select(isBeyond, ir.tagged(vm::Value::nil()), extra));
}

// Takes the call of `select` that follows along, so that the list is never copied.
bool selectFromFrame(Graph& g) {
    VmBuilder& ir = g.ir;
    FrameState& frame = g.frame;
    const vm::Instruction call = frame.instructionAt(frame.pc() + 1);
    if (frame.current().b != vm::kMultiple || call.op != Opcode::Call ||
        !g.speculation.mayGuess() || frame.current().a != call.a + vm::kFrameHeader + 1)
        return false;
    const vm::Value select = g.global.builtin(vm::Builtin::Select);
    const Operand callee = frame.reg(call.a);
    const Operand selector = frame.reg(frame.current().a - 1);
    const bool isExpected =
        callee.isConstant()
            ? callee.value() == select
            : g.speculation.isProfiled() &&
                  frame.proto()->siteOf<vm::CallSite>(call).builtin == vm::Builtin::Select;
    if (!isExpected || callee.isVirtual() ||
        !(asksForCount(selector) || (call.c == 1 && selector.mayBe(types::kNumber))))
        return false;
    if (!callee.isConstant())
        g.exits.guard(ir.equal(boxed(g, callee), ir.tagged(select)), Reason::Callee);

    Operand chosen = Operand::whole(varargCount(g), kSize);
    if (!asksForCount(selector)) {
        const Ssa index = guardSelector(g, selector);
        chosen = loadVararg(g, ir.plus(index, -1));
    }
    frame.takeAlong(frame.pc() + 1);
    frame.giveResults(call.a, std::array{chosen}, frame.resultsWanted(frame.pc()));
    return true;
}

} // namespace

std::optional<std::vector<Operand>> selectFromSlots(Graph& g, std::span<const int> registers,
                                                    int wanted) {
    VmBuilder& ir = g.ir;
    const Operand selector = g.frame.reg(registers[0]);
    const std::span<const int> rest = registers.subspan(1);
    if (asksForCount(selector))
        return std::vector{Operand::constant(static_cast<double>(rest.size()))};
    if (const std::optional<Range> first = selector.wholeRange();
        selector.isConstant() && first && first->low >= 1 && first->low <= INT32_MAX) {
        std::vector<Operand> values;
        for (auto index = static_cast<size_t>(first->low - 1); index < rest.size(); ++index)
            values.push_back(g.frame.reg(rest[index]));
        return values;
    }
    if (wanted != 1 || rest.size() > kMaxChoices || !selector.mayBe(types::kNumber) ||
        !g.speculation.mayGuess())
        return std::nullopt;
    const Ssa index = guardSelector(g, selector);
    Ssa chosen = ir.tagged(vm::Value::nil());
    for (int place = 0; place < std::ssize(rest); ++place) {
        const Ssa value = boxed(g, g.objects.materializeRegister(rest[place]));
        chosen = ir.select(ir.holdsFor(Condition::Equal, index, place + 1), value, chosen);
    }
    return std::vector{Operand::boxed(chosen)};
}

bool unpackInPlace(Graph& g, std::span<const int> registers) {
    VmBuilder& ir = g.ir;
    FrameState& frame = g.frame;
    if (registers.size() != 1 || frame.resultsWanted(frame.pc()) != LUA_MULTRET ||
        !g.speculation.guessesFromFeedback() || frame.top->depth > 0)
        return false;
    const int first = frame.current().a;
    const Ssa table = guardPointer(g, g.objects.materializeRegister(registers[0]), types::kTable);
    const Ssa count = ir.narrow(
        requireLength(ir, table, [&](Ssa holds) { g.exits.guard(holds, Reason::Bounds); }));
    g.exits.guard(ir.holdsFor(Condition::Below, count, LUAI_MAXCSTACK), Reason::Bounds);
    const int slot = vm::kFrameHeader + frame.valuesBeforeOpenList(first);
    g.runtime.callHelper(Helper::PlaceItems, {ir.outgoingSlots(slot, 1), table, count});
    frame.open = {first, first, count};
    return true;
}

void vararg(Graph& g) {
    VmBuilder& ir = g.ir;
    FrameState& frame = g.frame;
    const int first = frame.current().a;
    const int wanted = frame.resultsWanted(frame.pc());
    std::vector<Operand> values;
    if (frame.top->depth > 0) {
        const auto end = frame.state.slots.begin() + frame.top->base - vm::kFrameHeader;
        values.assign(end - frame.top->varargs, end);
    } else if (wanted != LUA_MULTRET) {
        for (int index = 0; index < wanted; ++index)
            values.push_back(loadVararg(g, ir.i64(index)));
    } else {
        if (selectFromFrame(g))
            return;
        const Ssa count = ir.narrow(varargCount(g));
        const auto extras = [&] {
            const Ssa below = ir.plus(varargCount(g), vm::kFrameHeader);
            return ir.binary(Op::Sub, ir.frame(), ir.apply(Op::ShiftLeft, below, 3));
        };
        placeOpenList(g, Helper::PlaceVarargs, count,
                      vm::kFrameHeader + frame.valuesBeforeOpenList(first), extras);
        frame.open = {first, first, count};
        return;
    }
    frame.giveResults(first, values, wanted);
}

} // namespace kalua::jit
