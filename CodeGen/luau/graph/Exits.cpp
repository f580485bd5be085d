#include "graph/Exits.h"

#include <set>

namespace kalua::jit {

namespace {

bool isVisibleEffect(const backend::Instruction& instruction) {
    using namespace alias;
    constexpr Set heap = of(kShape) | of(kArrayEnd) | of(kItems) | of(kMetatable) | of(kCells) |
                         of(kBuffers) | kAllFields;
    if (instruction.op == Op::Store)
        return (instruction.written() & heap) != 0;
    return instruction.isSafepoint() && instruction.writes == kAll;
}

} // namespace

void Exits::startInstruction() {
    here_ = {.firstValue = ir_.function().instructions.size()};
}

void Exits::rewind(size_t stateValues) {
    stateValues_ = stateValues;
    validIn_ = {};
    writer_.rewind();
    startInstruction();
}

int32_t Exits::position() {
    if (here_.position < 0)
        here_.position = code_.add(frame_.position());
    return here_.position;
}

std::vector<Ssa> Exits::inlinedClosures() {
    std::vector<Ssa> closures;
    closures.reserve(frame_.top->depth + frame_.state.slots.size());
    closures.resize(frame_.top->depth, frame_.top->depth > 0 ? ir_.i64(0) : Ssa());
    for (const InlineFrame* call = frame_.top; call->depth > 0; call = call->caller) {
        const size_t slot = call->base + vm::kClosureSlot;
        if (slot < frame_.state.slots.size() && frame_.state.slots[slot].form == Form::Pointer)
            closures[call->depth - 1] = frame_.state.slots[slot].ssa;
    }
    return closures;
}

void Exits::takeSnapshot(bool takesResults) {
    if (here_.snapshot >= 0)
        return;
    std::vector<Ssa> values = inlinedClosures();
    here_.snapshot = writer_.addSnapshot(
        frame_.state.slots.size(), values,
        frame_.open.end >= 0 ? frame_.top->base - vm::kFrameHeader + frame_.open.end : -1,
        takesResults);
    here_.state = ir_.state(values);
    stateValues_ += values.size();
}

uint32_t Exits::addSafepoint(Reason reason, int32_t snapshot, int32_t held) {
    return code_.add(SafepointInfo{.position = position(),
                                   .snapshot = snapshot,
                                   .blamed = here_.blamed >= 0 ? here_.blamed : frame_.pc(),
                                   .held = held,
                                   .reason = reason});
}

backend::CallInfo Exits::describeCall(alias::Set writes) {
    std::vector<Ssa> values = inlinedClosures();
    const InlineFrame* guarded = frame_.top;
    while (guarded != nullptr && guarded->kind != CallKind::Protected)
        guarded = guarded->caller;
    const int32_t snapshot =
        guarded != nullptr ? writer_.addSnapshot(guarded->resultSlot - 1 + vm::kFrameHeader, values)
                           : -1;
    const bool mayCollect = (writes & alias::of(alias::kBarrier)) != 0;
    if (mayCollect)
        writer_.listHeldValues(values);
    stateValues_ += values.size();
    return {addSafepoint(Reason::None, snapshot, mayCollect ? writer_.listHeldConstants() : -1),
            values.empty() ? backend::StateId() : ir_.state(values), writes};
}

backend::CallInfo Exits::describeExitingCall(Reason reason, alias::Set writes) {
    expectNoEffectYet();
    takeSnapshot();
    return {addSafepoint(reason, here_.snapshot, writer_.listHeldConstants()), here_.state, writes};
}

void Exits::expectNoEffectYet() const {
    expect(!frame_.open.isDynamic(), "an exit lies within a list of unknown length");
    if (!options_.verifies)
        return;
    const backend::Function& function = ir_.function();
    std::vector pending{ir_.block()};
    for (std::set<uint32_t> seen; !pending.empty();) {
        const backend::Block& block = function[pending.back()];
        pending.pop_back();
        bool reachesFurther = true;
        for (size_t place = block.instructions.size(); reachesFurther && place-- > 0;) {
            const Ssa value = block.instructions[place];
            reachesFurther = value.index >= here_.firstValue;
            expect(!reachesFurther || !isVisibleEffect(function[value]),
                   "an exit comes after an effect of its instruction");
        }
        for (const BlockId earlier : block.predecessors)
            if (reachesFurther && seen.insert(earlier.index).second)
                pending.push_back(earlier);
    }
}

void Exits::guard(Ssa condition, Reason reason) {
    if (ir_.knownTruth(condition) == true)
        return;
    expectNoEffectYet();
    const bool isFirst = here_.snapshot < 0;
    takeSnapshot();
    if (options_.stressExits && isFirst) {
        const Ssa counter = ir_.address(&code_.stressCountdown);
        const Ssa left = ir_.plus(ir_.load(Type::I32, counter, 0, alias::kThread), -1);
        ir_.store(counter, 0, alias::kThread, left);
        ir_.guard(ir_.holdsFor(Condition::Greater, left, 0),
                  addSafepoint(Reason::Stress, here_.snapshot), here_.state);
    }
    ir_.guard(condition, addSafepoint(reason, here_.snapshot), here_.state);
}

void Exits::guardResults(Ssa condition) {
    const int call = frame_.pc();
    startInstruction();
    blame(call);
    frame_.top->pc = call + 1;
    frame_.dropUnheld(frame_.state, call + 1);
    takeSnapshot(true);
    guard(condition, Reason::Results);
    frame_.top->pc = call;
}

void Exits::leave(Reason reason) {
    guard(ir_.truth(false), reason);
    ir_.unreachable();
    frame_.endPath();
}

void Exits::assume(Assumption assumption) {
    assumption.wantedBy = frame_.proto();
    assumption.instruction = frame_.pc();
    const bool holds = assumption.watchAndCheck(global_);
    expect(holds, "something was assumed that does not hold");
    for (vm::Object* object : std::initializer_list<vm::Object*>{
             assumption.table, assumption.closure, assumption.layout})
        if (object != nullptr)
            code_.refer(object);
    if (assumption.value.isObject())
        code_.refer(assumption.value.asObject());
    // One that cannot fail again blames no instruction, so a recent twin will do.
    constexpr size_t kRecent = 32;
    const auto isTwin = [&](const Assumption& other) {
        return other.kind == assumption.kind && other.layout == assumption.layout &&
               other.metamethods == assumption.metamethods && other.type == assumption.type &&
               other.table == assumption.table && other.function == assumption.function;
    };
    const std::span<const Assumption> all = code_.assumptions;
    if (assumption.canFailAgain() ||
        std::ranges::none_of(all.last(std::min(all.size(), kRecent)), isTwin))
        code_.assumptions.push_back(assumption);
    checkValidity();
}

void Exits::checkValidity() {
    if (validIn_ == ir_.block())
        return;
    validIn_ = ir_.block();
    guard(
        ir_.isSet(ir_.load(Type::I32, ir_.address(&code_.isValid), 0, alias::kSettled, Access::U8)),
        Reason::Invalidated);
}

bool Exits::assumeUnused(uint16_t metamethods) {
    if ((global_.shapes.metamethodsInUse() & metamethods) != 0)
        return false;
    assume({.kind = Assumption::Kind::Unused, .metamethods = metamethods});
    return true;
}

} // namespace kalua::jit
