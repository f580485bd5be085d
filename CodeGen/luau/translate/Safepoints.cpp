// Where native code may stop: guards, calls out, and polls.
#include "engine/Helpers.h"
#include "translate/Translator.h"

namespace kalua::jit {

namespace {

/// Where `outline` is among the code's latest, to which it is added if it is not.
uint32_t indexOf(const Outline& outline, NativeCode& code) {
    constexpr size_t kLatest = 32;
    std::vector<Outline>& outlines = code.outlines;
    for (size_t back = 1; back <= std::min(kLatest, outlines.size()); ++back)
        if (outlines[outlines.size() - back] == outline)
            return static_cast<uint32_t>(outlines.size() - back);
    outlines.push_back(outline);
    // It may be that no real table has this layout.
    if (outline.layout != nullptr)
        code.refer(outline.layout);
    return static_cast<uint32_t>(outlines.size() - 1);
}

/// The types whose values a weak table may lose.
constexpr Types kHasIdentity =
    types::kTable | types::kFunction | types::kCell | types::kBuffer | types::kOther;

/// Calls `visit` for all that the interpreter would hold, in the frames or in virtual objects.
template <typename Visit>
void forEachHeld(const State& state, Visit visit) {
    std::ranges::for_each(std::span(state.slots).subspan(vm::kFrameHeader), visit);
    for (const auto& [number, object] : state.objects)
        std::ranges::for_each(object.parts, visit);
}

bool isVisibleEffect(const backend::Instruction& instruction) {
    using namespace alias;
    constexpr Set heap = of(kShape) | of(kArrayEnd) | of(kItems) | of(kMetatable) | of(kCells) |
                         of(kBuffers) | kAllFields;
    if (instruction.op == Op::Store)
        return (instruction.written() & heap) != 0;
    return instruction.isSafepoint() && instruction.writes == kAll;
}

} // namespace

int32_t Translator::position() {
    if (here.position < 0)
        here.position = code.add(Position{
            top->proto, top->pc, top->callerPosition, top->base - vm::kFrameHeader, top->witness,
            static_cast<uint8_t>(top->depth), top->kind == CallKind::Metamethod});
    return here.position;
}

std::vector<Ssa> Translator::inlinedClosures() {
    std::vector<Ssa> closures;
    closures.reserve(top->depth + state.slots.size());
    closures.resize(top->depth, top->depth > 0 ? ir.i64(0) : Ssa());
    for (const Activation* call = top; call->depth > 0; call = call->caller) {
        const size_t slot = call->base + vm::kClosureSlot;
        if (slot < state.slots.size() && state.slots[slot].form == Form::Pointer)
            closures[call->depth - 1] = state.slots[slot].ssa;
    }
    return closures;
}

Recipe Translator::describe(const Operand& operand, std::vector<Ssa>& values,
                            std::vector<uint32_t>& objects) {
    const auto fromState = [&](Recipe::From from) {
        values.push_back(operand.ssa);
        return Recipe{from, types::tagOf(operand.types)};
    };
    switch (operand.form) {
    case Form::Constant: {
        const vm::Value value = operand.value();
        const auto [known, isNew] = wordIndices.try_emplace(value.bits, code.words.size());
        if (isNew)
            code.words.push_back(value);
        if (isNew && value.isObject())
            code.refer(value.asObject());
        return {Recipe::From::Word, {}, 0, known->second};
    }
    case Form::Virtual: {
        const auto index =
            static_cast<uint32_t>(std::ranges::find(objects, operand.object()) - objects.begin());
        if (index == objects.size())
            objects.push_back(operand.object());
        return {Recipe::From::Object, {}, 0, index};
    }
    case Form::Whole: return fromState(Recipe::From::Whole);
    case Form::Pointer: return fromState(Recipe::From::Pointer);
    case Form::Lanes: return fromState(Recipe::From::Lanes);
    case Form::Integer: return fromState(Recipe::From::Integer);
    default: return fromState(Recipe::From::Bits);
    }
}

int32_t Translator::addSnapshot(size_t slotEnd, std::vector<Ssa>& values, int32_t openEnd,
                                bool takesResults) {
    draft.recipes.clear();
    draft.objects.clear();
    draft.firstValue = static_cast<uint32_t>(values.size());
    draft.openEnd = openEnd;
    draft.takesResults = takesResults;
    std::vector<uint32_t> objects;
    // The function's own header is in place already.
    for (size_t slot = vm::kFrameHeader; slot < slotEnd; ++slot) {
        if (state.slots[slot].form == Form::None)
            continue;
        draft.recipes.push_back(describe(state.slots[slot], values, objects));
        draft.recipes.back().slot = static_cast<int32_t>(slot) - vm::kFrameHeader;
    }
    draft.slotCount = static_cast<uint32_t>(draft.recipes.size());
    while (draft.objects.size() < objects.size()) {
        const VirtualObject& object = state.objects.at(objects[draft.objects.size()]);
        draft.objects.push_back(
            {indexOf({object.kind, object.site, object.layout, object.proto}, code),
             static_cast<uint32_t>(draft.recipes.size()),
             static_cast<uint32_t>(object.parts.size())});
        for (const Operand& part : object.parts)
            draft.recipes.push_back(describe(part, values, objects));
    }

    std::vector<uint8_t>& bytes = code.snapshots;
    const size_t start = bytes.size();
    draft.appendTo(bytes);
    const std::span<const uint8_t> both = std::span(bytes).subspan(lastSnapshot);
    if (std::ranges::equal(both.first(start - lastSnapshot), both.subspan(start - lastSnapshot)))
        bytes.resize(start);
    else
        lastSnapshot = start;
    return static_cast<int32_t>(lastSnapshot);
}

void Translator::takeSnapshot(bool takesResults) {
    if (here.snapshot >= 0)
        return;
    std::vector<Ssa> values = inlinedClosures();
    here.snapshot =
        addSnapshot(state.slots.size(), values,
                    open.end >= 0 ? top->base - vm::kFrameHeader + open.end : -1, takesResults);
    here.state = ir.state(values);
    stateValues += values.size();
}

uint32_t Translator::addSite(Reason reason, int32_t snapshot, int32_t held) {
    return code.add(Site{.position = position(),
                         .snapshot = snapshot,
                         .culprit = here.culprit >= 0 ? here.culprit : top->pc,
                         .held = held,
                         .reason = reason});
}

// Code names these weakly, so the frame must keep them.
int32_t Translator::listHeldConstants() {
    std::vector<vm::Object*>& lists = code.heldConstants;
    const size_t start = lists.size();
    const auto hold = [&](vm::Object* object) {
        if (std::find(lists.begin() + static_cast<ptrdiff_t>(start), lists.end(), object) ==
            lists.end())
            lists.push_back(object);
    };
    forEachHeld(state, [&](const Operand& operand) {
        const vm::Closure* function = operand.constantClosure();
        if (operand.isConstant() && operand.mayBe(kHasIdentity) && operand.value().isObject() &&
            (function == nullptr || function->builtin() == vm::Builtin::None))
            hold(operand.value().asObject());
    });
    for (const auto& [number, object] : state.objects)
        if (object.origin.proto != code.proto)
            hold(const_cast<vm::Proto*>(object.origin.proto));
    if (lists.size() == start)
        return -1;
    lists.push_back(nullptr);
    const std::span<vm::Object* const> both = std::span(lists).subspan(lastHeld);
    if (std::ranges::equal(both.first(start - lastHeld), both.subspan(start - lastHeld))) {
        lists.resize(start);
    } else {
        lastHeld = start;
        for (size_t index = start; lists[index] != nullptr; ++index)
            code.refer(lists[index]);
    }
    return static_cast<int32_t>(lastHeld);
}

void Translator::noteCall(alias::Set writes) {
    ++allocations;
    trustedIn = {};
    if ((writes & alias::of(alias::kBarrier)) != 0)
        young.clear();
}

// A local keeps its object alive for as long as it is in scope, used or not, as in the interpreter.
backend::CallSite Translator::callSite(alias::Set writes) {
    std::vector<Ssa> values = inlinedClosures();
    const Activation* guarded = top;
    while (guarded != nullptr && guarded->kind != CallKind::Protected)
        guarded = guarded->caller;
    const int32_t snapshot =
        guarded != nullptr ? addSnapshot(guarded->resultSlot - 1 + vm::kFrameHeader, values) : -1;
    const bool mayCollect = (writes & alias::of(alias::kBarrier)) != 0;
    if (mayCollect)
        forEachHeld(state, [&](const Operand& operand) {
            if (operand.ssa.valid() && operand.mayBe(kHasIdentity))
                values.push_back(operand.ssa);
        });
    noteCall(writes);
    stateValues += values.size();
    return {addSite(Reason::None, snapshot, mayCollect ? listHeldConstants() : -1),
            values.empty() ? backend::StateId() : ir.state(values), writes};
}

// For a call that may collect, and may leave for the interpreter to run the instruction again.
backend::CallSite Translator::exitingCallSite(Reason reason, alias::Set writes) {
    expectNoEffectYet();
    takeSnapshot();
    return {addSite(reason, here.snapshot, listHeldConstants()), here.state, writes};
}

void Translator::expectNoEffectYet() const {
    expect(!open.isDynamic(), "an exit lies within a list of unknown length");
    if (!options.verifies)
        return;
    const backend::Function& function = ir.function();
    std::vector pending{ir.block()};
    for (std::set<uint32_t> seen; !pending.empty();) {
        const backend::Block& block = function[pending.back()];
        pending.pop_back();
        bool reachesFurther = true;
        for (size_t place = block.instructions.size(); reachesFurther && place-- > 0;) {
            const Ssa value = block.instructions[place];
            reachesFurther = value.index >= here.firstValue;
            expect(!reachesFurther || !isVisibleEffect(function[value]),
                   "an exit comes after an effect of its instruction");
        }
        for (const BlockId earlier : block.predecessors)
            if (reachesFurther && seen.insert(earlier.index).second)
                pending.push_back(earlier);
    }
}

void Translator::guard(Ssa condition, Reason reason) {
    if (knownTruth(condition) == true)
        return;
    expectNoEffectYet();
    const bool isFirst = here.snapshot < 0;
    takeSnapshot();
    if (options.stressExits && isFirst) {
        const Ssa counter = ir.address(&code.stressCountdown);
        const Ssa left = plus(load(Type::I32, counter, 0, alias::kThread), -1);
        store(counter, 0, alias::kThread, left);
        ir.guard(holdsFor(Condition::Greater, left, 0), addSite(Reason::Stress, here.snapshot),
                 here.state);
    }
    ir.guard(condition, addSite(reason, here.snapshot), here.state);
}

void Translator::leave(Reason reason) {
    guard(truth(false), reason);
    ir.unreachable();
    state = {};
    isReachable = false;
}

// A script may ask who called it, and must get the real closure. So where one was never allocated,
// the helper leaves for the interpreter rather than run any.
Ssa Translator::help(Helper helper, std::initializer_list<Ssa> operands, alias::Set writes,
                     Type result) {
    if (top->depth == 0 || !mayRunScripts(helper))
        return callHelper(helper, operands, callSite(writes), result);
    const vm::InlinedCalls inlined{static_cast<uint8_t>(top->depth),
                                   static_cast<uint8_t>(inlinedMetamethods()), hasVirtualCallee(),
                                   0};
    const backend::CallSite site =
        inlined.refusesScripts ? exitingCallSite(Reason::Escape, writes) : callSite(writes);
    noteCall(writes);
    store(ir.context(), offset::kInlined, alias::kMailbox, ir.i32(std::bit_cast<int32_t>(inlined)));
    const Ssa value = callHelper(helper, operands, site, result);
    store(ir.context(), offset::kInlined, alias::kMailbox, ir.i32(0));
    return value;
}

Ssa Translator::callHelper(Helper helper, std::initializer_list<Ssa> operands,
                           const backend::CallSite& site, Type result) {
    if (!ir.function()[ir.block()].cold) {
        std::vector arguments{ir.context()};
        for (const Ssa operand : operands)
            arguments.push_back(ir.typeOf(operand) == Type::F64 ? ir.bitcast(Type::Tagged, operand)
                                                                : operand);
        const Type word = result == Type::F64 ? Type::I64 : result;
        return ir.bitcast(result,
                          ir.callRuntime(word, ir.address(hotEntryOf(helper)), arguments, site));
    }
    postOperands(operands);
    ir.coldCall(offsetOf(helper), site);
    return load(result, ir.context(), offset::kMailbox, alias::kMailbox);
}

Ssa Translator::callRoutine(Routine routine, std::initializer_list<Ssa> arguments, Type type) {
    return ir.callRoutine(type, offsetOf(routine), arguments, callSite(alias::kAll));
}

// The helper leaves through the snapshot if the callback yields or changes anything, so a poll that
// comes back has disturbed only what a collection can, and buffers, whose bytes a host may hold.
void Translator::poll(bool mayHaveAllocated) {
    const Ssa due = isPollDue(mayHaveAllocated);
    young.clear();
    const BlockId polled = newBlock();
    for (const bool isFirstTest : {true, false}) {
        const BlockId further = ir.newColdBlock();
        ir.branch(isFirstTest ? isSet(due) : spendsLastCredit(), further, polled);
        ir.setBlock(further);
    }
    const alias::Set writes =
        mayHaveAllocated ? alias::kCollection : alias::kAllocation | alias::of(alias::kBarrier);
    ir.coldCall(offsetOf(mayHaveAllocated ? Helper::Poll : Helper::Interrupt),
                exitingCallSite(Reason::Interrupt, writes | alias::of(alias::kBuffers)));
    ir.jump(polled);
    ir.setBlock(polled);
}

void Translator::assume(Assumption assumption) {
    assumption.owner = top->proto;
    assumption.instruction = top->pc;
    expect(assumption.holds(global), "something was assumed that does not hold");
    for (vm::Object* object :
         std::initializer_list<vm::Object*>{assumption.table, assumption.closure})
        if (object != nullptr)
            code.refer(object);
    if (assumption.kind != Assumption::Kind::Unused && assumption.value.isObject())
        code.refer(assumption.value.asObject());
    code.assumptions.push_back(assumption);
    if (trustedIn == ir.block())
        return;
    trustedIn = ir.block();
    guard(isSet(load(Type::I32, ir.address(&code.isTrusted), 0, alias::kSettled, Access::U8)),
          Reason::Invalidated);
}

bool Translator::assumeUnused(uint16_t metamethods) {
    if ((global.metamethodsInUse & metamethods) != 0)
        return false;
    assume({.kind = Assumption::Kind::Unused, .value = {metamethods}});
    return true;
}

Ssa Translator::outgoing(int slot, int count) {
    uint32_t& bytes = ir.function().outgoingBytes;
    bytes = std::max<uint32_t>(bytes, (slot + count) * kSlotBytes);
    return plus(ir.outgoing(), int64_t{slot} * kSlotBytes);
}

} // namespace kalua::jit
