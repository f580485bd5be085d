#include "engine/Tiering.h"

#include "engine/FunctionIds.h"
#include "execution/Errors.h"
#include "system/Cancellation.h"

#include <algorithm>
#include <utility>

namespace kalua::jit {

using vm::Tier;

namespace {

/// A budget that stays spent, whatever jumps give back.
constexpr Work kSpent = -vm::Meter::kEndless;
constexpr int64_t kStressedTicks = 3;
/// For a frame that eager code has left.
constexpr int64_t kEagerTicks = 200;
constexpr uint32_t kInlineAfterCalls = 8;
constexpr uint32_t kExitsToFail = 8;
constexpr uint32_t kStressedExitsToFail = 2;
/// By counts, larger code is given more exits, and its frames more back edges to come round to a
/// loop that already has an entry, since it costs more to make again.
constexpr uint32_t kBytesPerExtraExit = 512;
constexpr uint32_t kBytesPerExtraBackEdge = 2;
constexpr int64_t kWorkWhilePaused = 10000;
constexpr int32_t kGuardsBetweenStressedExits = 37;

bool hasLoopCode(const vm::Proto* proto) {
    return currentCodeIn(proto, {0, INT32_MAX}) != nullptr;
}

int64_t ticksToCompile(const JitOptions& options) {
    if (options.stressTierUp)
        return kStressedTicks;
    return options.optimizeAfter != 0 ? options.optimizeAfter : kEagerTicks;
}

} // namespace

bool Tiering::goesByCounts() const {
    return options_.mode != JitMode::Auto || options_.stressTierUp || options_.optimizeAfter != 0;
}

template <typename Decide>
void Tiering::attempt(vm::Proto* proto, Decide decide) noexcept {
    const backend::system::DeferredCancellation uninterrupted;
    try {
        if (dataOf(proto)->hasFailed)
            setBudget(proto, vm::Meter::kEndless);
        else if (isPaused_)
            setBudget(proto, kWorkWhilePaused);
        else
            decide();
    } catch (const std::bad_alloc&) {
        restartCount(proto);
    } catch (const vm::LuaError&) {
        restartCount(proto);
    }
    pauses_.end();
}

void Tiering::restartCount(vm::Proto* proto) const {
    // A function that has been wrong before waits longer, to see more.
    const unsigned doublings =
        options_.stressTierUp ? 0 : std::min(dataOf(proto)->account.discards / 2, 6U);
    dataOf(proto)->ticksLeft = ticksToCompile(options_) << doublings;
    setBudget(proto, goesByCounts() ? kSpent : 0);
}

void Tiering::admit(vm::Proto* outermost) {
    if (options_.mode == JitMode::Off)
        return;
    forEachFunction(outermost, [&](vm::Proto* proto, const std::string& id) {
        if (proto->jitData != nullptr)
            return;
        proto->jitData = new FunctionData{.id = id, .meter = proto->meter()};
        if (options_.mode == JitMode::Eager)
            global_.jit->setTier(proto, Tier::Pending);
        else if (goesByCounts())
            restartCount(proto);
        else
            renting_.admit(proto);
    });
}

void Tiering::setPaused(bool isPaused) {
    if (std::exchange(isPaused_, isPaused) == isPaused)
        return;
    vm::noteChange(global_);
    if (isPaused)
        return cache_.discardIf([](const NativeCode& /*code*/) { return true; });
    for (vm::Proto* proto = global_.loaded; proto != nullptr; proto = proto->nextLoaded)
        if (options_.mode == JitMode::Eager && proto->jitData != nullptr &&
            !proto->needsInterpreter)
            global_.jit->setTier(proto, Tier::Pending);
}

NativeCode* Tiering::compileAtOnce(lua_State* L, vm::Proto* proto, int loopEntry) {
    const Pauses::Busy busy(pauses_);
    Cause cause = options_.mode == JitMode::Eager ? Cause::FirstCall : Cause::Calls;
    if (loopEntry >= 0 || dataOf(proto)->hasLostCode)
        cause = loopEntry >= 0 ? Cause::Loop : Cause::Discarded;
    const Request request{proto,
                          {.mode = Mode::Profile,
                           .loopEntry = loopEntry,
                           .registers = L->base,
                           .closure = vm::closureAt(L->base),
                           .inlineAfterCalls = options_.stressTierUp ? 0 : kInlineAfterCalls},
                          cause};
    return installer_.finish(*installer_.start(L, request));
}

void Tiering::compile(lua_State* L, vm::Proto* proto) noexcept {
    global_.jit->setTier(proto, Tier::Interpreted);
    attempt(proto, [&] { compileAtOnce(L, proto, -1); });
}

const NativeCode* Tiering::tickByCounts(lua_State* L, int instruction) {
    vm::Proto* proto = vm::closureAt(L->base)->proto;
    FunctionData& data = *dataOf(proto);
    setBudget(proto, kSpent);
    if (--data.ticksLeft >= 0)
        return nullptr;
    const LoopNest* nest = nestAround(proto, instruction);
    const NativeCode* code = nest != nullptr ? currentCode(proto, instruction) : nullptr;
    data.ticksLeft = ticksToCompile(options_);
    if (code == nullptr && proto->tier == Tier::Interpreted) {
        global_.jit->setTier(proto, Tier::Pending);
        return nullptr;
    }
    if (nest == nullptr || L->callsLeft < fewestCallsLeft(proto))
        return nullptr;
    if (code == nullptr && data.backEdgesToNextEntry > 0 &&
        currentCodeIn(proto, *nest) != nullptr) {
        --data.backEdgesToNextEntry;
        data.ticksLeft = 0;
        return nullptr;
    }
    if (code == nullptr)
        code = compileAtOnce(L, proto, instruction);
    if (code != nullptr && !options_.stressTierUp)
        data.backEdgesToNextEntry = code->installed.size() / kBytesPerExtraBackEdge;
    return code;
}

const NativeCode* Tiering::tick(lua_State* L) noexcept {
    vm::Proto* proto = vm::closureAt(L->base)->proto;
    const int instruction = static_cast<int>(L->pc - proto->code.data()) - 1;
    const NativeCode* code = nullptr;
    attempt(proto, [&] {
        if (proto->needsInterpreter)
            setBudget(proto, vm::Meter::kEndless);
        else
            code = goesByCounts() ? tickByCounts(L, instruction) : renting_.tick(L, instruction);
    });
    return code;
}

bool Tiering::tickIn(lua_State* L, const NativeCode& code, int instruction) noexcept {
    bool leaves = false;
    attempt(code.proto, [&] { leaves = renting_.tickIn(L, code, instruction); });
    return leaves;
}

void Tiering::noteDiscard(const NativeCode& code) {
    vm::Proto* proto = code.proto;
    FunctionData& data = *dataOf(proto);
    if (!code.installed) {
        data.isBeingCompiled = false;
        return;
    }
    ++accountOf(proto, code.loopEntry).discards;
    if (code.loopEntry >= 0 || currentCode(proto, -1) != nullptr)
        return;
    data.hasLostCode = true;
    const bool isPending = options_.mode == JitMode::Eager && !proto->needsInterpreter;
    global_.jit->setTier(proto, isPending ? Tier::Pending : Tier::Interpreted);
    restartCount(proto);
}

void Tiering::noteFailedCheck(NativeCode& code, const SafepointInfo& exit) {
    size_t limit = kExitsToFail;
    if (options_.stressTierUp || options_.stressSteps)
        limit = kStressedExitsToFail;
    else if (goesByCounts())
        limit = std::min<size_t>(limit + code.installed.size() / kBytesPerExtraExit, UINT16_MAX);
    if (exit.exits < limit || !code.isCurrent())
        return;
    // Code that has now run has not failed, and only needs compiling.
    const std::pair<const vm::Proto*, int32_t> place{code.position(exit.position).proto,
                                                     exit.blamed};
    if (isShortcut(exit.reason)) {
        dataOf(place.first)->failedShortcuts |= 1U << static_cast<int>(exit.reason);
    } else if (exit.reason != Reason::Unvisited && exit.exits == limit &&
               std::ranges::count(code.failed, place) == 0) {
        code.failed.push_back(place);
        noteFailure(place.first, place.second);
    }
    code.isStale = true;
    // These two leave while an error is under way, which is no time to compile.
    const bool isInError = exit.reason == Reason::Caught || exit.reason == Reason::Escape;
    if (goesByCounts() || isInError || dataOf(code.proto)->hasFailed)
        cache_.discard(code);
}

void Tiering::noteExit(lua_State* L, NativeCode& code, SafepointInfo& exit) noexcept {
    exit.exits += static_cast<uint16_t>(exit.exits != UINT16_MAX);
    // The frames that are now interpreted should find their way back if they go on looping.
    for (int32_t place = exit.position; place >= 0; place = code.position(place).caller) {
        const vm::Proto* proto = code.position(place).proto;
        if (proto->tier == Tier::Host)
            continue;
        const bool canReturn = hasLoopCode(proto) && !code.isDiscarded;
        if (goesByCounts() && (proto->tier != Tier::Interpreted || canReturn)) {
            dataOf(proto)->ticksLeft = canReturn ? kStressedTicks : ticksToCompile(options_);
            setBudget(proto, kSpent);
        } else if (canReturn && exit.reason != Reason::LoopEnded) {
            setBudget(proto, 0);
        }
    }
    bool isCharged = false;
    try {
        switch (exit.reason) {
        case Reason::Interrupt:
        case Reason::LoopEnded: break;
        case Reason::Stress:
            code.stressCountdown = kGuardsBetweenStressedExits +
                                   static_cast<int32_t>(exit.exits % kGuardsBetweenStressedExits);
            break;
        case Reason::Invalidated: cache_.revalidate(code); break;
        case Reason::Closure:
            dataOf(code.proto)->hasOtherClosures = true;
            cache_.discard(code);
            break;
        default:
            noteFailedCheck(code, exit);
            isCharged = exit.reason != Reason::Caught && exit.reason != Reason::Escape;
        }
    } catch (const std::bad_alloc&) {
        cache_.discard(code);
    }
    if (isCharged && !goesByCounts())
        attempt(code.proto, [&] { renting_.noteExit(L, code); });
}

} // namespace kalua::jit
