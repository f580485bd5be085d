// A .config.luau runs in a state of its own, so that it reaches neither the program nor the host.
#include "Aliases.h"
#include "Text.h"

#include "luacode.h"
#include "lualib.h"

#include <cstdlib>
#include <new>

namespace kalua::require {

namespace {

/// Lies in a userdata of the requiring state, which releases it if an error passes over its user.
struct Script {
    std::string_view source;
    std::string_view file;
    double seconds = 0; ///< negative for no limit
    double deadline = 0;

    char* bytecode = nullptr;
    lua_State* state = nullptr;
    /// A thread of `state`, on top of which is the table of aliases. Null if there is none.
    lua_State* result = nullptr;

    static void release(void* self) {
        auto& script = *static_cast<Script*>(self);
        std::free(script.bytecode);
        if (script.state != nullptr)
            lua_close(script.state);
        script = {};
    }
};

/// Once the time is up every poll raises, so catching the error does not help the script.
void checkTime(lua_State* L, int collectorState) {
    const auto& script = *static_cast<const Script*>(lua_callbacks(L)->userdata);
    if (collectorState >= 0 || lua_clock() < script.deadline)
        return;
    lua_rawcheckstack(L, LUA_MINSTACK);
    raise(L, {script.file, lua_pushfstring(L, ": timed out after %g seconds", script.seconds)});
}

/// Gives a new thread with globals of its own, which holds the script's function.
lua_State* load(lua_State* main, Script& script) {
    lua_State* L = lua_newthread(main);
    lua_ref(main, -1);
    luaL_sandboxthread(L);

    size_t size = 0;
    script.bytecode = luau_compile(script.source.data(), script.source.size(), nullptr, &size);
    if (script.bytecode == nullptr)
        raise(main, {"not enough memory"});
    if (luau_load(L, pushJoined(main, {"@", script.file}).data(), script.bytecode, size, 0) != 0)
        raise(main, {textAt(L, -1)});
    return L;
}

/// Runs under protection in the script's state.
int run(lua_State* main) {
    auto& script = *static_cast<Script*>(lua_tolightuserdata(main, 1));
    luaL_openlibs(main);
    luaL_sandbox(main);
    lua_State* L = load(main, script);
    if (script.seconds >= 0) {
        script.deadline = lua_clock() + script.seconds;
        lua_callbacks(L)->userdata = &script;
        lua_callbacks(L)->interrupt = checkTime;
    }

    const int status = lua_resume(L, main, 0);
    lua_callbacks(L)->interrupt = nullptr;
    if (status == LUA_YIELD)
        raise(main, {script.file, ": configuration cannot yield"});
    if (status != LUA_OK && lua_isstring(L, -1))
        raise(main, {textAt(L, -1)});
    if (status != LUA_OK)
        raise(main, {script.file, ": the error is a ", luaL_typename(L, -1)});
    lua_settop(L, 1);
    if (!lua_istable(L, -1))
        raise(main, {script.file, ": configuration did not return a table"});

    lua_rawcheckstack(L, LUA_MINSTACK);
    for (const char* field : {"luau", "aliases"}) {
        if (lua_rawgetfield(L, -1, field) == LUA_TNIL)
            return 0;
        if (!lua_istable(L, -1))
            raise(main, {script.file, ": ", field, " must be a table"});
    }
    for (lua_pushnil(L); lua_next(L, -2); lua_pop(L, 1)) {
        if (lua_type(L, -2) != LUA_TSTRING || lua_type(L, -1) != LUA_TSTRING)
            raise(main, {script.file, ": aliases must map strings to strings"});
        if (!isAliasName(textAt(L, -2)))
            raise(main, {script.file, ": Invalid alias ", textAt(L, -2)});
    }
    script.result = L;
    return 0;
}

/// Adds the aliases on top of `from` to the table on top of `L`.
void copyAliases(lua_State* L, lua_State* from) {
    for (lua_pushnil(from); lua_next(from, -2); lua_pop(from, 1)) {
        pushLowerCase(L, textAt(from, -2));
        pushText(L, textAt(from, -1));
        lua_rawset(L, -3);
    }
}

} // namespace

void pushAliasesOfScript(lua_State* L, std::string_view text, std::string_view file,
                         int timeLimit) {
    auto& script = *new (lua_newuserdatadtor(L, sizeof(Script), Script::release))
                       Script{.source = text, .file = file, .seconds = timeLimit / 1000.0};
    script.state = luaL_newstate();
    if (script.state == nullptr)
        refuse(L, {"not enough memory"});
    if (lua_cpcall(script.state, run, &script) != LUA_OK) {
        const std::string_view problem = pushText(L, textAt(script.state, -1));
        Script::release(&script);
        refuse(L, {problem});
    }

    lua_newtable(L);
    if (script.result != nullptr)
        copyAliases(L, script.result);
    Script::release(&script);
    lua_remove(L, -2);
}

} // namespace kalua::require
