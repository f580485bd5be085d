#include "graph/RuntimeCalls.h"

#include "graph/FastPaths.h"

#include <utility>

namespace kalua::jit {

namespace {

constexpr size_t kMaxFreshObjects = 16;
/// Long enough to make up for a gate, and yet over in microseconds.
constexpr uint32_t kPollSpan = 8192;

} // namespace

void RuntimeCalls::noteFresh(Ssa object) {
    if (fresh_.size() == kMaxFreshObjects)
        fresh_.erase(fresh_.begin());
    fresh_.push_back(object);
}

void RuntimeCalls::noteCall(alias::Set writes) {
    noteAllocation();
    exits_.noteCall();
    if ((writes & alias::of(alias::kBarrier)) != 0)
        forgetFresh();
}

backend::CallInfo RuntimeCalls::describeCall(alias::Set writes) {
    noteCall(writes);
    return exits_.describeCall(writes);
}

// A script may ask who called it, and must get the real closure. So where one was never allocated,
// the helper leaves for the interpreter rather than run any.
Ssa RuntimeCalls::callHelper(Helper helper, std::initializer_list<Ssa> operands,
                             alias::Set alsoWrites) {
    const alias::Set writes = infoOf(helper).writes | alsoWrites;
    if (frame_.top->depth == 0 || infoOf(helper).kind == HelperKind::Plain)
        return emitCall(helper, operands, describeCall(writes));
    const vm::InlinedCalls inlined{static_cast<uint8_t>(frame_.top->depth),
                                   static_cast<uint8_t>(frame_.inlinedMetamethods()),
                                   frame_.hasVirtualCallee(), 0};
    const backend::CallInfo call = inlined.refusesScripts
                                       ? exits_.describeExitingCall(Reason::Escape, writes)
                                       : exits_.describeCall(writes);
    noteCall(writes);
    ir_.store(ir_.context(), offset::kInlined, alias::kHelperSlots,
              ir_.i32(std::bit_cast<int32_t>(inlined)));
    const Ssa value = emitCall(helper, operands, call);
    ir_.store(ir_.context(), offset::kInlined, alias::kHelperSlots, ir_.i32(0));
    return value;
}

Ssa RuntimeCalls::emitCall(Helper helper, std::initializer_list<Ssa> operands,
                           const backend::CallInfo& call) {
    const Type result = infoOf(helper).result;
    if (!ir_.isCold(ir_.block())) {
        std::vector arguments{ir_.context()};
        for (const Ssa operand : operands)
            arguments.push_back(
                ir_.typeOf(operand) == Type::F64 ? ir_.bitcast(Type::Tagged, operand) : operand);
        const Type word = result == Type::F64 ? Type::I64 : result;
        return ir_.bitcast(result, ir_.callRuntime(word, addressOf(helper), arguments, call));
    }
    ir_.postOperands(operands);
    ir_.coldCall(offsetOf(helper), call);
    return ir_.load(result, ir_.context(), offset::kHelperSlots, alias::kHelperSlots);
}

Ssa RuntimeCalls::callRoutine(Routine routine, std::initializer_list<Ssa> arguments, Type type) {
    return ir_.callRoutine(type, offsetOf(routine), arguments, describeCall(alias::kAll));
}

Ssa RuntimeCalls::meter() {
    if (options_.step != Step::Quick)
        return {};
    const backend::Memory budget{ir_.address(&frame_.proto()->meter()), offset::kMeterBudget,
                                 alias::kThread};
    const Ssa before = ir_.load(Type::I64, budget);
    const Work work =
        (std::exchange(frame_.state.unmetered, 0) + kQuickSpeedUp - 1) / kQuickSpeedUp;
    if (work == 0)
        return before;
    const Ssa after = ir_.plus(before, -work);
    ir_.store(budget, after);
    return after;
}

// The helper leaves through the snapshot if the callback yields or changes anything, so a poll that
// comes back has disturbed only what a collection can, and buffers, whose bytes a host may hold.
void RuntimeCalls::poll(bool mayHaveAllocated) {
    forgetFresh();
    ir_.function().pollSpan = kPollSpan;
    const BlockId called = ir_.newColdBlock();
    const Ssa budget = meter();
    if (budget.valid()) {
        const BlockId next = ir_.nextBlock();
        ir_.branch(ir_.holdsFor(Condition::Less, budget, 0), called, next);
        ir_.setBlock(next);
    }
    const BlockId polled = ir_.nextBlock();
    const BlockId due = ir_.newColdBlock();
    ir_.branch(ir_.isSet(isPollDue(ir_, mayHaveAllocated)), due, polled);
    ir_.setBlock(due);
    ir_.branch(spendsLastCredit(ir_), called, polled);
    ir_.setBlock(called);
    const Helper helper = mayHaveAllocated ? Helper::Poll : Helper::Interrupt;
    // A spent budget may lead to compiling, which sets the meter and looks through caches.
    const alias::Set compiling = budget.valid() ? alias::of(alias::kThread) | alias::kLookup : 0;
    ir_.coldCall(offsetOf(helper),
                 exits_.describeExitingCall(Reason::Interrupt, infoOf(helper).writes | compiling |
                                                                   alias::of(alias::kBuffers)));
    ir_.jump(polled);
    ir_.setBlock(polled);
}

} // namespace kalua::jit
