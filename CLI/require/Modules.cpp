#include "require/Modules.h"

#include "Files.h"
#include "State.h"

#include "lualib.h"

#include <algorithm>
#include <stdexcept>

namespace kalua::cli {

namespace fs = std::filesystem;

namespace {

constexpr int kSelf = lua_upvalueindex(1);
constexpr int kCache = lua_upvalueindex(2);

/// The file of the nearest Luau function on the stack, so that `pcall(require, ...)` works.
fs::path requirerFile(lua_State* L) {
    lua_Debug frame;
    for (int level = 1; lua_getinfo(L, level, "s", &frame); ++level) {
        if (std::string_view(frame.what) == "C")
            continue;
        if (frame.source[0] == '@')
            return frame.source + 1;
        if (frame.source == chunkName(kStandardInput))
            return displayName(kStandardInput);
        break;
    }
    raiseError(L, "require is not supported in this context");
}

int refuseEarlyUse(lua_State* L) {
    luaL_error(L,
               "Cannot %s the exported field '%s' because it has a cyclic dependency on its "
               "requiring module",
               lua_gettop(L) == 3 ? "set" : "access",
               lua_isstring(L, 2) ? lua_tostring(L, 2) : "unknown");
}

void pushPlaceholder(lua_State* L) {
    lua_newtable(L);
    lua_newtable(L);
    for (const char* event : {"__index", "__newindex"}) {
        lua_pushcfunction(L, refuseEarlyUse, event);
        lua_setfield(L, -2, event);
    }
    lua_pushstring(L, "The metatable is locked");
    lua_setfield(L, -2, "__metatable");
    lua_setmetatable(L, -2);
    lua_setreadonly(L, -1, true);
}

/// Makes the placeholder a copy of the table above it on the stack, and pops that table.
void fillPlaceholder(lua_State* L) {
    int exports = lua_gettop(L);
    int placeholder = exports - 1;
    lua_setreadonly(L, placeholder, false);
    if (!lua_getmetatable(L, exports))
        lua_pushnil(L);
    lua_setmetatable(L, placeholder);
    for (lua_pushnil(L); lua_next(L, exports);) {
        lua_pushvalue(L, -2);
        lua_insert(L, -2);
        lua_rawset(L, placeholder);
    }
    lua_setreadonly(L, placeholder, lua_getreadonly(L, exports));
    lua_pop(L, 1);
}

void checkOutcome(lua_State* L, lua_State* module, int status) {
    if (status == LUA_YIELD)
        luaL_error(L, "module can not yield");
    if (status != LUA_OK && !lua_isstring(module, -1))
        luaL_error(L, "unknown error while running module");
    if (status != LUA_OK) {
        luaL_where(L, 1);
        raiseError(L, std::string(toText(L, -1))
                          .append("error while running module: ")
                          .append(toText(module, -1)));
    }
    if (lua_gettop(module) != 1)
        luaL_error(L, "module must return a single value");
}

} // namespace

void Modules::pushRequire(lua_State* L) {
    lua_pushlightuserdata(L, this);
    lua_newtable(L);
    lua_pushcclosure(L, require, "require", 2);
}

int Modules::require(lua_State* L) {
    auto& self = *static_cast<Modules*>(lua_tolightuserdata(L, kSelf));
    std::string request = luaL_checkstring(L, 1);
    fs::path requirer = requirerFile(L);

    fs::path file;
    try {
        file = self.resolver_.resolve(requirer, request);
    } catch (const std::runtime_error& error) {
        raiseError(L, "error requiring module \"" + request + "\": " + error.what());
    }

    std::string key = fs::absolute(file).lexically_normal().string();
    if (lua_getfield(L, kCache, key.c_str()) == LUA_TNIL) {
        self.run(L, displayName(file), key);
        lua_pushvalue(L, -1);
        lua_setfield(L, kCache, key.c_str());
    }
    return 1;
}

/// Pushes the module's value.
void Modules::run(lua_State* L, const fs::path& file, const std::string& key) {
    // A thread inherits its parent's globals, and only the main thread's are untouched.
    lua_State* main = lua_mainthread(L);
    lua_rawcheckstack(main, 1);
    lua_State* module = lua_newthread(main);
    lua_xmove(main, L, 1);
    luaL_sandboxthread(module);
    if (!load_(module, readSource(file), chunkName(file)))
        checkOutcome(L, module, LUA_ERRSYNTAX);

    ModuleRun current{key, displayName(file), lua_usesexport(module, -1) != 0};
    rejectEndlessCycle(L, current);
    if (current.exports) {
        pushPlaceholder(L);
        lua_pushvalue(L, -1);
        lua_setfield(L, kCache, key.c_str());
    }

    running_.push_back(current);
    int status = lua_resume(module, L, 0);
    running_.pop_back();

    if (current.exports) {
        lua_pushnil(L); // a module that fails may be tried again
        lua_setfield(L, kCache, key.c_str());
    }
    checkOutcome(L, module, status);
    lua_xmove(module, L, 1);
    if (current.exports && lua_istable(L, -1))
        fillPlaceholder(L);
}

/// A second run may take another path than the first, and so may any run once a new placeholder
/// exists. A third with no new placeholder would only be followed by more.
void Modules::rejectEndlessCycle(lua_State* L, const ModuleRun& next) const {
    auto isNext = [&](const ModuleRun& other) { return other.key == next.key; };
    auto lastExporter = std::find_if(running_.rbegin(), running_.rend(),
                                     [](const ModuleRun& other) { return other.exports; });
    if (std::count_if(running_.rbegin(), lastExporter, isNext) < 2)
        return;

    std::string cycle;
    auto previousRun = std::prev(std::find_if(running_.rbegin(), lastExporter, isNext).base());
    for (; previousRun != running_.end(); ++previousRun)
        cycle += previousRun->name + " -> ";
    luaL_error(L, "cyclic dependency: %s%s", cycle.c_str(), next.name.c_str());
}

} // namespace kalua::cli
