// Steering the collector, and measuring the heap.
#include "api/Stack.h"
#include "execution/Operations.h"

#include <algorithm>
#include <chrono>
#include <utility>

using namespace kalua::vm;
using namespace kalua::vm::api;

namespace {

constexpr size_t kKilobyte = 1024;
constexpr double kShortestRateSample = 1e-3;

int changeSetting(Collector& collector, int& setting, int value) {
    const int previous = std::exchange(setting, value);
    collector.schedule();
    return previous;
}

} // namespace

int lua_gc(lua_State* L, int operation, int data) {
    KALUA_ENTER(lua_gc, L, operation, data);
    Collector& collector = L->global->collector;
    switch (operation) {
    case LUA_GCSTOP:
    case LUA_GCRESTART:
        collector.isStopped = operation == LUA_GCSTOP;
        collector.schedule();
        return 0;
    case LUA_GCCOLLECT:
        collector.isStopped = false;
        collector.collectAll();
        return 0;
    case LUA_GCCOUNT: return static_cast<int>(collector.sweptBytes() / kKilobyte);
    case LUA_GCCOUNTB: return static_cast<int>(collector.sweptBytes() % kKilobyte);
    case LUA_GCISRUNNING: return !collector.isStopped;
    case LUA_GCSTEP:
        return collector.stepForHost(static_cast<size_t>(std::max(data, 1)) * kKilobyte);
    case LUA_GCSETGOAL: return changeSetting(collector, collector.goalPercent, data);
    case LUA_GCSETSTEPMUL: return changeSetting(collector, collector.stepPercent, data);
    case LUA_GCSETSTEPSIZE: return changeSetting(collector, collector.stepKilobytes, data);
    case LUA_GCISPAUSED: return collector.isPaused();
    default: return -1;
    }
}

void lua_setmemcat(lua_State* L, int category) {
    KALUA_ENTER(lua_setmemcat, L, category);
    assert(category >= 0 && category < LUA_MEMORY_CATEGORIES);
    if (category == L->activeCategory)
        return;
    Global& global = *L->global;
    noteChange(global);
    if (!global.heap.countsCategories() && global.jit != nullptr)
        global.jit->discardForCategories();
    L->activeCategory = static_cast<uint8_t>(category);
    global.heap.noteCategory(L->activeCategory);
}

size_t lua_totalbytes(lua_State* L, int category) {
    KALUA_ENTER(lua_totalbytes, L, category);
    assert(category < LUA_MEMORY_CATEGORIES);
    const Heap& heap = L->global->heap;
    return category < 0 ? heap.objectBytes() : heap.bytesOf(static_cast<uint8_t>(category));
}

int64_t lua_allocationrate(lua_State* L) {
    KALUA_ENTER(lua_allocationrate, L);
    Global& global = *L->global;
    const ApiState::RateSample now{lua_clock(), global.heap.allocatedBytes};
    if (now.seconds - apiOf(global).rateSample.seconds < kShortestRateSample)
        return -1;
    const ApiState::RateSample before = std::exchange(apiOf(global).rateSample, now);
    return static_cast<int64_t>(static_cast<double>(now.bytes - before.bytes) /
                                (now.seconds - before.seconds));
}

uintptr_t lua_encodepointer(lua_State* L, uintptr_t pointer) {
    KALUA_ENTER(lua_encodepointer, L, pointer);
    return encodePointer(*L->global, pointer);
}

void lua_setpointerencodekey(lua_State* L, uint64_t a, uint64_t b, uint64_t c, uint64_t d) {
    KALUA_ENTER(lua_setpointerencodekey, L, a, b, c, d);
    L->global->hostTypes.pointerKey = {a, b, c, d};
}

double lua_clock() {
    using Seconds = std::chrono::duration<double>;
    return Seconds(std::chrono::steady_clock::now().time_since_epoch()).count();
}
