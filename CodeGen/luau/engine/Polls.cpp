#include "engine/Polls.h"

#include "execution/Calls.h"
#include "execution/Driver.h"
#include "execution/Errors.h"

#include <utility>

namespace kalua::jit {

using vm::Transfer;

namespace {

constexpr uint32_t kQuietPollsPerSkip = 64;
constexpr uint32_t kMostSkippedPolls = 127;

} // namespace

uint32_t Polls::start() {
    global_.heap.pollCredit = 0;
    return std::exchange(quietPolls_, 0);
}

// A callback that keeps doing nothing is called less and less often, down to a fixed share of
// polls.
void Polls::noteQuiet(uint32_t earlier) {
    if (global_.callbacks.interrupt != nullptr)
        quietPolls_ = std::min(earlier + 1, kMostSkippedPolls * kQuietPollsPerSkip);
    global_.heap.pollCredit = static_cast<int32_t>(quietPolls_ / kQuietPollsPerSkip);
}

bool Polls::tickIfSpent(lua_State* L) {
    if (vm::closureAt(L->base)->proto->meter().budget >= 0)
        return false;
    const NativeCode& code = cache_.at(L->returnAddress);
    if (code.step != Step::Quick)
        return false;
    const SafepointInfo info = code.infoOf(code.safepointAt(L->returnAddress).id);
    return tiering_.tickIn(L, code, code.position(info.position).instruction);
}

void Polls::poll(lua_State* L, bool collects) {
    const auto changes = [&] {
        return global_.changes +
               (collects ? 0
                         : global_.collector.minorCollections + global_.collector.majorCollections);
    };
    const size_t before = changes();
    const uint32_t quiet = start();
    auto* interrupt = global_.callbacks.interrupt;
    const CodeCache::Stop& stop = cache_.stopAt(L->returnAddress);
    const NativeCode& code = *stop.code;
    const int metamethods =
        interrupt != nullptr && stop.position.inlineDepth != 0
            ? code.metamethodsAt(code.position(code.infoOf(stop.safepoint.id).position))
            : 0;
    L->hostCalls += metamethods;
    if (collects)
        vm::collectInFrame(L);
    if (interrupt != nullptr)
        vm::callBack(L, [&] { vm::callInterrupt(L, interrupt); });
    L->hostCalls -= metamethods;
    const bool movesOn = L->status == LUA_OK && (tickIfSpent(L) || code.isDiscarded);
    if (L->status == LUA_OK && changes() == before && !movesOn)
        return noteQuiet(quiet);

    L->base -= std::exchange(L->hiddenSlots, 0);
    if (movesOn)
        deoptimizer_.moveOn(L);
    else
        deoptimizer_.deoptimize(L);
    if (L->status != LUA_OK) {
        ++L->pc;
        vm::openScratch(L);
        L->hiddenSlots = L->scratchSlot;
        L->base = L->top;
    }
    boundary_.leave(L, L->status == LUA_OK ? Transfer::Interpret : Transfer::Suspend);
}

// Nothing has been assumed yet, and the frame is just as the interpreter would have it.
void Polls::pollOnEntry(lua_State* L) {
    const vm::Proto* proto = vm::closureAt(L->base)->proto;
    const uint32_t writes = global_.changes;
    const uint32_t quiet = start();
    boundary_.linkToCaller(originOf(L->base, proto));
    L->pc = proto->code.data() + 1;
    vm::poll(L);
    if (L->status != LUA_OK)
        return boundary_.leave(L, Transfer::Suspend);
    if (global_.changes != writes) {
        L->pc = proto->code.data();
        return boundary_.leave(L, Transfer::Interpret);
    }
    L->pc = nullptr;
    noteQuiet(quiet);
}

} // namespace kalua::jit
