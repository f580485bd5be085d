// What every API function starts from: the value at an index, and pushing one.
//
// A host may work on a thread that is not running, which the collector may have scanned, so every
// store to a stack here goes through the barrier. Pushing grows the stack by itself.
#pragma once

#include "api/State.h"
#include "execution/Calls.h"
#include "execution/Entry.h"
#include "execution/Retrying.h"
#include "lualib.h"

#include <cassert>

namespace kalua::vm::api {

Value peekPseudo(lua_State* L, int index);

/// Absent beyond the top.
inline Value peek(lua_State* L, int index) {
    if (index > 0)
        return index <= L->top - L->base ? L->base[index - 1] : Value::absent();
    if (lua_ispseudo(index))
        return peekPseudo(L, index);
    assert(index != 0 && -index <= L->top - L->base);
    return L->top[index];
}

inline bool isNone(Value value) {
    return value == Value::absent();
}

/// Nil beyond the top.
inline Value valueAt(lua_State* L, int index) {
    const Value value = peek(L, index);
    return isNone(value) ? Value::nil() : value;
}

inline const Table* tableAt(lua_State* L, int index) {
    assert(peek(L, index).isTable());
    return peek(L, index).asTable();
}

/// The value at an index, for a function that may change it or keep it where scripts can see.
inline Value valueToChange(lua_State* L, int index) {
    noteChange(*L->global);
    return valueAt(L, index);
}

inline Table* tableToChange(lua_State* L, int index) {
    assert(peek(L, index).isTable());
    return valueToChange(L, index).asTable();
}

inline Closure* luauFunctionAt(lua_State* L, int index) {
    assert(lua_isLfunction(L, index));
    return peek(L, index).asClosure();
}

/// For an index that is on the stack.
inline Value* slotAt(lua_State* L, int index) {
    assert(index != 0 && (index > 0 ? index : -index) <= L->top - L->base);
    return index > 0 ? L->base + index - 1 : L->top + index;
}

void storeAt(lua_State* L, int index, Value value);

/// Readies the stack for `count` values to be stored from `top`.
inline void reserve(lua_State* L, int count) {
    ensureStack(L, count);
    touch(L, L);
}

void pushSlowly(lua_State* L, Value value);

inline void push(lua_State* L, Value value) {
    if (L->top >= L->stackEnd || (L->flags & flag::kClean) != 0) [[unlikely]]
        return pushSlowly(L, value);
    *L->top++ = value;
}

/// Only the allocator's slow path calls `onallocate`, which the host may have set since it was last
/// here. `lua_callbacks` cannot see to that, as other system threads and signal handlers call it.
inline void beforeAllocating(lua_State* L) {
    if (L->global->callbacks.onallocate != nullptr) [[unlikely]]
        L->global->heap.parkFreeCells();
}

/// Pushes an object that was just made, and then lets the collector run.
template <typename T>
T* pushNew(lua_State* L, T* object) {
    push(L, Value::of(object));
    collectIfDue(L);
    return object;
}

/// The same for the object that `make()` gives, which may be large.
template <typename Make>
auto* pushMade(lua_State* L, Make make) {
    beforeAllocating(L);
    return pushNew(L, collectingIfRefused(L, make));
}

/// Hosts are written for upstream, where boxes need no memory, and expect no collection. Call this
/// once the new one is stored or done with.
inline void afterBoxing(lua_State* L, Value box) {
    if (L->global->heap.collectionDue != 0 && box.isObject()) [[unlikely]]
        L->global->collector.reclaimBoxes();
}

inline void pushBox(lua_State* L, Value box) {
    push(L, box);
    afterBoxing(L, box);
}

inline int pushAndGetType(lua_State* L, Value value) {
    push(L, value);
    return typeOf(value);
}

inline Value pop(lua_State* L) {
    assert(L->top > L->base);
    return *--L->top;
}

inline Value tableOrNil(const Table* table) {
    return table != nullptr ? Value::of(table) : Value::nil();
}

/// The environment of the running function, or else of the thread.
inline Table* currentEnvironment(const lua_State* L) {
    const Closure* closure = runningClosure(L);
    return closure != nullptr ? closure->environment : L->environment;
}

/// Sets an out-parameter that may be null.
template <typename T, typename From>
void setOptional(T* out, From value) {
    if (out != nullptr)
        *out = static_cast<T>(value);
}

} // namespace kalua::vm::api
