#include "HostLibrary.h"

#include "lualib.h"
#include "support/Declared.h"

namespace {

constexpr int kFirstPlainTag = 10;
constexpr int kPlainTags = 3;

double& numberIn(lua_State* L, int position) {
    const int tag = lua_userdatatag(L, position);
    if (tag < kFirstPlainTag || tag >= kFirstPlainTag + kPlainTags)
        luaL_typeerror(L, position, "plain userdata");
    return *static_cast<double*>(lua_touserdata(L, position));
}

double operand(lua_State* L, int position) {
    return lua_type(L, position) == LUA_TUSERDATA ? numberIn(L, position)
                                                  : luaL_checknumber(L, position);
}

int give(lua_State* L, double number) {
    lua_pushnumber(L, number);
    return 1;
}

int add(lua_State* L) {
    return give(L, operand(L, 1) + operand(L, 2));
}

/// `level` tells the line of the caller, which must be the same in each tier.
int index(lua_State* L) {
    const std::string_view key = luaL_checkstring(L, 2);
    if (lua_Debug caller; key == "level")
        return give(L, lua_getinfo(L, 1, "l", &caller) != 0 ? caller.currentline : 0);
    if (key == "add") {
        lua_pushcfunction(L, add, "add");
        return 1;
    }
    if (key != "value")
        luaL_error(L, "%s is no member", key.data());
    return give(L, numberIn(L, 1));
}

int newIndex(lua_State* L) {
    numberIn(L, 1) = luaL_checknumber(L, 3);
    return 0;
}

/// It allocates, and calls back if a script has made `__add` a function of its own.
int multiply(lua_State* L) {
    lua_createtable(L, 8, 0);
    if (luaL_getmetafield(L, 1, "__add") == 0)
        return 0;
    lua_pushvalue(L, 1);
    lua_pushvalue(L, 2);
    lua_call(L, 2, LUA_MULTRET);
    return lua_gettop(L) - 3;
}

int length(lua_State* L) {
    return give(L, numberIn(L, 1));
}

int isLess(lua_State* L) {
    lua_pushboolean(L, static_cast<int>(operand(L, 1) < operand(L, 2)));
    return 1;
}

int nameCall(lua_State* L) {
    const char* name = lua_namecallatom(L, nullptr);
    if (name == nullptr || std::string_view(name) != "add")
        luaL_error(L, "no such method");
    return add(L);
}

/// Kinds 0 and 1 have the metatable `host.Plain`, and kind 2 one with `__namecall`.
int newPlain(lua_State* L) {
    const int kind = luaL_checkinteger(L, 1);
    luaL_argcheck(L, kind >= 0 && kind < kPlainTags, 1, "no such kind");
    *static_cast<double*>(lua_newuserdatatagged(L, sizeof(double), kFirstPlainTag + kind)) = kind;
    lua_pushvalue(L, lua_upvalueindex(kind < 2 ? 1 : 2));
    lua_setmetatable(L, -2);
    return 1;
}

int setMetatable(lua_State* L) {
    luaL_checktype(L, 1, LUA_TUSERDATA);
    lua_settop(L, 2);
    luaL_argcheck(L, lua_isnil(L, 2) || lua_istable(L, 2), 2, "no metatable");
    lua_setmetatable(L, 1);
    return 0;
}

int setCategory(lua_State* L) {
    lua_setmemcat(L, static_cast<int>(luaL_checkunsigned(L, 1) % LUA_MEMORY_CATEGORIES));
    return 0;
}

constexpr luaL_Reg kMetamethods[] = {
    {"__index", index}, {"__newindex", newIndex}, {"__add", add},   {"__mul", multiply},
    {"__call", add},    {"__len", length},        {"__lt", isLess}, {nullptr, nullptr}};
constexpr luaL_Reg kFunctions[] = {
    {"setMetatable", setMetatable}, {"setCategory", setCategory}, {nullptr, nullptr}};

} // namespace

void pushHostLibrary(lua_State* L) {
    lua_newtable(L);
    declared::declareAll(L);
    luaL_register(L, nullptr, kFunctions);

    lua_newtable(L);
    luaL_register(L, nullptr, kMetamethods);
    lua_pushvalue(L, -1);
    lua_setfield(L, -3, "Plain");
    lua_clonetable(L, -1);
    lua_pushcfunction(L, nameCall, "__namecall");
    lua_setfield(L, -2, "__namecall");
    lua_pushcclosure(L, newPlain, "newPlain", 2);
    lua_setfield(L, -2, "newPlain");
}
