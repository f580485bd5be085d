#include "engine/Renting.h"

#include <algorithm>
#include <utility>

namespace kalua::jit {

namespace {

/// The most between ticks. A tick takes about as long as 20 instructions.
constexpr Work kLongestBudget = 4'096;
/// What it takes to leave native code, and to come back.
constexpr Work kExitWork = 200;
constexpr int64_t kPriorityScale = 1'000;
/// Larger code costs more to make again, so frames are given more back edges to come round to a
/// loop that already has an entry.
constexpr size_t kBytesPerBackEdge = 2;
/// After so many, the program's loops evidently end before their code is ready.
constexpr unsigned kMostUnusedLoops = 16;

bool isFinal(const NativeCode* code) {
    return code != nullptr && code->step == Step::Full && !code->isStale;
}

Cause causeOf(const Request& request, const NativeCode* before) {
    if (before != nullptr)
        return before->isStale ? Cause::Exits : Cause::StayedHot;
    if (request.translation.loopEntry >= 0)
        return Cause::Loop;
    return dataOf(request.proto)->hasLostCode ? Cause::Discarded : Cause::Calls;
}

} // namespace

void Renting::admit(vm::Proto* proto) {
    setBudget(proto, nextBudget());
}

Work Renting::nextBudget() {
    constexpr uint32_t multiplier = 1'664'525;
    random_ = random_ * multiplier + 1;
    return (random_ >> 16) % (costs_.scaled(kLongestBudget) + 1);
}

void Renting::collect(vm::Proto* proto, LoopNest* nest, bool isInterpreted) {
    FunctionData& data = *dataOf(proto);
    vm::Meter& meter = proto->meter();
    const Work spent = std::max<Work>(data.meter.budget - meter.budget, 0);
    data.account.rent += spent;
    data.interpreted += isInterpreted ? spent : 0;
    data.inCall = meter.calls == data.meter.calls ? data.inCall + spent : 0;
    if (nest != nullptr) {
        Account& loop = nest->account;
        loop.rent = std::exchange(loop.calls, meter.calls) == meter.calls ? loop.rent + spent : 0;
    }

    meter.budget = nextBudget();
    data.meter = meter;
    queue_.advance(spent);
}

std::optional<Renting::Purchase> Renting::choose(const vm::Proto* proto, int loopEntry,
                                                 const NativeCode* code) const {
    FunctionData& data = *dataOf(proto);
    Account& account = accountOf(proto, loopEntry);
    const bool isWhole = loopEntry < 0;
    // Code for the whole function is of no use to a call that is under way.
    if (isFinal(code) || data.isBeingCompiled || (isWhole && 2 * data.inCall > account.rent))
        return std::nullopt;
    const Work paid = account.rent;
    if (paid < costs_.leastPrice())
        return std::nullopt;
    Prices& prices = account.prices;
    if (paid >= prices.validUntil)
        prices =
            costs_.pricesOf(proto, loopEntry, paid, !isWhole && unusedLoops_ >= kMostUnusedLoops);
    if (paid >= prices.second)
        return Purchase{Step::Full, prices.second};
    const bool hasProvedHot =
        (code != nullptr && code->step == Step::Full) || (isWhole && data.loopRent > 0);
    if (hasProvedHot || (code != nullptr && !code->isStale) ||
        std::min(paid, data.interpreted) < prices.first)
        return std::nullopt;
    return Purchase{prices.firstStep, prices.first};
}

void Renting::buy(lua_State* L, vm::Proto* proto, int loopEntry, vm::Closure* closure) {
    FunctionData& data = *dataOf(proto);
    const NativeCode* before = currentCode(proto, loopEntry);
    const std::optional<Purchase> purchase = choose(proto, loopEntry, before);
    Account& account = accountOf(proto, loopEntry);
    const Work paid = account.rent;
    if (!purchase || !queue_.isTurnOf(proto, 1 + kPriorityScale * paid / (purchase->price + 1)))
        return;
    Request request{proto, costs_.request(purchase->step, loopEntry), {}, paid};
    request.translation.registers = L->base;
    request.translation.closure = closure;
    request.cause = causeOf(request, before);
    if (loopEntry >= 0) {
        ++unusedLoops_;
        data.backEdgesToNextEntry = SIZE_MAX;
        data.callsAtLoop = data.meter.calls;
        data.loopRent = purchase->step == Step::Full ? paid : data.loopRent;
    }
    // Work counts for the function as well as for its loop, but pays only once.
    for (Work* rent : {&data.account.rent, &data.interpreted, &data.inCall})
        *rent = std::max<Work>(*rent - paid, 0);
    account.rent = 0;
    account.prices = {};
    queue_.start(L, request);
}

const NativeCode* Renting::findLoopCode(lua_State* L, const LoopNest& nest, int header) {
    vm::Closure* closure = vm::closureAt(L->base);
    vm::Proto* proto = closure->proto;
    FunctionData& data = *dataOf(proto);
    const NativeCode* code = currentCode(proto, header);
    if (const NativeCode* near = code == nullptr ? currentCodeIn(proto, nest) : nullptr;
        near != nullptr && data.backEdgesToNextEntry > 0) {
        data.backEdgesToNextEntry =
            std::min(data.backEdgesToNextEntry - 1, near->installed.size() / kBytesPerBackEdge);
        data.isSeekingEntry = true;
        setBudget(proto, 0);
        return nullptr;
    }
    buy(L, proto, header, closure);
    if (code == nullptr)
        return nullptr;
    unusedLoops_ = 0;
    data.backEdgesToNextEntry = SIZE_MAX;
    // Full code counts nothing, so each further call is taken to do half of what paid for it.
    if (code->step == Step::Full &&
        std::exchange(data.callsAtLoop, data.meter.calls) != data.meter.calls) {
        data.account.rent += data.loopRent / 2;
        queue_.advance(data.loopRent / 2);
        buy(L, proto, -1, closure);
    }
    return code->isCurrent() ? code : nullptr;
}

const NativeCode* Renting::tick(lua_State* L, int instruction) {
    vm::Closure* closure = vm::closureAt(L->base);
    FunctionData& data = *dataOf(closure->proto);
    if (data.isSeekingEntry && data.backEdgesToNextEntry > 0 &&
        closure->proto->meter().budget > -kLongestBudget &&
        currentCode(closure->proto, instruction) == nullptr) {
        --data.backEdgesToNextEntry;
        return nullptr;
    }
    data.isSeekingEntry = false;
    LoopNest* nest = nestAround(closure->proto, instruction);
    collect(closure->proto, nest, true);
    buy(L, closure->proto, -1, closure);
    return nest != nullptr && L->callsLeft >= fewestCallsLeft(closure->proto)
               ? findLoopCode(L, *nest, instruction)
               : nullptr;
}

// Only the interpreter can start a loop's compilation, or enter its code, since both need the
// frame.
bool Renting::tickIn(lua_State* L, const NativeCode& code, int instruction) {
    vm::Proto* proto = code.proto;
    LoopNest* nest = nestAround(proto, instruction);
    collect(proto, nest, false);
    buy(L, proto, -1, proto->firstClosure);
    if (nest == nullptr || nest->account.rent == 0 || L->callsLeft < fewestCallsLeft(proto))
        return false;
    const NativeCode* loop = currentCodeIn(proto, *nest);
    const bool hasBetter = loop != nullptr && (loop->step == Step::Full || !code.isCurrent());
    const std::optional<Purchase> purchase = choose(proto, instruction, &code);
    if (!hasBetter && !(purchase && purchase->step == Step::Full && queue_.hasRoom()))
        return false;
    setBudget(proto, 0);
    return true;
}

void Renting::noteExit(lua_State* L, const NativeCode& code) {
    vm::Proto* proto = code.proto;
    FunctionData& data = *dataOf(proto);
    const Work work = costs_.scaled(kExitWork) + 1;
    data.account.rent += work;
    data.interpreted += work;
    queue_.advance(work);
    if (code.loopEntry >= 0) {
        accountOf(proto, code.loopEntry).rent += work;
        data.inCall += work;
    } else if (code.isStale && code.isCurrent()) {
        // What is left of the call may have no loop, and so never come to a tick.
        if (proto->meter().budget < 0)
            collect(proto, nullptr, true);
        data.inCall = 0;
        buy(L, proto, -1, proto->firstClosure);
    }
}

} // namespace kalua::jit
