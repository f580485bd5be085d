#include "lower/Calls.h"

#include "code/DirectCalls.h"
#include "lower/Builtins.h"
#include "lower/Declared.h"
#include "lower/Metamethods.h"
#include "lower/ProtectedCalls.h"

#include <numeric>

namespace kalua::jit {

namespace {

void returnNatively(Graph& g, Ssa first) {
    VmBuilder& ir = g.ir;
    g.frame.state.unmetered += vm::Meter::kCallWork;
    g.runtime.meter();
    ir.changeCallsLeft(1);
    ir.ret(first, g.code.proto->isVararg
                      ? ir.binary(Op::Sub, ir.frame(), ir.apply(Op::ShiftLeft, frameShift(ir), 3))
                      : Ssa());
    g.frame.endPath();
}

/// The closure to call. For a value with a `__call`, that adds one to the `count` of arguments.
Ssa resolveCallee(Graph& g, const Operand& callee, Ssa& count) {
    VmBuilder& ir = g.ir;
    Attempt attempt(g, OnFailure::FallBack);
    const Ssa pointer = requirePointer(g, attempt, callee, types::kFunction);
    if (callee.is(types::kFunction))
        return pointer;
    const Ssa given = count;
    Ssa oneMore{};
    const Operand closure = attempt.finish(Operand::pointer(pointer, types::kFunction), [&] {
        oneMore = ir.plus(given, 1);
        const Ssa base = ir.outgoingSlots(vm::kFrameHeader, 0);
        return Operand::pointer(g.runtime.callHelper(Helper::ResolveCallable, {base, given}),
                                types::kFunction);
    });
    count = ir.phi(ir.block(), Type::I32);
    ir.addPhiInput(count, given);
    ir.addPhiInput(count, oneMore);
    return closure.ssa;
}

/// Quick code keeps a site up to date, for the full step to inline by.
void noteCall(Graph& g, Ssa callee, bool isKnown) {
    VmBuilder& ir = g.ir;
    const auto& site = g.frame.site<vm::CallSite>();
    if (site.target == nullptr || (!site.metSeveral() && site.target->tier == vm::Tier::Host))
        return;
    const Ssa address = ir.address(&site);
    ir.store(address, offset::kSiteCalls, alias::kCaches,
             ir.plus(ir.load(Type::I32, address, offset::kSiteCalls, alias::kCaches), 1));
    if (isKnown)
        return;
    const Ssa isOther = ir.holds(Condition::NotEqual, callee,
                                 ir.load(Type::I64, address, offset::kSiteTarget, alias::kCaches));
    ir.inColdBlockIf(isOther, [&] {
        ir.callDirect(Type::Void, direct::noteCallee, {ir.global(), address, callee},
                      alias::of(alias::kCaches));
    });
}

/// The callee's frame is written, but for its link.
Ssa callClosure(Graph& g, Ssa closure, Ssa proto, Ssa count, CallKind kind) {
    VmBuilder& ir = g.ir;
    const int inlined = g.frame.top->depth + (kind == CallKind::Protected ? 1 : 0);
    const int hostCalls = g.frame.inlinedMetamethods() + (kind == CallKind::Metamethod ? 1 : 0);
    if (inlined != 0)
        ir.changeCallsLeft(-inlined);
    ir.changeHostCalls(hostCalls);
    const Ssa first =
        ir.callManaged(ir.load(Type::I64, proto, offset::kEntry, alias::kSettled), closure, count,
                       vm::kFrameHeader * kSlotBytes,
                       kind == CallKind::Protected ? describeProtectedCall(g)
                                                   : g.runtime.describeCall(alias::kAll));
    ir.changeHostCalls(-hostCalls);
    if (inlined != 0)
        ir.changeCallsLeft(inlined);
    return first;
}

/// A builtin of numbers that gets a list of unknown length, as in `math.max(unpack(t))`. No exit
/// can lie within such a list, so its fast form is tried with the call as a fallback.
void tryFastForm(Graph& g, Attempt& attempt, vm::Builtin builtin, Ssa callee, Ssa count) {
    VmBuilder& ir = g.ir;
    const int32_t place = offset::kBuiltins + static_cast<int>(builtin) * kSlotBytes;
    attempt.prefer(ir.equal(callee, ir.fixed(Type::I64, ir.global(), place)));
    const Ssa value = g.runtime.callHelper(
        Helper::TryBuiltin,
        {ir.outgoingSlots(vm::kFrameHeader - 1, 1), count, ir.i32(static_cast<int>(builtin))},
        alias::kAll);
    attempt.prefer(ir.holds(Condition::NotEqual, value, ir.tagged(vm::Value::absent())));
    ir.store(ir.context(), offset::kCount, alias::kThread, ir.i32(1));
    attempt.addResult(Operand::boxed(value));
}

/// The builtin to try that for, if any.
vm::Builtin builtinOfOpenList(const FrameState& frame) {
    if (!frame.open.isDynamic() || frame.instructionAt(frame.pc() - 1).op != Opcode::Builtin)
        return vm::Builtin::None;
    const auto builtin = static_cast<vm::Builtin>(
        vm::BuiltinCall::decode(frame.instructionAt(frame.pc() - 1)).builtin);
    const vm::BuiltinInfo& info = vm::infoOf(builtin);
    const bool isOfNumbers = info.hasFastForm && info.result == vm::TypeHint::Number &&
                             info.changes == vm::Changes::Nothing;
    return isOfNumbers ? builtin : vm::Builtin::None;
}

} // namespace

Ssa passValues(Graph& g, int first, int count, int slot) {
    VmBuilder& ir = g.ir;
    FrameState& frame = g.frame;
    for (int index = 0; index < count; ++index)
        g.objects.materializeRegister(first + index);
    ir.outgoingSlots(slot, count + 1); // with room for the object of a `__call`
    for (int index = 0; index < count; ++index)
        ir.store(ir.outgoing(), (slot + index) * kSlotBytes, alias::kStack,
                 storable(g, Operand(frame.reg(first + index))));
    return frame.open.isDynamic() ? ir.plus(frame.open.count, count) : ir.i32(count);
}

void guardCallee(Graph& g, int function, vm::Proto* expected) {
    VmBuilder& ir = g.ir;
    FrameState& frame = g.frame;
    if (frame.knownProto(frame.reg(function)) == expected)
        return;
    const Ssa pointer = guardPointer(g, g.objects.materializeRegister(function), types::kFunction);
    // With its one closure known, a function's upvalues are too.
    if (expected->closuresMade == 1 && expected->firstClosure != nullptr &&
        !expected->captures.empty() && g.speculation.mayGuess()) {
        g.exits.guard(ir.equal(pointer, ir.reference(expected->firstClosure)), Reason::Callee);
        frame.reg(function) = Operand::constant(vm::Value::of(expected->firstClosure));
        return;
    }
    g.exits.guard(ir.equal(ir.fixed(Type::I64, pointer, offset::kProto), ir.reference(expected)),
                  Reason::Callee);
    frame.reg(function) = Operand::pointer(pointer, types::kFunction);
}

void call(Graph& g, Inliner& inliner) {
    FrameState& frame = g.frame;
    const vm::Instruction now = frame.current();
    const int arguments = frame.argumentCount(now.a + vm::kFrameHeader, now.b);
    const int wanted = frame.resultsWanted(frame.pc());
    const auto& from = frame.site<vm::CallSite>();
    const bool hasPrefix =
        frame.pc() > 0 && frame.instructionAt(frame.pc() - 1).op == Opcode::Builtin;
    if (leaveIfUnvisited(g, from.calls != 0 || g.speculation.feedback() != 0 || hasPrefix))
        return;
    if (frame.open.isDynamic())
        return callFunction(g, now.a, arguments, wanted, nullptr);
    if (g.speculation.feedback() != 0 && from.calls == 0 &&
        inlineCallHandler(g, inliner, arguments, wanted))
        return;

    const bool isSteady = g.speculation.isProfiled() && from.target != nullptr &&
                          !from.metSeveral() && g.speculation.feedback() == 0;
    vm::Builtin builtin = isSteady ? from.builtin : vm::Builtin::None;
    uint32_t declared = isSteady ? from.declared : 0;
    if (const Operand callee = frame.reg(now.a); callee.isConstant()) {
        vm::Closure* known = callee.constantClosure();
        builtin = known != nullptr ? known->builtin() : vm::Builtin::None;
        declared = known != nullptr ? known->declared() : 0;
    }
    std::vector<int> registers(arguments);
    std::iota(registers.begin(), registers.end(), now.a + vm::kFrameHeader);
    if (builtin != vm::Builtin::None && !hasPrefix &&
        callBuiltin(g, inliner, builtin, registers, frame.pc()))
        return;
    if (declared != 0 && callDeclared(g, declared, registers))
        return;

    vm::Proto* target = frame.knownProto(frame.reg(now.a));
    if (target == nullptr && isSteady && g.speculation.followsFeedback())
        target = from.target;
    if (target != nullptr && inliner.isWorthInlining(from, target)) {
        guardCallee(g, now.a, target);
        return inliner.inlineCall(target, now.a, arguments, wanted, CallKind::Plain);
    }
    if (target == nullptr && from.metSeveral() && inliner.inlineSeveral(arguments, wanted))
        return;
    callFunction(g, now.a, arguments, wanted, frame.knownProto(frame.reg(now.a)));
}

void callFunction(Graph& g, int function, int arguments, int wanted, vm::Proto* known) {
    takeResults(g, function, makeCall(g, function, arguments, known, CallKind::Plain), wanted);
}

Ssa makeCall(Graph& g, int function, int arguments, vm::Proto* known, CallKind kind) {
    VmBuilder& ir = g.ir;
    FrameState& frame = g.frame;
    g.objects.materializeCallees();
    Operand callee = g.objects.materializeRegister(function);
    if (g.speculation.expectsFastPath() && kind == CallKind::Plain &&
        frame.current().op == Opcode::Call && !callee.is(types::kFunction))
        callee = Operand::pointer(guardPointer(g, callee, types::kFunction), types::kFunction);
    const vm::Builtin builtin = builtinOfOpenList(frame);
    Ssa count = passValues(g, function + vm::kFrameHeader, arguments, vm::kFrameHeader);
    const Ssa bits = boxed(g, callee);
    std::fill(frame.state.slots.begin() + frame.top->base + function, frame.state.slots.end(),
              Operand{});
    frame.open = {};
    if (!g.speculation.isProfiled())
        return ir.callManaged(
            ir.load(Type::I64, ir.global(), offsetOf(Routine::Call), alias::kSettled), bits, count,
            vm::kFrameHeader * kSlotBytes, g.runtime.describeCall(alias::kAll));

    frame.state.unmetered += kQuickSpeedUp * vm::Meter::kCallWork;
    const auto callInEarnest = [&] {
        ir.store(ir.outgoing(), 0, alias::kStack, bits);
        const Ssa pointer = resolveCallee(g, callee, count);
        const Ssa proto =
            known != nullptr ? ir.address(known) : ir.fixed(Type::I64, pointer, offset::kProto);
        if (g.speculation.isQuick() && kind == CallKind::Plain &&
            frame.current().op == Opcode::Call)
            noteCall(g, proto, known != nullptr);
        return callClosure(g, pointer, proto, count, kind);
    };
    if (builtin == vm::Builtin::None)
        return callInEarnest();
    Attempt attempt(g, OnFailure::Divert);
    tryFastForm(g, attempt, builtin, bits, count);
    return attempt.finish([&] { return Operand::boxed(callInEarnest()); }).ssa;
}

Ssa callHandler(Graph& g, vm::Closure* handler, std::span<const Operand> arguments) {
    VmBuilder& ir = g.ir;
    guardRoomForHandler(g);
    g.objects.materializeCallees();
    std::vector values{ir.tagged(vm::Value::of(handler))};
    for (const Operand& argument : arguments)
        values.push_back(storable(g, argument));
    const int count = static_cast<int>(arguments.size());
    ir.outgoingSlots(vm::kFrameHeader, count);
    for (int index = 0; index <= count; ++index)
        ir.store(ir.outgoing(), (index == 0 ? 0 : vm::kFrameHeader + index - 1) * kSlotBytes,
                 alias::kStack, values[index]);
    return callClosure(g, ir.reference(handler), ir.address(handler->proto),
                       ir.i32(count + kAsHandler), CallKind::Metamethod);
}

void rethrowFrom(Graph& g, Ssa closure, CallKind kind) {
    VmBuilder& ir = g.ir;
    ir.outgoingSlots(vm::kFrameHeader, 0);
    ir.store(ir.outgoing(), 0, alias::kStack, ir.tag(closure, vm::Tag::Function));
    callClosure(g, closure, ir.address(&g.global.hostProto),
                ir.i32(kRethrows + (kind == CallKind::Metamethod ? kAsHandler : 0)), kind);
    ir.unreachable();
}

void takeResults(Graph& g, int function, Ssa first, int wanted) {
    VmBuilder& ir = g.ir;
    FrameState& frame = g.frame;
    const auto count = [&] {
        return ir.load(Type::I32, ir.context(), offset::kCount, alias::kThread);
    };
    std::vector values{Operand::boxed(first)};
    if (wanted != LUA_MULTRET) {
        for (int index = 1; index < wanted; ++index) {
            Join join(g);
            const BlockId missing = ir.split(ir.holdsFor(Condition::Greater, count(), index));
            const Ssa results = ir.load(Type::I64, ir.context(), offset::kResults, alias::kThread);
            join.add(
                Operand::boxed(ir.load(Type::Tagged, results, index * kSlotBytes, alias::kStack)));
            ir.setBlock(missing);
            join.add(Operand::nil());
            values.push_back(join.close());
        }
        return frame.giveResults(function, values, wanted);
    }

    const vm::Instruction next = frame.instructionAt(frame.pc() + 1);
    if (next.op == Opcode::Return && next.a == function && frame.top->returnsToCaller)
        return returnNatively(g, first);
    const Ssa isOne = ir.holdsFor(Condition::Equal, count(), 1);
    if (g.speculation.guessesFromFeedback()) {
        frame.giveResults(function, values, wanted);
        return g.exits.guardResults(isOne);
    }
    const Ssa total = count();
    const int slot = vm::kFrameHeader + frame.valuesBeforeOpenList(function);
    ir.outgoingSlots(slot, 2);
    const bool isOften = g.speculation.isProfiled();
    Attempt attempt(g, isOften ? OnFailure::Divert : OnFailure::FallBack);
    attempt.prefer(isOne);
    ir.store(ir.outgoing(), slot * kSlotBytes, alias::kStack, first);
    attempt.finish({}, [&] {
        const auto results = [&] {
            return ir.load(Type::I64, ir.context(), offset::kResults, alias::kThread);
        };
        placeOpenList(g, Helper::PlaceResults, total, slot, results);
        return Operand{};
    });
    frame.open = {function, function, total};
}

void placeOpenList(Graph& g, Helper helper, Ssa count, int slot,
                   const std::function<Ssa()>& source) {
    // That many can be read from any list: a stack has slack.
    constexpr int kFew = 4;
    static_assert(kFew <= vm::kStackSlack);
    VmBuilder& ir = g.ir;
    const auto viaHelper = [&] {
        g.runtime.callHelper(helper, {ir.outgoingSlots(slot, 1)});
        return Operand{};
    };
    if (!g.speculation.isProfiled()) {
        viaHelper();
        return;
    }
    ir.outgoingSlots(slot, kFew + 1);
    Attempt attempt(g, OnFailure::Divert);
    const BlockId some = ir.split(ir.isNull(count));
    attempt.addResult();
    ir.setBlock(some);
    attempt.prefer(ir.holdsFor(Condition::LessEqual, count, kFew));
    const Ssa from = source();
    std::array<Ssa, kFew> words{};
    for (int index = 0; index < kFew; ++index)
        words[index] = ir.load(Type::I64, from, index * kSlotBytes, alias::kStack);
    for (int index = 0; index < kFew; ++index)
        ir.store(ir.outgoing(), (slot + index) * kSlotBytes, alias::kStack, words[index]);
    attempt.finish({}, viaHelper);
}

Ssa frameShift(VmBuilder& ir) {
    return ir.widen(ir.load(Type::I32, ir.frame(),
                            vm::kLinkSlot * kSlotBytes + vm::Link::kDistanceShift / 8,
                            alias::kStack));
}

void returnValues(Graph& g, Inliner& inliner) {
    VmBuilder& ir = g.ir;
    FrameState& frame = g.frame;
    const vm::Instruction now = frame.current();
    const int count = frame.argumentCount(now.a, now.b);
    if (!frame.top->returnsToCaller)
        return inliner.returnFromInlined(now.a, count);
    g.applied.directReturns += frame.top->depth > 0 ? 1 : 0;
    if (count <= 1 && !frame.open.isDynamic()) {
        const Ssa first =
            boxed(g, count == 1 ? g.objects.materializeRegister(now.a) : Operand::nil());
        ir.store(ir.context(), offset::kCount, alias::kThread, ir.i32(count));
        return returnNatively(g, first);
    }
    const Ssa total = passValues(g, now.a, count, vm::kFrameHeader);
    ir.store(ir.context(), offset::kCount, alias::kThread, total);
    ir.store(ir.context(), offset::kResults, alias::kThread, ir.outgoingSlots(vm::kFrameHeader, 1));
    const Ssa first =
        ir.load(Type::Tagged, ir.outgoing(), vm::kFrameHeader * kSlotBytes, alias::kStack);
    returnNatively(g, count > 0 ? first
                                : ir.select(ir.isSet(total), first, ir.tagged(vm::Value::nil())));
}

} // namespace kalua::jit
