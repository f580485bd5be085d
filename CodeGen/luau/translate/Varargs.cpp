// `...` and `select`. The extra arguments of an inlined call are slots like any others; those of
// the function itself lie below its frame.
#include "translate/Translator.h"

namespace kalua::jit {

namespace {

constexpr size_t kMaxChoices = 8;

bool asksForCount(const Operand& selector) {
    return selector.isConstant() && selector.is(types::kString) &&
           selector.value().asString()->view() == "#";
}

} // namespace

Ssa Translator::varargCount() {
    return plus(frameShift(), -vm::kFrameHeader - code.proto->parameterCount);
}

// `index` counts from 0, and must not be negative.
Operand Translator::loadVararg(Ssa index) {
    const Ssa count = varargCount();
    const Ssa isBeyond = holds(Condition::GreaterEqual, index, count);
    // Past the last one lies this frame's header, which is safe to read.
    const Ssa place = ir.select(isBeyond, ir.i64(0), ir.binary(Op::Sub, index, count));
    const Ssa extra = ir.load(
        Type::I64, slotAt(ir.frame(), place, alias::kStack, -vm::kFrameHeader * kSlotBytes));
    return Operand::boxed(ir.select(isBeyond, tagged(vm::Value::nil()), extra));
}

// Takes the call of `select` that follows along, so that the list is never copied.
bool Translator::selectFromFrame() {
    const vm::Instruction call = instructionAt(top->pc + 1);
    if (current().b != vm::kMultiple || call.op != Opcode::Call || !mayGuess() ||
        current().a != call.a + vm::kFrameHeader + 1)
        return false;
    const vm::Value select = global.builtins[static_cast<size_t>(vm::Builtin::Select)];
    const Operand callee = reg(call.a);
    const Operand selector = reg(current().a - 1);
    const bool isExpected =
        callee.isConstant()
            ? callee.value() == select
            : isProfiled() && top->proto->siteOf<vm::CallSite>(call).builtin == vm::Builtin::Select;
    if (!isExpected || callee.isVirtual() ||
        !(asksForCount(selector) || (call.c == 1 && selector.mayBe(types::kNumber))))
        return false;
    if (!callee.isConstant())
        guard(equal(boxed(callee), tagged(select)), Reason::Callee);

    Operand chosen = Operand::whole(varargCount(), kSize);
    if (!asksForCount(selector)) {
        Attempt attempt(*this, true);
        const Ssa index = requireIndex(attempt, selector);
        guard(holdsFor(Condition::Below, plus(index, -1), INT32_MAX), Reason::Bounds);
        chosen = loadVararg(plus(index, -1));
    }
    ++top->pc;
    giveResults(call.a, std::array{chosen}, resultsWanted(top->pc));
    return true;
}

std::optional<std::vector<Operand>> Translator::selectFromSlots(std::span<const int> registers,
                                                                int wanted) {
    const Operand selector = reg(registers[0]);
    const std::span<const int> rest = registers.subspan(1);
    if (asksForCount(selector))
        return std::vector{Operand::constant(static_cast<double>(rest.size()))};
    if (const std::optional<Range> first = selector.wholeRange();
        selector.isConstant() && first && first->low >= 1 && first->low <= INT32_MAX) {
        std::vector<Operand> values;
        for (auto index = static_cast<size_t>(first->low - 1); index < rest.size(); ++index)
            values.push_back(reg(rest[index]));
        return values;
    }
    if (wanted != 1 || rest.size() > kMaxChoices || !selector.mayBe(types::kNumber) || !mayGuess())
        return std::nullopt;
    Attempt attempt(*this, true);
    const Ssa index = requireIndex(attempt, selector);
    guard(holdsFor(Condition::Below, plus(index, -1), INT32_MAX), Reason::Bounds);
    Ssa chosen = tagged(vm::Value::nil());
    for (int place = 0; place < std::ssize(rest); ++place) {
        const Ssa value = boxed(real(rest[place]));
        chosen = ir.select(holdsFor(Condition::Equal, index, place + 1), value, chosen);
    }
    return std::vector{Operand::boxed(chosen)};
}

void Translator::vararg() {
    const int first = current().a;
    const int wanted = resultsWanted(top->pc);
    std::vector<Operand> values;
    if (top->depth > 0) {
        const auto end = state.slots.begin() + top->base - vm::kFrameHeader;
        values.assign(end - top->varargs, end);
    } else if (wanted != LUA_MULTRET) {
        for (int index = 0; index < wanted; ++index)
            values.push_back(loadVararg(ir.i64(index)));
    } else {
        if (selectFromFrame())
            return;
        const Ssa count = narrow(varargCount());
        help(Helper::PlaceVarargs, {outgoing(vm::kFrameHeader + valuesBeforeOpenList(first), 1)},
             alias::kAllocation);
        open = {first, first, count};
        return;
    }
    giveResults(first, values, wanted);
}

} // namespace kalua::jit
