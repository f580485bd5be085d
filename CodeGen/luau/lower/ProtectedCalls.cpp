#include "lower/ProtectedCalls.h"

#include "lower/Calls.h"

namespace kalua::jit {

int32_t enterPcall(Graph& g) {
    FrameState& frame = g.frame;
    const int base = frame.current().a + vm::kFrameHeader;
    frame.setResult(Operand::constant(g.global.builtin(vm::Builtin::Pcall)));
    frame.reg(base + vm::kLinkSlot) =
        Operand::word(vm::Link::before(&frame.proto()->code[frame.pc()] + 1).bits);
    frame.reg(base + vm::kReturnSlot) = {};
    const uint32_t catches = g.exits.addSafepoint(Reason::Caught, -1);
    return g.code.add(Position{&g.global.hostProto, 0, g.exits.position(),
                               frame.top->base - vm::kFrameHeader + base, catches,
                               frame.reg(frame.current().a).constantClosure(),
                               static_cast<uint8_t>(frame.top->depth + 1), false});
}

backend::CallInfo describeProtectedCall(Graph& g) {
    FrameState& frame = g.frame;
    InlineFrame pcall{.proto = &g.global.hostProto,
                      .caller = frame.top,
                      .base = frame.top->base + frame.current().a + vm::kFrameHeader,
                      .depth = frame.top->depth + 1,
                      .kind = CallKind::Protected,
                      .returnsToCaller = false,
                      .resultSlot = frame.top->base + frame.current().a + 1};
    const int32_t pcallPosition = enterPcall(g);
    frame.top = &pcall;
    backend::CallInfo made = g.runtime.describeCall(alias::kAll);
    const SafepointInfo inner = g.code.infoOf(made.id);
    made.id = g.code.add(
        SafepointInfo{.position = pcallPosition, .snapshot = inner.snapshot, .held = inner.held});
    frame.top = pcall.caller;
    g.exits.startInstruction();
    return made;
}

// An error leaves for the interpreter, so a `pcall` that keeps failing is compiled again as a call.
bool inlineProtectedCall(Graph& g, Inliner& inliner, std::span<const int> registers, int wanted) {
    VmBuilder& ir = g.ir;
    FrameState& frame = g.frame;
    const int function = registers[0];
    vm::Proto* callee = frame.knownProto(frame.reg(function));
    const bool inlinesCallee =
        callee != nullptr && inliner.isWorthInlining(frame.site<vm::CallSite>(), callee);
    if (!g.speculation.guessesFromFeedback() || !inliner.hasRoom() ||
        (!inlinesCallee && wanted == LUA_MULTRET))
        return false;
    // A debugger that stops at errors needs the frames that raised them.
    g.exits.guard(
        ir.isNull(ir.load(Type::I64, ir.global(), offset::kErrorCallback, alias::kSettled)),
        Reason::Constant);
    if (!inlinesCallee)
        guardPointer(g, g.objects.materializeRegister(function), types::kFunction);
    const int arguments = static_cast<int>(registers.size()) - 1;
    for (int index = arguments; index-- > 0;)
        frame.assign(function + vm::kFrameHeader + index, frame.reg(function + 1 + index));
    wanted = wanted == LUA_MULTRET ? wanted : std::max(wanted - 1, 0);
    if (inlinesCallee) {
        inliner.inlineCall(callee, function, arguments, wanted, CallKind::Protected);
        return true;
    }
    takeResults(g, frame.current().a + 1,
                makeCall(g, function, arguments, callee, CallKind::Protected), wanted);
    frame.setResult(Operand::constant(vm::Value::boolean(true)));
    frame.noteResults(frame.current().a, wanted + 1);
    return true;
}

} // namespace kalua::jit
