// Calls and returns.
//
// Native code calls the `entry` of a closure's prototype, whatever its tier, with the closure and
// the argument count in registers and the arguments in the callee's frame. The first result comes
// back in a register, nil if there is none. `L->count` has their number and, if there are several,
// `L->results` points to them. So a call that wants one result has nothing to check or copy.
#include "translate/Translator.h"

#include <numeric>

namespace kalua::jit {

void Translator::countCalls(int change) {
    if (change != 0)
        store(ir.context(), offset::kCallsLeft, alias::kThread,
              plus(load(Type::I32, ir.context(), offset::kCallsLeft, alias::kThread), change));
}

void Translator::countHostCalls(int change) {
    if (change != 0)
        store(ir.context(), offset::kHostCalls, alias::kSettled,
              plus(load(Type::I32, ir.context(), offset::kHostCalls, alias::kSettled, Access::U16),
                   change),
              Access::U16);
}

// Those of the values that are in slots.
int Translator::argumentCount(int first, uint8_t count) const {
    if (count != vm::kMultiple)
        return count;
    return (open.isDynamic() ? open.start : open.end) - first;
}

int Translator::valuesBeforeOpenList(int start) const {
    for (int pc = top->pc + 1;; ++pc) {
        const vm::Instruction taker = instructionAt(pc);
        if (taker.op == Opcode::Call)
            return start - taker.a - vm::kFrameHeader;
        if (taker.op == Opcode::Return || taker.op == Opcode::SetList)
            return start - (taker.op == Opcode::Return ? taker.a : taker.b);
    }
}

int Translator::resultsWanted(int pc) const {
    const vm::Instruction from = instructionAt(pc);
    const uint8_t count = from.op == Opcode::Vararg ? from.b : from.c;
    if (count != vm::kMultiple)
        return count;
    // If they are only returned, the caller of an inlined function decides.
    const vm::Instruction next = instructionAt(pc + 1);
    if (next.op == Opcode::Return && top->depth > 0 && top->wanted != LUA_MULTRET)
        return std::max(top->wanted - (from.a - next.a), 0);
    return LUA_MULTRET;
}

void Translator::noteResults(int first, int count) {
    const vm::Instruction now = current();
    const bool isOpen = (now.op == Opcode::Call && now.c == vm::kMultiple) ||
                        (now.op == Opcode::Vararg && now.b == vm::kMultiple);
    open = isOpen ? OpenList{first, first + count} : OpenList{};
}

void Translator::giveResults(int first, std::span<const Operand> values, int wanted) {
    const int count = wanted == LUA_MULTRET ? static_cast<int>(values.size()) : wanted;
    for (int index = 0; index < count; ++index)
        assign(first + index, index < std::ssize(values) ? values[index] : Operand::nil());
    noteResults(first, count);
}

Ssa Translator::passValues(int first, int count, int slot) {
    for (int index = 0; index < count; ++index)
        real(first + index);
    outgoing(slot, count + 1); // with room for the object of a `__call`
    for (int index = 0; index < count; ++index)
        store(ir.outgoing(), (slot + index) * kSlotBytes, alias::kStack,
              storable(Operand(reg(first + index))));
    return open.isDynamic() ? plus(open.count, count) : ir.i32(count);
}

void Translator::call() {
    const vm::Instruction now = current();
    const int arguments = argumentCount(now.a + vm::kFrameHeader, now.b);
    const int wanted = resultsWanted(top->pc);
    const auto& from = site<vm::CallSite>();
    const bool hasPrefix = top->pc > 0 && instructionAt(top->pc - 1).op == Opcode::Builtin;
    if (leaveIfUnvisited(from.calls != 0 || feedback() != 0 || hasPrefix))
        return;
    if (open.isDynamic())
        return callFunction(now.a, arguments, wanted, nullptr);
    if (feedback() != 0 && from.calls == 0 && inlineCallHandler(arguments, wanted))
        return;

    const bool isSteady =
        isProfiled() && from.target != nullptr && !from.metSeveral && feedback() == 0;
    vm::Builtin builtin = isSteady ? from.builtin : vm::Builtin::None;
    if (const vm::Closure* known = reg(now.a).constantClosure())
        builtin = known->builtin();
    std::vector<int> registers(arguments);
    std::iota(registers.begin(), registers.end(), now.a + vm::kFrameHeader);
    if (builtin != vm::Builtin::None && !hasPrefix && callBuiltin(builtin, registers, top->pc))
        return;

    vm::Proto* target = knownProto(reg(now.a));
    if (target == nullptr && isSteady && speculates())
        target = from.target;
    if (target != nullptr && isProfiled() && isWorthInlining(from, target)) {
        guardCallee(now.a, target);
        return inlineCall(target, now.a, arguments, wanted);
    }
    callFunction(now.a, arguments, wanted, knownProto(reg(now.a)));
}

void Translator::callFunction(int function, int arguments, int wanted, vm::Proto* known) {
    takeResults(function, makeCall(function, arguments, known, CallKind::Plain), wanted);
}

Ssa Translator::makeCall(int function, int arguments, vm::Proto* known, CallKind kind) {
    materializeCallees();
    Operand callee = real(function);
    Attempt attempt(*this, false);
    if (speculates() && mayGuess() && feedback() == 0 && kind == CallKind::Plain &&
        current().op == Opcode::Call && !callee.is(types::kFunction))
        callee = Operand::pointer(guardPointer(callee, types::kFunction), types::kFunction);
    Ssa count = passValues(function + vm::kFrameHeader, arguments, vm::kFrameHeader);
    const Ssa bits = boxed(callee);
    std::fill(state.slots.begin() + top->base + function, state.slots.end(), Operand{});
    open = {};
    if (!isProfiled())
        return ir.callManaged(
            load(Type::I64, ir.global(), offsetOf(Routine::Call), alias::kSettled), bits, count,
            vm::kFrameHeader * kSlotBytes, callSite(alias::kAll));

    store(ir.outgoing(), 0, alias::kStack, bits);
    Ssa pointer = requirePointer(attempt, callee, types::kFunction);
    if (!callee.is(types::kFunction)) {
        const Ssa given = count;
        Ssa oneMore{};
        pointer =
            attempt
                .finish(Operand::pointer(pointer, types::kFunction),
                        [&] {
                            oneMore = plus(given, 1);
                            return Operand::pointer(help(Helper::ResolveCallable,
                                                         {outgoing(vm::kFrameHeader, 0), given},
                                                         alias::kAllocation, Type::Ref),
                                                    types::kFunction);
                        })
                .ssa;
        count = ir.phi(ir.block(), Type::I32);
        ir.addPhiInput(count, given);
        ir.addPhiInput(count, oneMore);
    }
    const Ssa proto =
        known != nullptr ? ir.address(known) : fixed(Type::I64, pointer, offset::kProto);
    const int inlined = top->depth + (kind == CallKind::Protected ? 1 : 0);
    countCalls(-inlined);
    countHostCalls(inlinedMetamethods());
    const Ssa first =
        ir.callManaged(load(Type::I64, proto, offset::kEntry, alias::kSettled), pointer, count,
                       vm::kFrameHeader * kSlotBytes,
                       kind == CallKind::Protected ? protectedCallSite() : callSite(alias::kAll));
    countHostCalls(-inlinedMetamethods());
    countCalls(inlined);
    return first;
}

void Translator::takeResults(int function, Ssa first, int wanted) {
    const auto count = [&] {
        return load(Type::I32, ir.context(), offset::kCount, alias::kThread);
    };
    std::vector values{Operand::boxed(first)};
    if (wanted != LUA_MULTRET) {
        for (int index = 1; index < wanted; ++index) {
            Join join(*this);
            const BlockId missing = split(holdsFor(Condition::Greater, count(), index));
            const Ssa results = load(Type::I64, ir.context(), offset::kResults, alias::kThread);
            join.add(
                Operand::boxed(load(Type::Tagged, results, index * kSlotBytes, alias::kStack)));
            ir.setBlock(missing);
            join.add(Operand::nil());
            values.push_back(join.close());
        }
        return giveResults(function, values, wanted);
    }

    const vm::Instruction next = instructionAt(top->pc + 1);
    if (next.op == Opcode::Return && next.a == function && top->depth == 0)
        return returnNatively(first);
    const Ssa isOne = holdsFor(Condition::Equal, count(), 1);
    if (isProfiled() && mayGuess()) {
        giveResults(function, values, wanted);
        startInstruction();
        here.culprit = top->pc++;
        dropUnheld(state, top->pc);
        takeSnapshot(true);
        guard(isOne, Reason::Results);
        --top->pc;
        return;
    }
    const Ssa total = count();
    const int slot = vm::kFrameHeader + valuesBeforeOpenList(function);
    outgoing(slot, 2);
    Attempt attempt(*this, false);
    attempt.prefer(isOne);
    store(ir.outgoing(), slot * kSlotBytes, alias::kStack, first);
    attempt.finish({}, [&] {
        help(Helper::PlaceResults, {outgoing(slot, 0)}, alias::kAllocation);
        return Operand{};
    });
    open = {function, function, total};
}

Ssa Translator::frameShift() {
    return widen(load(Type::I32, ir.frame(),
                      vm::kLinkSlot * kSlotBytes + vm::Link::kDistanceShift / 8, alias::kStack));
}

void Translator::returnNatively(Ssa first) {
    countCalls(1);
    ir.ret(first, code.proto->isVararg
                      ? ir.binary(Op::Sub, ir.frame(), apply(Op::ShiftLeft, frameShift(), 3))
                      : Ssa());
    state = {};
    isReachable = false;
}

void Translator::returnValues() {
    const vm::Instruction now = current();
    const int count = argumentCount(now.a, now.b);
    if (top->depth > 0)
        return returnFromInlined(now.a, count);
    if (count <= 1 && !open.isDynamic()) {
        const Ssa first = boxed(count == 1 ? real(now.a) : Operand::nil());
        store(ir.context(), offset::kCount, alias::kThread, ir.i32(count));
        return returnNatively(first);
    }
    const Ssa total = passValues(now.a, count, vm::kFrameHeader);
    store(ir.context(), offset::kCount, alias::kThread, total);
    store(ir.context(), offset::kResults, alias::kThread, outgoing(vm::kFrameHeader, 1));
    const Ssa first =
        load(Type::Tagged, ir.outgoing(), vm::kFrameHeader * kSlotBytes, alias::kStack);
    returnNatively(count > 0 ? first : ir.select(isSet(total), first, tagged(vm::Value::nil())));
}

} // namespace kalua::jit
