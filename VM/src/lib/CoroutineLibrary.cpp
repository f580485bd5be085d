// A coroutine that hits a breakpoint stops with LUA_BREAK, and so must the thread that resumed it.
// The host continues the coroutine itself and then that thread, whose continuation finds the
// coroutine as `resume` would have left it.
#include "execution/Entry.h"
#include "lib/Library.h"

namespace kalua::vm::lib {
namespace {

lua_State* threadArgument(lua_State* L) {
    return objectArgument<lua_State>(L, 1, "thread");
}

const char* statusName(lua_State* L, lua_State* coroutine) {
    switch (lua_costatus(L, coroutine)) {
    case LUA_CORUN: return "running";
    case LUA_COSUS: return "suspended";
    case LUA_CONOR: return "normal";
    default: return "dead";
    }
}

/// `resume` reports an outcome in its results, and a function from `wrap` raises errors.
enum class Style : uint8_t { Resume, Wrap };

template <Style style>
lua_State* coroutineOf(lua_State* L) {
    return style == Style::Wrap ? upvalueAt(L, 0).as<lua_State>() : threadArgument(L);
}

template <Style style>
int fail(lua_State* L, Value error) {
    if (style == Style::Resume)
        return results(L, Value::boolean(false), error);
    const bool isText = error.isString() || error.isNumber();
    return requestRaise(L, isText ? withPosition(L, 1, error) : error);
}

int passOnBreak(lua_State* L, lua_State* coroutine) {
    if (auto* notify = L->global->callbacks.debuginterrupt) {
        lua_Debug record{};
        record.currentline = -1;
        record.userdata = coroutine;
        callForeign(notify, L, &record);
    }
    return suspend(L, LUA_BREAK, 0);
}

/// Values are usually too few for `memmove` to pay.
void pushAll(lua_State* to, const Value* begin, const Value* end) {
    while (begin != end)
        push(to, *begin++);
}

template <Style style>
int takeOutcome(lua_State* L, lua_State* coroutine, int status) {
    if (status == LUA_BREAK)
        return passOnBreak(L, coroutine);
    // The error stays on the coroutine's stack, for `close` to report.
    if (status != LUA_OK && status != LUA_YIELD)
        return fail<style>(L, coroutine->top[-1]);
    const int count = argumentCount(coroutine) + int{style == Style::Resume};
    if (count > LUA_MINSTACK && !makeRoom(L, count))
        luaL_error(L, "too many results to resume");
    if (style == Style::Resume)
        push(L, Value::boolean(true));
    pushAll(L, coroutine->base, coroutine->top);
    coroutine->top = coroutine->base;
    return count;
}

template <Style style>
int enter(lua_State* L) {
    lua_State* coroutine = coroutineOf<style>(L);
    const bool isWaiting = coroutine->status == LUA_YIELD && !coroutine->isActive;
    if (!isWaiting && lua_costatus(L, coroutine) != LUA_COSUS) {
        lua_pushfstring(L, "cannot resume %s coroutine", statusName(L, coroutine));
        return fail<style>(L, L->top[-1]);
    }
    const int count = argumentCount(L) - int{style == Style::Resume};
    if (coroutine->stackEnd - coroutine->top < count && lua_checkstack(coroutine, count) == 0)
        luaL_error(L, "too many arguments to resume");
    touch(L, coroutine);
    pushAll(coroutine, L->top - count, L->top);
    L->top -= count;
    coroutine->singleStep = L->singleStep;
    return takeOutcome<style>(L, coroutine, resume(coroutine, L, count));
}

template <Style style>
int afterBreak(lua_State* L, int) {
    lua_State* coroutine = coroutineOf<style>(L);
    return takeOutcome<style>(L, coroutine, coroutine->status);
}

int create(lua_State* L) {
    const Value body = functionArgument(L, 1);
    lua_State* coroutine = lua_newthread(L);
    touch(L, coroutine);
    push(coroutine, body);
    return 1;
}

int wrap(lua_State* L) {
    create(L);
    const Export resumer{nullptr, enter<Style::Wrap>, afterBreak<Style::Wrap>};
    return results(L, Value::of(newFunction(L, resumer, {L->top[-1]})));
}

int yield(lua_State* L) {
    return suspend(L, LUA_YIELD, argumentCount(L));
}

int status(lua_State* L) {
    return results(L, Value::of(newString(L, statusName(L, threadArgument(L)))));
}

int running(lua_State* L) {
    return results(L, L == L->global->mainThread ? Value::nil() : Value::of(L));
}

int canYield(lua_State* L) {
    return results(L, Value::boolean(isYieldable(L)));
}

int close(lua_State* L) {
    lua_State* coroutine = threadArgument(L);
    const int state = lua_costatus(L, coroutine);
    if (state == LUA_CORUN || state == LUA_CONOR)
        luaL_error(L, "cannot close %s coroutine", statusName(L, coroutine));
    const Value error = argumentCount(coroutine) != 0 ? coroutine->top[-1] : Value::nil();
    const int count = state == LUA_COERR ? results(L, Value::boolean(false), error)
                                         : results(L, Value::boolean(true));
    lua_resetthread(coroutine);
    return count;
}

constexpr Export kExports[] = {
    {"close", close},
    {"create", create},
    {"isyieldable", canYield},
    {"resume", enter<Style::Resume>, afterBreak<Style::Resume>},
    {"running", running},
    {"status", status},
    {"wrap", wrap},
    {"yield", yield},
};

} // namespace
} // namespace kalua::vm::lib

int luaopen_coroutine(lua_State* L) {
    KALUA_ENTER(luaopen_coroutine, L);
    kalua::vm::lib::openLibrary(L, LUA_COLIBNAME, kalua::vm::lib::kExports);
    return 1;
}
