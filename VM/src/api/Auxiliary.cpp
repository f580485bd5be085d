// The conveniences of lualib.h: setting up a state, metatables by name, and tracebacks.
#include "api/Text.h"
#include "execution/Calls.h"
#include "execution/Operations.h"

#include <cstdlib>

using namespace kalua::vm;
using namespace kalua::vm::api;

namespace {

void* reallocate(void* /*context*/, void* memory, size_t /*oldSize*/, size_t newSize) {
    if (newSize != 0)
        return std::realloc(memory, newSize);
    std::free(memory);
    return nullptr;
}

/// Pushes the table of a library, which the registry's `_LOADED` remembers.
void pushLibrary(lua_State* L, const char* library, int size) {
    luaL_findtable(L, LUA_REGISTRYINDEX, "_LOADED", 1);
    if (lua_getfield(L, -1, library) != LUA_TTABLE) {
        pop(L);
        if (luaL_findtable(L, LUA_GLOBALSINDEX, library, size) != nullptr)
            luaL_error(L, "name conflict for module '%s'", library);
        lua_pushvalue(L, -1);
        lua_setfield(L, -3, library);
    }
    lua_remove(L, -2);
}

Value metafieldOf(lua_State* L, Value value, const char* name) {
    Table* metatable = metatableOf(*L->global, value);
    return metatable != nullptr ? rawGetField(*L->global, metatable, newString(L, name))
                                : Value::nil();
}

} // namespace

lua_State* luaL_newstate() {
    return lua_newstate(reallocate, nullptr);
}

void luaL_sandbox(lua_State* L) {
    KALUA_ENTER(luaL_sandbox, L);
    noteChange(*L->global);
    Cursor cursor = 0;
    Value name{};
    Value library{};
    while (advance(L->environment, cursor, name, library))
        if (library.isTable())
            setReadOnly(L, library.asTable(), true);
    if (Table* stringMetatable = L->global->metatables[LUA_TSTRING])
        setReadOnly(L, stringMetatable, true);
    setReadOnly(L, L->environment, true);
}

void luaL_sandboxthread(lua_State* L) {
    KALUA_ENTER(luaL_sandboxthread, L);
    Table* metatable = newTable(L, 0, 1);
    rawSetField(L, metatable, L->global->names.of(Metamethod::Index), Value::of(L->environment));
    setReadOnly(L, metatable, true);
    Table* globals = newTable(L);
    setMetatable(L, globals, metatable);
    storeAt(L, LUA_GLOBALSINDEX, Value::of(globals));
}

void luaL_register(lua_State* L, const char* library, const luaL_Reg* functions) {
    KALUA_ENTER(luaL_register, L, library, functions);
    int count = 0;
    while (functions[count].name != nullptr)
        ++count;
    if (library != nullptr)
        pushLibrary(L, library, count);
    for (const luaL_Reg& entry : std::span(functions, static_cast<size_t>(count))) {
        lua_pushcfunction(L, entry.func, entry.name);
        lua_setfield(L, -2, entry.name);
    }
}

const char* luaL_findtable(lua_State* L, int index, const char* path, int sizeHint) {
    KALUA_ENTER(luaL_findtable, L, index, path, sizeHint);
    lua_pushvalue(L, index);
    for (std::string_view rest = path;;) {
        const size_t dot = rest.find('.');
        const bool isLast = dot == std::string_view::npos;
        String* name = pushText(L, rest.substr(0, dot));
        push(L, rawGetField(*L->global, tableAt(L, -2), name));
        if (L->top[-1].isNil()) {
            pop(L);
            lua_createtable(L, 0, isLast ? sizeHint : 1);
            setIndexed(L, valueToChange(L, -3), L->top[-2], L->top[-1], true);
        }
        const Value found = L->top[-1];
        L->top -= 3;
        if (!found.isTable())
            return rest.data();
        push(L, found);
        if (isLast)
            return nullptr;
        rest.remove_prefix(dot + 1);
    }
}

void luaL_where(lua_State* L, int level) {
    KALUA_ENTER(luaL_where, L, level);
    pushText(L, positionAt(L, level));
}

void luaL_traceback(lua_State* L, lua_State* thread, const char* message, int level) {
    KALUA_ENTER(luaL_traceback, L, thread, message, level);
    std::string text;
    text.reserve(LUA_BUFFERSIZE);
    if (message != nullptr)
        text.append(message).append(1, '\n');
    for (Frame frame = Frame::atLevel(thread, level).value_or(Frame{}); !frame.isBottom();
         frame.ascend(thread))
        if (frame.isLuau())
            describe(text, frame);
    pushText(L, text);
}

const char* luaL_typename(lua_State* L, int index) {
    KALUA_ENTER(luaL_typename, L, index);
    const Value value = peek(L, index);
    return isNone(value) ? lua_typename(L, LUA_TNONE)
                         : stableBytes(L, typeNameOf(*L->global, value));
}

const char* luaL_tolstring(lua_State* L, int index, size_t* size) {
    KALUA_ENTER(luaL_tolstring, L, index, size);
    pushNew(L, toDisplayString(L, valueAt(L, index)));
    return lua_tolstring(L, -1, size);
}

int luaL_newmetatable(lua_State* L, const char* name) {
    KALUA_ENTER(luaL_newmetatable, L, name);
    if (luaL_getmetatable(L, name) != LUA_TNIL)
        return 0;
    pop(L);
    lua_newtable(L);
    lua_pushvalue(L, -1);
    lua_setfield(L, LUA_REGISTRYINDEX, name);
    return 1;
}

int luaL_getmetafield(lua_State* L, int index, const char* name) {
    KALUA_ENTER(luaL_getmetafield, L, index, name);
    const Value field = metafieldOf(L, valueAt(L, index), name);
    if (!field.isNil())
        push(L, field);
    return !field.isNil();
}

int luaL_callmeta(lua_State* L, int index, const char* name) {
    KALUA_ENTER(luaL_callmeta, L, index, name);
    const Value object = valueAt(L, index);
    const Value method = metafieldOf(L, object, name);
    if (!method.isNil())
        push(L, callWith(L, method, {object}));
    return !method.isNil();
}
