#include "require/Modules.h"

#include "Files.h"
#include "State.h"

#include "lualib.h"

#include <algorithm>
#include <system_error>

namespace kalua::cli {

namespace fs = std::filesystem;

namespace {

/// A chunk with no file requires as if it had one in the current folder.
std::optional<Path> fileOfChunk(std::string_view name) {
    if (name.starts_with('@') || name == chunkName(kStandardInput) ||
        name.starts_with(kCommandLineChunk))
        return name.substr(1);
    return std::nullopt;
}

std::string cacheKey(const Path& file) {
    return fs::absolute(file).lexically_normal().generic_string();
}

luarequire_WriteResult write(std::string_view text, char* buffer, size_t capacity, size_t* size) {
    *size = text.size();
    if (text.size() > capacity)
        return WRITE_BUFFER_TOO_SMALL;
    std::ranges::copy(text, buffer);
    return WRITE_SUCCESS;
}

/// Fails as the library does where a path leads nowhere.
[[noreturn]] void refuse(lua_State* L, const std::string& reason) {
    raiseError(L, "error requiring module \"" + std::string(lua_tostring(L, 1)) + "\": " + reason);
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
    const auto declare = [](luarequire_Configuration* callbacks) {
        declareNavigation(*callbacks);
        declareModules(*callbacks);
        declareConfigs(*callbacks);
    };
    luarequire_pushrequire(L, declare, this);
    luarequire_setconfigname(L, -1, [](lua_State*, void* self, auto... output) {
        return write(displayName(of(self).tree_.config().file), output...);
    });
}

void Modules::declareNavigation(luarequire_Configuration& callbacks) {
    callbacks.is_require_allowed = [](lua_State*, void*, const char* requirer) {
        return fileOfChunk(requirer).has_value();
    };
    callbacks.reset = [](lua_State*, void* self, const char* requirer) {
        const std::optional<Path> file = fileOfChunk(requirer);
        if (!file)
            return NAVIGATE_NOT_FOUND;
        of(self).tree_.reset(*file);
        return NAVIGATE_SUCCESS;
    };
    callbacks.jump_to_alias = [](lua_State*, void* self, const char* path) {
        return of(self).tree_.jumpTo(path);
    };
    callbacks.to_parent = [](lua_State*, void* self) { return of(self).tree_.toParent(); };
    callbacks.to_child = [](lua_State*, void* self, const char* name) {
        return of(self).tree_.toChild(name);
    };
}

void Modules::declareModules(luarequire_Configuration& callbacks) {
    callbacks.is_module_present = [](lua_State* L, void* self) {
        std::optional<Path> file = of(self).tree_.file();
        if (!file) // the library's own message would not name the path
            refuse(L, "no module present at resolved path");
        of(self).found_ = std::move(*file);
        return true;
    };
    callbacks.get_chunkname = [](lua_State*, void* self, auto... output) {
        return write(chunkName(of(self).found_), output...);
    };
    callbacks.get_loadname = [](lua_State*, void* self, auto... output) {
        return write(displayName(of(self).found_), output...);
    };
    callbacks.get_cache_key = [](lua_State*, void* self, auto... output) {
        return write(cacheKey(of(self).found_), output...);
    };
    callbacks.load = [](lua_State* L, void* self, const char*, const char*, const char* file) {
        of(self).run(L, file);
        return 1;
    };
}

void Modules::declareConfigs(luarequire_Configuration& callbacks) {
    callbacks.get_config_status = [](lua_State* L, void* self) {
        try {
            return of(self).tree_.config().status;
        } catch (const std::system_error& error) {
            refuse(L, error.what());
        }
    };
    callbacks.get_config = [](lua_State*, void* self, auto... output) {
        return write(of(self).tree_.config().text, output...);
    };
}

/// Pushes the module's value.
void Modules::run(lua_State* L, const Path& file) {
    // A thread inherits its parent's globals, and only the main thread's are untouched.
    lua_State* main = lua_mainthread(L);
    lua_rawcheckstack(main, 1);
    lua_State* module = lua_newthread(main);
    lua_xmove(main, L, 1);
    luaL_sandboxthread(module);
    if (!load_(module, readChunk(file)))
        checkOutcome(L, module, LUA_ERRSYNTAX);

    ModuleRun current{cacheKey(file), displayName(file), lua_usesexport(module, -1) != 0};
    rejectEndlessCycle(L, current);
    if (current.exports)
        luarequire_createplaceholder(L);

    running_.push_back(current);
    int status = lua_resume(module, L, 0);
    running_.pop_back();

    // Without its placeholder, a module that fails may be tried again.
    if (current.exports && (status != LUA_OK || lua_gettop(module) != 1)) {
        lua_pushcfunction(L, luarequire_clearcacheentry, "clearcacheentry");
        lua_pushstring(L, current.key.c_str());
        lua_call(L, 1, 0);
    }
    checkOutcome(L, module, status);
    lua_xmove(module, L, 1);
    lua_remove(L, -2);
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
