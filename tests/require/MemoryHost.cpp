#include "MemoryHost.h"

#include "luacode.h"
#include "lualib.h"

#include <cstdlib>
#include <utility>

namespace kalua::test {

namespace {

/// Pushes the function or the message.
bool load(lua_State* L, const std::string& source, const char* name) {
    size_t size = 0;
    char* bytecode = luau_compile(source.data(), source.size(), nullptr, &size);
    const int status = luau_load(L, name, bytecode, size, 0);
    std::free(bytecode);
    return status == 0;
}

/// The function that sets the callbacks has no argument for them.
const luarequire_Configuration* opening = nullptr;

} // namespace

MemoryHost::MemoryHost() : L(luaL_newstate()) {
    luaL_openlibs(L);
    const luaL_Reg functions[] = {{"register", luarequire_registermodule},
                                  {"forget", luarequire_clearcacheentry},
                                  {"forgetAll", luarequire_clearcache},
                                  {nullptr, nullptr}};
    luaL_register(L, "_G", functions);
    lua_pushvalue(L, LUA_REGISTRYINDEX);
    lua_setglobal(L, "registry");
    lua_settop(L, 0);
    declareNavigation();
    declareContents();
    open();
}

MemoryHost::~MemoryHost() {
    lua_close(L);
}

void MemoryHost::declareNavigation() {
    callbacks.is_require_allowed = [](lua_State*, void*, const char* requirer) {
        return requirer[1] == '/';
    };
    callbacks.reset = [](lua_State*, void* self, const char* requirer) {
        of(self).trace_ += " reset";
        of(self).cursor = requirer + 1;
        return NAVIGATE_SUCCESS;
    };
    callbacks.jump_to_alias = [](lua_State*, void* self, const char* path) {
        of(self).trace_.append(" jump:").append(path);
        return of(self).moveTo(path);
    };
    callbacks.to_parent = [](lua_State*, void* self) {
        of(self).trace_ += " up";
        std::string& node = of(self).cursor;
        if (node.empty())
            return NAVIGATE_NOT_FOUND;
        node.erase(node.rfind('/'));
        return NAVIGATE_SUCCESS;
    };
    callbacks.to_child = [](lua_State*, void* self, const char* name) {
        of(self).trace_.append(" ").append(name);
        return of(self).moveTo(of(self).cursor + "/" + name);
    };
}

void MemoryHost::declareContents() {
    callbacks.is_module_present = [](lua_State*, void* self) {
        return of(self).files.contains(of(self).cursor);
    };
    callbacks.get_chunkname = [](lua_State*, void* self, auto... output) {
        return of(self).write("@" + of(self).cursor, output...);
    };
    callbacks.get_loadname = callbacks.get_cache_key = [](lua_State*, void* self, auto... output) {
        return of(self).write(of(self).cursor, output...);
    };
    callbacks.get_config_status = [](lua_State*, void* self) {
        MemoryHost& host = of(self);
        host.trace_ += " config?";
        const bool hasScript = host.files.contains(host.cursor + "/.config.luau");
        if (host.files.contains(host.cursor + "/.luaurc"))
            return hasScript ? CONFIG_AMBIGUOUS : CONFIG_PRESENT_JSON;
        return hasScript ? CONFIG_PRESENT_LUAU : CONFIG_ABSENT;
    };
    callbacks.get_config = [](lua_State*, void* self, auto... output) {
        MemoryHost& host = of(self);
        return host.write(host.files.lower_bound(host.cursor + "/.")->second, output...);
    };
    callbacks.load = [](lua_State* thread, void* self, const char*, const char* chunkName,
                        const char* node) {
        const int top = lua_gettop(thread);
        if (!load(thread, of(self).files[node], chunkName))
            lua_error(thread);
        if (lua_usesexport(thread, -1))
            luarequire_createplaceholder(thread);
        lua_call(thread, 0, LUA_MULTRET);
        return lua_gettop(thread) - top;
    };
}

void MemoryHost::open() {
    opening = &callbacks;
    const auto init = [](luarequire_Configuration* target) { *target = *opening; };
    luaopen_require(L, init, this);
    luarequire_pushproxyrequire(L, init, this);
    lua_setglobal(L, "proxyrequire");
}

std::string MemoryHost::run(const std::string& source, const std::string& from) {
    REQUIRE(load(L, source, ("@" + from).c_str()));
    lua_pcall(L, 0, LUA_MULTRET, 0);
    std::string results;
    for (int index = 1, count = lua_gettop(L); index <= count; ++index)
        results.append(index > 1 ? " " : "").append(luaL_tolstring(L, index, nullptr));
    lua_settop(L, 0);
    return results;
}

std::string MemoryHost::takeTrace() {
    return std::exchange(trace_, {}).erase(0, 1);
}

luarequire_NavigateResult MemoryHost::moveTo(const std::string& node) {
    cursor = node;
    const auto below = files.lower_bound(node + "/");
    const bool hasChildren = below != files.end() && below->first.starts_with(node + "/");
    return hasChildren || files.contains(node) ? NAVIGATE_SUCCESS : NAVIGATE_NOT_FOUND;
}

luarequire_WriteResult MemoryHost::write(std::string text, char* buffer, size_t capacity,
                                         size_t* size) const {
    if (endsTextWithZero)
        text += '\0';
    *size = text.size();
    if (text.size() > capacity)
        return WRITE_BUFFER_TOO_SMALL;
    text.copy(buffer, text.size());
    return WRITE_SUCCESS;
}

} // namespace kalua::test
