// C functions that yield, or call what may yield. Each keeps its progress on its own stack.
#include "Host.h"

namespace conformance {
namespace {

int yieldNumber(lua_State* L, int number) {
    lua_pushinteger(L, number);
    return lua_yield(L, 1);
}

int returnNumber(lua_State* L, int number) {
    lua_pushinteger(L, number);
    return 1;
}

/// Adds one to the counter at `index`, and gives its new value.
int countAt(lua_State* L, int index) {
    const int next = luaL_checkinteger(L, index) + 1;
    lua_pushinteger(L, next);
    lua_replace(L, index);
    return next;
}

/// Yields its argument plus 1, 2 and 3, then returns it plus 4.
int countOn(lua_State* L, int /*status*/) {
    const int step = countAt(L, 2);
    const int number = luaL_checkinteger(L, 1) + step;
    return step < 4 ? yieldNumber(L, number) : returnNumber(L, number);
}

int startCounting(lua_State* L) {
    lua_settop(L, 1);
    lua_pushinteger(L, 0);
    return countOn(L, LUA_OK);
}

int upvalueOf(lua_State* L) {
    return luaL_checkinteger(L, lua_upvalueindex(1));
}

/// Calls a second C function, which yields if the second argument says so.
int startNested(lua_State* L) {
    lua_settop(L, 2);
    lua_pushinteger(L, 0);
    lua_pushinteger(L, 5);
    if (luaL_checkboolean(L, 2) != 0)
        lua_pushcclosurek(
            L, [](lua_State* inner) { return yieldNumber(inner, upvalueOf(inner) + 100); }, nullptr,
            1, [](lua_State* inner, int) { return returnNumber(inner, upvalueOf(inner) + 110); });
    else
        lua_pushcclosure(
            L, [](lua_State* inner) { return returnNumber(inner, upvalueOf(inner) + 105); },
            nullptr, 1);
    return lua_callyieldable(L, 0, 1);
}

int continueNested(lua_State* L, int /*status*/) {
    switch (countAt(L, 3)) {
    case 1: return lua_yield(L, lua_gettop(L) - 3);
    case 2: return yieldNumber(L, luaL_checkinteger(L, 1) + 200);
    default: return returnNumber(L, luaL_checkinteger(L, 1) + 210);
    }
}

/// Calls copies of its three arguments, for `wanted` results.
template <int wanted>
int callCopies(lua_State* L) {
    for (int argument = 1; argument <= 3; ++argument)
        lua_pushvalue(L, argument);
    return lua_callyieldable(L, 2, wanted);
}

/// Returns the first of `wanted` results, which lie above `kept` values and are padded with nil.
template <int kept, int wanted>
int returnFirstResult(lua_State* L, int /*status*/) {
    EXPECT(lua_gettop(L) == kept + wanted);
    for (int extra = 2; extra <= wanted; ++extra)
        EXPECT(lua_isnil(L, kept + extra));
    lua_settop(L, kept + 1);
    return 1;
}

constexpr int kMarker = 42;

int callAboveMarker(lua_State* L) {
    luaL_checkany(L, 1);
    lua_pushinteger(L, kMarker);
    lua_insert(L, 1);
    return lua_callyieldable(L, lua_gettop(L) - 2, LUA_MULTRET);
}

int returnAboveMarker(lua_State* L, int /*status*/) {
    EXPECT(lua_tointeger(L, 1) == kMarker);
    return lua_gettop(L) - 1;
}

/// Multiplies the results of two functions, taking a caught error for -1.
int startProduct(lua_State* L) {
    luaL_checkany(L, 2);
    lua_settop(L, 2);
    lua_pushnil(L); // becomes the first factor
    lua_pushvalue(L, 1);
    return lua_pcallyieldable(L, 0, 1, 0);
}

template <bool protectSecond>
int continueProduct(lua_State* L, int status) {
    const int factor = status == LUA_OK ? lua_tointeger(L, -1) : -1;
    if (!lua_isnil(L, 3)) {
        EXPECT(protectSecond || status == LUA_OK);
        return returnNumber(L, lua_tointeger(L, 3) * factor);
    }
    lua_settop(L, 2);
    lua_pushinteger(L, factor);
    lua_pushvalue(L, 2);
    return protectSecond ? lua_pcallyieldable(L, 0, LUA_MULTRET, 0)
                         : lua_callyieldable(L, 0, LUA_MULTRET);
}

} // namespace

void defineYieldingFunctions(lua_State* L) {
    define(
        L, "singleYield", [](lua_State* caller) { return yieldNumber(caller, 2); },
        [](lua_State* caller, int) { return returnNumber(caller, 4); });
    define(L, "multipleYields", startCounting, countOn);
    define(L, "multipleYieldsWithNestedCall", startNested, continueNested);
    define(L, "passthroughCall", callCopies<1>, returnFirstResult<3, 1>);
    define(L, "passthroughCallMoreResults", callCopies<10>, returnFirstResult<3, 10>);
    define(
        L, "passthroughCallArgReuse",
        [](lua_State* caller) { return lua_callyieldable(caller, 2, 1); }, returnFirstResult<0, 1>);
    define(
        L, "passthroughCallVaradic",
        [](lua_State* caller) {
            luaL_checkany(caller, 1);
            return lua_callyieldable(caller, lua_gettop(caller) - 1, LUA_MULTRET);
        },
        [](lua_State* caller, int) { return lua_gettop(caller); });
    define(L, "passthroughCallWithState", callAboveMarker, returnAboveMarker);
    define(L, "pcallThenCall", startProduct, continueProduct<false>);
    define(L, "pcallThenPcall", startProduct, continueProduct<true>);
}

void defineYieldingIterator(lua_State* L) {
    define(
        L, "cYieldingIterator",
        [](lua_State* caller) {
            const int next = luaL_checkinteger(caller, 2) + 1;
            return next > luaL_checkinteger(caller, 1) ? 0 : yieldNumber(caller, next);
        },
        [](lua_State* caller, int) {
            const int next = luaL_checkinteger(caller, 2) + 1;
            return returnNumber(caller, next) + returnNumber(caller, next);
        });
}

} // namespace conformance
