#include "Globals.h"

#include "HostLibrary.h"
#include "luacodegen.h"
#include "support/Host.h"

#include <algorithm>
#include <cmath>

namespace {

constexpr size_t kMaxOutput = size_t{4} << 20;
constexpr size_t kMaxShownBytes = 256;
constexpr int kMaxShownEntries = 40;
constexpr int kShownDepth = 2;
constexpr const char* kIdentities = "identities";

Console& consoleOf(lua_State* L) {
    return *static_cast<Console*>(lua_tolightuserdata(L, lua_upvalueindex(1)));
}

/// Runs no metamethod, and leaves the stack as it was.
void showContents(lua_State* L, int index, int depth, std::string& text) {
    size_t size = 0;
    if (lua_isbuffer(L, index)) {
        const auto* bytes = static_cast<const char*>(lua_tobuffer(L, index, &size));
        text += "#" + std::to_string(std::hash<std::string_view>()({bytes, size}));
    } else if (lua_istable(L, index) && depth > 0) {
        luaL_checkstack(L, 4, "print");
        text += '{';
        for (int place = 0, shown = 0;
             shown < kMaxShownEntries && (place = lua_rawiter(L, index, place)) >= 0; ++shown) {
            showContents(L, lua_gettop(L) - 1, 0, text);
            text += '=';
            showContents(L, lua_gettop(L), depth - 1, text);
            text += ',';
            lua_pop(L, 2);
        }
        text += '}';
    } else if (lua_istable(L, index) || lua_isuserdata(L, index) != 0) {
        text += luaL_typename(L, index);
    } else {
        const char* bytes = luaL_tolstring(L, index, &size);
        text.append(bytes, std::min(size, kMaxShownBytes));
        lua_pop(L, 1);
    }
}

/// Numbers objects as they are first shown, since addresses are reused differently in each tier.
int identityOf(lua_State* L, int index) {
    lua_getfield(L, LUA_REGISTRYINDEX, kIdentities);
    lua_pushvalue(L, index);
    int identity = lua_rawget(L, -2) == LUA_TNIL ? 0 : lua_tointeger(L, -1);
    if (identity == 0) {
        identity = ++consoleOf(L).objectsShown;
        lua_pushvalue(L, index);
        lua_pushinteger(L, identity);
        lua_rawset(L, -4);
    }
    lua_pop(L, 2);
    return identity;
}

int print(lua_State* L) {
    Console& console = consoleOf(L);
    std::string line;
    for (int index = 1, top = lua_gettop(L); index <= top; ++index) {
        size_t size = 0;
        const char* text = luaL_tolstring(L, index, &size);
        line.append(index > 1 ? "\t" : "").append(text, size);
        lua_pop(L, 1);
        if (!console.showsContents)
            continue;
        if (lua_istable(L, index) || lua_isfunction(L, index))
            line += "@" + std::to_string(identityOf(L, index));
        if (lua_istable(L, index) || lua_isbuffer(L, index))
            showContents(L, index, kShownDepth, line);
    }
    if (console.output.size() < kMaxOutput)
        console.output.append(line).append("\n");
    return 0;
}

int zero(lua_State* L) {
    lua_pushinteger(L, 0);
    return 1;
}

int collectGarbage(lua_State* L) {
    if (std::string_view(luaL_optstring(L, 1, "")) == "count")
        return zero(L);
    // A collection restarts the collector, which is stopped where weak tables would show it run.
    const bool wasRunning = lua_gc(L, LUA_GCISRUNNING, 0) != 0;
    lua_gc(L, LUA_GCCOLLECT, 0);
    if (!wasRunning)
        lua_gc(L, LUA_GCSTOP, 0);
    return 0;
}

int loadString(lua_State* L) {
    if (loadSource(L, "=string", luaL_checkstring(L, 1))) {
        luau_codegen_compile(L, -1);
        return 1;
    }
    lua_pushnil(L);
    lua_insert(L, -2);
    return 2;
}

int callOriginal(lua_State* L) {
    lua_pushvalue(L, lua_upvalueindex(2));
    lua_insert(L, 1);
    lua_call(L, lua_gettop(L) - 1, LUA_MULTRET);
    return lua_gettop(L);
}

int timeOrEpoch(lua_State* L) {
    return lua_isnoneornil(L, 1) ? zero(L) : callOriginal(L);
}

int dateOrEpoch(lua_State* L) {
    if (lua_isnoneornil(L, 2)) {
        lua_settop(L, 1);
        zero(L);
    }
    return callOriginal(L);
}

int noteNans(lua_State* L) {
    for (int index = 1; index <= lua_gettop(L); ++index)
        if (std::isnan(lua_tonumber(L, index)))
            consoleOf(L).hasExposedNan = true;
    return callOriginal(L);
}

} // namespace

void installGlobals(lua_State* L, Console& console) {
    const auto replace = [&](const char* library, const char* name, lua_CFunction function) {
        lua_getglobal(L, library);
        lua_pushlightuserdata(L, &console);
        lua_getfield(L, -2, name);
        lua_pushcclosure(L, function, name, 2);
        lua_setfield(L, -2, name);
        lua_pop(L, 1);
    };
    replace("_G", "print", print);
    replace("_G", "collectgarbage", collectGarbage);
    replace("_G", "loadstring", loadString);
    replace("_G", "gcinfo", zero);
    replace("os", "clock", zero);
    replace("os", "time", timeOrEpoch);
    replace("os", "date", dateOrEpoch);
    if (console.watchesNans) {
        replace("buffer", "writef32", noteNans);
        replace("buffer", "writef64", noteNans);
        replace("string", "pack", noteNans);
        replace("string", "format", noteNans);
    }

    lua_newtable(L);
    lua_newtable(L);
    lua_pushstring(L, "k");
    lua_setfield(L, -2, "__mode");
    lua_setmetatable(L, -2);
    lua_setfield(L, LUA_REGISTRYINDEX, kIdentities);

    pushHostLibrary(L);
    lua_setglobal(L, "host");

    lua_getglobal(L, "math");
    lua_getfield(L, -1, "randomseed");
    zero(L);
    lua_call(L, 1, 0);
    lua_pop(L, 1);
}
