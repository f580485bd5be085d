// Inlining: walking a callee's bytecode in a frame laid out as the interpreter would lay it out.
#include "runtime/Constructors.h"
#include "translate/Translator.h"

namespace kalua::jit {

namespace {

/// In bytecode instructions. A callee this small is about the size of the call.
constexpr size_t kTinyCallee = 16;
constexpr size_t kInliningBudget = 500;
constexpr int kMaxRecursion = 2;

Operand raw(uint64_t bits) {
    return {Form::Constant, types::kCursor, {}, {static_cast<int64_t>(bits), 0}};
}

} // namespace

vm::Proto* Translator::knownProto(const Operand& callee) const {
    if (callee.isVirtual())
        return state.objects.at(callee.object()).proto;
    return callee.constantClosure() != nullptr ? callee.constantClosure()->proto : nullptr;
}

bool Translator::canInline(const vm::Proto* callee) const {
    const size_t size = callee->code.size();
    if (!options.inlines || dataOf(callee) == nullptr || callee->needsInterpreter ||
        size > kLargestCallee || top->depth + 2 >= kMaxInlineDepth ||
        lessons.callsNotToInline.contains(placeKey(top->pc)))
        return false;
    int recursion = 0;
    for (const Activation* call = top; call != nullptr; call = call->caller)
        recursion += static_cast<int>(call->proto == callee);
    const size_t budget = size <= kTinyCallee ? 2 * kInliningBudget : kInliningBudget;
    return recursion < kMaxRecursion && result.inlinedInstructions + size <= budget;
}

bool Translator::isWorthInlining(const vm::CallSite& site, const vm::Proto* callee) const {
    return canInline(callee) &&
           (callee->code.size() <= kTinyCallee || site.calls >= options.inlineAfterCalls);
}

void Translator::guardCallee(int function, vm::Proto* expected) {
    if (knownProto(reg(function)) == expected)
        return;
    const Ssa pointer = guardPointer(real(function), types::kFunction);
    // With its one closure known, a function's upvalues are too.
    if (expected->closuresMade == 1 && expected->firstClosure != nullptr &&
        !expected->captures.empty() && mayGuess()) {
        guard(equal(pointer, reference(expected->firstClosure)), Reason::Callee);
        reg(function) = Operand::constant(vm::Value::of(expected->firstClosure));
        return;
    }
    guard(equal(fixed(Type::I64, pointer, offset::kProto), reference(expected)), Reason::Callee);
    reg(function) = Operand::pointer(pointer, types::kFunction);
}

void Translator::inlineCall(vm::Proto* callee, int function, int arguments, int wanted,
                            CallKind kind) {
    const bool isMetamethod = kind == CallKind::Metamethod;
    const Operand self = reg(function);
    const int origin = function + vm::kFrameHeader;
    const int parameters = callee->parameterCount;
    const vm::Instruction* next = &top->proto->code[top->pc] + 1;
    for (int index = arguments; index < parameters; ++index)
        reg(origin + index) = Operand::nil();
    reg(origin + vm::kLinkSlot) = raw(reinterpret_cast<uintptr_t>(next));
    reg(origin + vm::kReturnSlot) = {};
    startInstruction();
    int32_t callerPosition = position();
    if (kind == CallKind::Protected) {
        callerPosition = enterPcall();
        reg(origin + vm::kLinkSlot) =
            raw(vm::Link::to(vm::Link::Caller::Protected, vm::kFrameHeader, LUA_MULTRET).bits);
    } else if (isMetamethod) {
        reg(origin + vm::kLinkSlot) = raw(vm::Link::to(vm::Link::Caller::Operator, origin).bits);
        const vm::SlowPathRecord record{next, nullptr, nullptr, top->proto->frameSize};
        int slot = function - vm::Link::kSlowPathSlots;
        for (const uint64_t bits :
             std::bit_cast<std::array<uint64_t, vm::Link::kSlowPathSlots>>(record))
            reg(slot++) = raw(bits);
    }
    int base = origin;
    if (callee->isVararg) {
        base += std::max(arguments, parameters) + vm::kFrameHeader;
        for (int index = 0; index < parameters; ++index)
            reg(base + index) = Operand(std::exchange(reg(origin + index), Operand::nil()));
        reg(base + vm::kReturnSlot) = {};
        reg(base + vm::kLinkSlot) = raw(vm::Link::to(vm::Link::Caller::Vararg, base - origin).bits);
        reg(base + vm::kClosureSlot) = self;
    }

    int firstResult = kind == CallKind::Protected ? current().a + 1 : function;
    if (isMetamethod) // the slot past the frame is the result of an instruction that writes none
        firstResult =
            vm::infoOf(current().op).a == vm::Operand::Write ? current().a : top->proto->frameSize;
    vm::Closure* witness = self.isConstant() ? self.constantClosure() : vm::standInFor(L, callee);
    code.refer(witness);
    code.refer(callee);
    Activation activation{.proto = callee,
                          .caller = top,
                          .base = top->base + base,
                          .depth = code.position(callerPosition).depth + 1,
                          .path = placeKey(top->pc),
                          .callerPosition = callerPosition,
                          .witness = witness,
                          .kind = kind,
                          .varargs = std::max(arguments - parameters, 0),
                          .resultSlot = top->base + firstResult,
                          .wanted = wanted};
    if (uint32_t& reserved = ir.function().reservedBytes; !self.isConstant())
        reserved =
            std::max<uint32_t>(reserved, (code.closureSlots + activation.depth) * kSlotBytes);
    ++result.inlinedFunctions;
    result.inlinedInstructions += callee->code.size();
    open = {};
    top = &activation;
    walk(activation, 0);
    top = activation.caller;

    startInstruction();
    if (activation.returns.empty())
        return;
    merge(std::move(activation.returns));
    const int count = activation.returnedCount.value_or(0);
    if (kind != CallKind::Protected)
        return noteResults(activation.resultSlot - top->base, count);
    setResult(Operand::constant(vm::Value::boolean(true)));
    noteResults(current().a, count + 1);
}

int Translator::inlinedMetamethods() const {
    int count = 0;
    for (const Activation* call = top; call != nullptr; call = call->caller)
        count += call->kind == CallKind::Metamethod ? 1 : 0;
    return count;
}

bool Translator::hasVirtualCallee() const {
    for (const Activation* call = top; call->depth > 0; call = call->caller)
        if (state.slots[call->base + vm::kClosureSlot].isVirtual())
            return true;
    return false;
}

// For what runs a script, which may ask who called it.
void Translator::materializeCallees() {
    for (const Activation* call = top; call->depth > 0; call = call->caller)
        materialize(Operand(state.slots[call->base + vm::kClosureSlot]));
}

// Gives the current instruction's `pcall` its header and its position.
int32_t Translator::enterPcall() {
    const int base = current().a + vm::kFrameHeader;
    setResult(Operand::constant(global.builtins[static_cast<size_t>(vm::Builtin::Pcall)]));
    reg(base + vm::kLinkSlot) = raw(reinterpret_cast<uintptr_t>(&top->proto->code[top->pc] + 1));
    reg(base + vm::kReturnSlot) = {};
    const auto catches = static_cast<int32_t>(addSite(Reason::Caught, -1));
    return code.add(
        Position{&global.hostProto, catches, position(), top->base - vm::kFrameHeader + base,
                 reg(current().a).constantClosure(), static_cast<uint8_t>(top->depth + 1), false});
}

// The site of the real call that an inlined `pcall` makes.
backend::CallSite Translator::protectedCallSite() {
    Activation pcall{.proto = &global.hostProto,
                     .caller = top,
                     .base = top->base + current().a + vm::kFrameHeader,
                     .depth = top->depth + 1,
                     .kind = CallKind::Protected,
                     .resultSlot = top->base + current().a + 1};
    const int32_t frame = enterPcall();
    top = &pcall;
    backend::CallSite made = callSite(alias::kAll);
    made.id = code.add(Site{.position = code.position(frame).caller,
                            .snapshot = code.site(made.id).snapshot,
                            .culprit = frame,
                            .held = code.site(made.id).held,
                            .isProtected = true});
    top = pcall.caller;
    startInstruction();
    return made;
}

// An error leaves for the interpreter, so a `pcall` that keeps failing is compiled again as a call.
bool Translator::inlineProtectedCall(std::span<const int> registers, int wanted) {
    const int function = registers[0];
    vm::Proto* callee = knownProto(reg(function));
    const bool inlinesCallee = callee != nullptr && isWorthInlining(site<vm::CallSite>(), callee);
    if (!isProfiled() || !mayGuess() || !options.inlines || top->depth + 2 >= kMaxInlineDepth ||
        (!inlinesCallee && wanted == LUA_MULTRET))
        return false;
    // A debugger that stops at errors needs the frames that raised them.
    guard(isNull(load(Type::I64, ir.global(), offset::kErrorCallback, alias::kSettled)),
          Reason::Constant);
    if (!inlinesCallee)
        guardPointer(real(function), types::kFunction);
    const int arguments = static_cast<int>(registers.size()) - 1;
    for (int index = arguments; index-- > 0;)
        assign(function + vm::kFrameHeader + index, reg(function + 1 + index));
    wanted = wanted == LUA_MULTRET ? wanted : std::max(wanted - 1, 0);
    if (inlinesCallee) {
        inlineCall(callee, function, arguments, wanted, CallKind::Protected);
        return true;
    }
    takeResults(current().a + 1, makeCall(function, arguments, callee, CallKind::Protected),
                wanted);
    setResult(Operand::constant(vm::Value::boolean(true)));
    noteResults(current().a, wanted + 1);
    return true;
}

void Translator::returnFromInlined(int first, int count) {
    const int given = top->wanted == LUA_MULTRET ? count : top->wanted;
    // `#` gives only a number. The interpreter raises the error for anything else.
    if (top->kind == CallKind::Metamethod && !open.isDynamic() &&
        top->caller->proto->opcodes[top->caller->pc] == Opcode::Length) {
        Attempt attempt(*this, true);
        requireNumber(attempt, count > 0 ? Operand(reg(first)) : Operand::nil());
    }
    if (open.isDynamic() || top->returnedCount.value_or(given) != given) {
        lessons.callsNotToInline.insert(top->path);
        lessons.hasNews = true;
        ir.unreachable();
    } else {
        std::vector<Operand> values(given, Operand::nil());
        for (int index = 0; index < std::min(given, count); ++index)
            values[index] = reg(first + index);
        const int callerEnd = top->caller->base + top->caller->proto->frameSize;
        state.slots.resize(top->kind == CallKind::Metamethod ? callerEnd : top->resultSlot);
        state.slots.resize(std::max(callerEnd, top->resultSlot + given));
        std::ranges::copy(values, state.slots.begin() + top->resultSlot);
        top->returnedCount = given;
        top->returns.push_back({ir.block(), std::move(state)});
    }
    state = {};
    isReachable = false;
}

} // namespace kalua::jit
