// Inlining: walking a callee's bytecode in a frame laid out as the interpreter would lay it out.
#include "lower/ProtectedCalls.h"
#include "translate/Dispatch.h"
#include "translate/Merges.h"
#include "translate/Policy.h"
#include "translate/Walker.h"

#include <utility>

namespace kalua::jit {

namespace {

/// The share of a callee that is called from the current instruction; see InlineFrame.
double shareOfCallee(const FrameState& frame, const vm::Proto* callee) {
    if (frame.current().op != Opcode::Call)
        return 1;
    return shareOf(frame.top->share * callsOf(frame.proto(), frame.site<vm::CallSite>(), callee),
                   callee);
}

/// Writes what the interpreter would for a call of register `function`. Gives the caller's
/// position.
int32_t writeHeader(Graph& g, int function, CallKind kind) {
    FrameState& frame = g.frame;
    const int origin = function + vm::kFrameHeader;
    const vm::Instruction* next = &frame.proto()->code[frame.pc()] + 1;
    frame.reg(origin + vm::kLinkSlot) = Operand::word(vm::Link::before(next).bits);
    frame.reg(origin + vm::kReturnSlot) = {};
    g.exits.startInstruction();
    int32_t callerPosition = g.exits.position();
    if (kind == CallKind::Protected) {
        callerPosition = enterPcall(g);
        frame.reg(origin + vm::kLinkSlot) = Operand::word(
            vm::Link::to(vm::Link::Caller::Protected, vm::kFrameHeader, LUA_MULTRET).bits);
    } else if (kind == CallKind::Metamethod) {
        frame.reg(origin + vm::kLinkSlot) =
            Operand::word(vm::Link::to(vm::Link::Caller::Operator, origin).bits);
        const vm::SlowPathRecord record{next, nullptr, nullptr, frame.proto()->frameSize};
        int slot = function - vm::Link::kSlowPathSlots;
        for (const uint64_t bits :
             std::bit_cast<std::array<uint64_t, vm::Link::kSlowPathSlots>>(record))
            frame.reg(slot++) = Operand::word(bits);
    }
    return callerPosition;
}

/// As vm::prepareFrame does for a function with `...`. Gives the new base.
int moveAboveVarargs(FrameState& frame, int origin, int arguments, int parameters) {
    const int base = origin + std::max(arguments, parameters) + vm::kFrameHeader;
    const Operand closure = frame.reg(origin + vm::kClosureSlot);
    for (int index = 0; index < parameters; ++index)
        frame.reg(base + index) = Operand(std::exchange(frame.reg(origin + index), Operand::nil()));
    frame.reg(base + vm::kReturnSlot) = {};
    frame.reg(base + vm::kLinkSlot) =
        Operand::word(vm::Link::to(vm::Link::Caller::Vararg, base - origin).bits);
    frame.reg(base + vm::kClosureSlot) = closure;
    return base;
}

} // namespace

bool Walker::hasRoom() const {
    return g_.options.inlines && g_.speculation.isProfiled() &&
           g_.frame.top->depth + 2 < kMaxInlineDepth;
}

bool Walker::canInline(const vm::Proto* callee) const {
    FrameState& frame = g_.frame;
    if (!hasRoom() || !isInlinable(callee, counts_.inlinedInstructions, g_.options) ||
        corrections_.callsNotToInline.contains(frame.positionKey(frame.pc())))
        return false;
    int recursion = 0;
    for (const InlineFrame* call = frame.top; call != nullptr; call = call->caller)
        recursion += static_cast<int>(call->proto == callee);
    return recursion < mostRecursionOf(callee);
}

bool Walker::isWorthInlining(const vm::CallSite& site, const vm::Proto* callee) const {
    return canInline(callee) &&
           isCalledEnough(g_.frame.top->share * site.calls, callee, g_.options);
}

bool Walker::inlineSeveral(int arguments, int wanted) {
    return dispatchCall(g_, *this, budget_, arguments, wanted);
}

void Walker::inlineCall(vm::Proto* callee, int function, int arguments, int wanted, CallKind kind) {
    FrameState& frame = g_.frame;
    const bool isMetamethod = kind == CallKind::Metamethod;
    const Operand self = frame.reg(function);
    const int origin = function + vm::kFrameHeader;
    const int parameters = callee->parameterCount;
    for (int index = arguments; index < parameters; ++index)
        frame.reg(origin + index) = Operand::nil();
    const int32_t callerPosition = writeHeader(g_, function, kind);
    const int base =
        callee->isVararg ? moveAboveVarargs(frame, origin, arguments, parameters) : origin;

    int firstResult = kind == CallKind::Protected ? frame.current().a + 1 : function;
    if (isMetamethod) // the slot past the frame is the result of an instruction that writes none
        firstResult = vm::infoOf(frame.current().op).a == vm::OperandRole::Write
                          ? frame.current().a
                          : frame.proto()->frameSize;
    vm::Closure* shownClosure =
        self.isConstant() ? self.constantClosure() : vm::standInFor(g_.L, callee);
    g_.code.refer(shownClosure);
    g_.code.refer(callee);
    InlineFrame inlined{.proto = callee,
                        .caller = frame.top,
                        .base = frame.top->base + base,
                        .depth = g_.code.position(callerPosition).depth + 1,
                        .path = frame.positionKey(frame.pc()),
                        .callerPosition = callerPosition,
                        .shownClosure = shownClosure,
                        .kind = kind,
                        .share = shareOfCallee(frame, callee),
                        .returnsToCaller =
                            kind == CallKind::Plain && returnsResultsOfCall(g_, wanted),
                        .varargs = std::max(arguments - parameters, 0),
                        .resultSlot = frame.top->base + firstResult,
                        .wanted = wanted};
    if (wanted == LUA_MULTRET && g_.options.inlinesOpenCalls && mostlyReturnsOne(callee))
        inlined.returnedCount = 1;
    if (uint32_t& reserved = g_.ir.function().reservedBytes; !self.isConstant())
        reserved =
            std::max<uint32_t>(reserved, (g_.code.closureSlots + inlined.depth) * kSlotBytes);
    ++counts_.inlinedFunctions;
    counts_.inlinedInstructions += callee->code.size();
    frame.open = {};
    frame.top = &inlined;
    walk(0);
    frame.top = inlined.caller;

    g_.exits.startInstruction();
    if (inlined.returns.empty())
        return;
    merge(g_, budget_, std::move(inlined.returns));
    const int count = inlined.returnedCount.value_or(0);
    if (kind != CallKind::Protected)
        return frame.noteResults(inlined.resultSlot - frame.top->base, count);
    frame.setResult(Operand::constant(vm::Value::boolean(true)));
    frame.noteResults(frame.current().a, count + 1);
}

void Walker::returnFromInlined(int first, int count) {
    FrameState& frame = g_.frame;
    const int given = frame.top->wanted == LUA_MULTRET ? count : frame.top->wanted;
    // `#` gives only a number. The interpreter raises the error for anything else.
    if (frame.top->kind == CallKind::Metamethod && !frame.open.isDynamic() &&
        frame.top->caller->proto->opcodes[frame.top->caller->pc] == Opcode::Length)
        guardNumber(g_, count > 0 ? Operand(frame.reg(first)) : Operand::nil());
    const bool isOtherCount = frame.top->returnedCount.value_or(given) != given;
    if (isOtherCount && g_.options.inlinesOpenCalls && g_.speculation.mayLeaveOut()) {
        ++g_.applied.expectedResults;
        return g_.exits.leave(Reason::Results);
    }
    if (frame.open.isDynamic() || isOtherCount) {
        expect(frame.top->wanted == LUA_MULTRET, "a call with a fixed count got an open list");
        corrections_.callsNotToInline.insert(frame.top->path);
        g_.ir.unreachable();
    } else {
        std::vector<Operand> values(given, Operand::nil());
        for (int index = 0; index < std::min(given, count); ++index)
            values[index] = frame.reg(first + index);
        const int callerEnd = frame.top->caller->base + frame.top->caller->proto->frameSize;
        frame.state.slots.resize(frame.top->kind == CallKind::Metamethod ? callerEnd
                                                                         : frame.top->resultSlot);
        frame.state.slots.resize(std::max(callerEnd, frame.top->resultSlot + given));
        std::ranges::copy(values, frame.state.slots.begin() + frame.top->resultSlot);
        frame.top->returnedCount = given;
        frame.top->returns.push_back({g_.ir.block(), std::move(frame.state)});
    }
    frame.endPath();
}

} // namespace kalua::jit
