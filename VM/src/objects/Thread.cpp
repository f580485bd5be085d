// Threads and their stacks.
#include "objects/State.h"

#include <algorithm>
#include <cstring>
#include <utility>

namespace kalua::vm {

namespace {

constexpr size_t kFirstStackSlots = 40;
/// A pooled coroutine keeps this much of its stack when it is reset.
constexpr size_t kKeptStackSlots = 8 * kFirstStackSlots;

void emptyStack(lua_State* L) {
    L->base = L->top = bottomBase(L);
    L->pc = nullptr;
    L->returnAddress = nullptr;
    L->savedRegisters = nullptr;
    L->hiddenSlots = 0;
    L->pausedError = LUA_OK;
    L->callsLeft = LUAI_MAXCALLS - 1; // the bottom frame counts
    L->hostCalls = L->yieldableCalls = 0;
    L->status = LUA_OK;
    L->hasExtraCalls = false;
    L->inlined = {};
    L->waitingArguments = -1;
}

/// Frees the stack that the thread had, if any. `memory` may be null.
void replaceStack(lua_State* thread, void* memory, size_t slots) {
    Global& global = *thread->global;
    const Unsettling moving(global.observation);
    const size_t before =
        thread->stack != nullptr ? stackBytes(thread->stackEnd - thread->stack) : 0;
    freeRaw(global, thread->stack, before);
    global.heap.categoryBytes[thread->category] +=
        (memory != nullptr ? stackBytes(slots) : 0) - before;
    thread->stack = static_cast<Value*>(memory);
    thread->stackEnd = thread->stack + slots;
}

void giveStack(lua_State* thread, void* memory) {
    replaceStack(thread, memory, kFirstStackSlots);
    std::fill_n(thread->stack, kFrameHeader, Value::nil());
    emptyStack(thread);
}

lua_State* allocateThread(lua_State* L) {
    auto* thread = allocate<lua_State>(L, Kind::Thread);
    const Object header = *thread;
    *thread = {};
    static_cast<Object&>(*thread) = header;
    thread->global = L->global;
    thread->environment = L->environment;
    thread->activeCategory = L->activeCategory;
    thread->singleStep = L->singleStep;
    return thread;
}

} // namespace

lua_State* newMainThread(Global& global) {
    // Allocating takes a thread, and this one is itself allocated.
    lua_State founder{};
    founder.global = &global;
    lua_State* L = global.mainThread = allocateThread(&founder);
    giveStack(L, allocateRaw(L, stackBytes(kFirstStackSlots)));
    return L;
}

lua_State* newThread(lua_State* L) {
    lua_State* thread = allocateThread(L);
    giveStack(thread, allocateRaw(L, stackBytes(kFirstStackSlots)));
    return thread;
}

void resetThread(lua_State* L) {
    // The collection after its error could not free what its frames held, and the next one can.
    if (L->status == LUA_ERRMEM)
        L->global->heap.noteFailure();
    const auto slots = static_cast<size_t>(L->stackEnd - L->stack);
    void* smaller = slots > kKeptStackSlots
                        ? tryAllocateRaw(*L->global, stackBytes(kFirstStackSlots))
                        : nullptr;
    if (smaller == nullptr)
        return emptyStack(L);
    giveStack(L, smaller);
}

void destroyThread(Global& global, lua_State* thread) {
    if (thread->stack == nullptr)
        return;
    if (global.callbacks.userthread != nullptr)
        global.callbacks.userthread(nullptr, thread);
    replaceStack(thread, nullptr, 0);
}

void growStack(lua_State* L, size_t slots) {
    const size_t oldSlots = L->stackEnd - L->stack;
    if (slots <= oldSlots)
        return;
    if (slots > kMaxStackSlots)
        raiseError(L, "stack overflow");
    slots = std::min(std::max(slots, oldSlots * 2), kMaxStackSlots);
    auto* stack = static_cast<Value*>(allocateRaw(L, stackBytes(slots)));
    std::memcpy(stack, L->stack, stackBytes(oldSlots));
    L->base = stack + (L->base - L->stack);
    L->top = stack + (L->top - L->stack);
    replaceStack(L, stack, slots);
}

} // namespace kalua::vm
