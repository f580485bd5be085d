// States, threads and coroutines.
#include "api/Stack.h"
#include "execution/Calls.h"
#include "execution/Retrying.h"

using namespace kalua::vm;
using namespace kalua::vm::api;

lua_State* lua_newstate(lua_Alloc allocator, void* context) {
    return newState(allocator, context);
}

void lua_close(lua_State* L) {
    closeState(L->global);
}

lua_Alloc lua_getallocf(lua_State* L, void** context) {
    setOptional(context, L->global->allocatorData);
    return L->global->allocator;
}

lua_Callbacks* lua_callbacks(lua_State* L) {
    return &L->global->callbacks;
}

lua_State* lua_newthread(lua_State* L) {
    KALUA_ENTER(lua_newthread, L);
    beforeAllocating(L);
    lua_State* thread = collectingIfRefused(L, [&] { return newThread(L); });
    push(L, Value::of(thread));
    if (auto* announce = L->global->callbacks.userthread)
        callForeign(announce, L, thread);
    collectIfDue(L);
    return thread;
}

lua_State* lua_mainthread(lua_State* L) {
    return L->global->mainThread;
}

void lua_resetthread(lua_State* L) {
    KALUA_ENTER(lua_resetthread, L);
    resetThread(L);
}

int lua_isthreadreset(lua_State* L) {
    return L->status == LUA_OK && L->top == bottomBase(L);
}

void* lua_getthreaddata(lua_State* L) {
    return L->hostData;
}

void lua_setthreaddata(lua_State* L, void* data) {
    L->hostData = data;
}

int lua_resume(lua_State* L, lua_State* from, int arguments) {
    KALUA_ENTER(lua_resume, L, from, arguments);
    beforeAllocating(L);
    return resume(L, from, arguments);
}

int lua_resumeerror(lua_State* L, lua_State* from) {
    KALUA_ENTER(lua_resumeerror, L, from);
    return resume(L, from, 1, true);
}

int lua_yield(lua_State* L, int results) {
    KALUA_ENTER(lua_yield, L, results);
    return suspend(L, LUA_YIELD, results);
}

int lua_break(lua_State* L) {
    KALUA_ENTER(lua_break, L);
    return suspend(L, LUA_BREAK, 0);
}

int lua_isyieldable(lua_State* L) {
    return isYieldable(L);
}

int lua_status(lua_State* L) {
    return L->status;
}

int lua_costatus(lua_State* L, lua_State* coroutine) {
    if (coroutine == L)
        return LUA_CORUN;
    switch (coroutine->status) {
    case LUA_YIELD: return LUA_COSUS;
    case LUA_BREAK: return LUA_CONOR;
    case LUA_OK:
        if (runningClosure(coroutine) != nullptr)
            return LUA_CONOR;
        return coroutine->top == coroutine->base ? LUA_COFIN : LUA_COSUS;
    default: return LUA_COERR;
    }
}
