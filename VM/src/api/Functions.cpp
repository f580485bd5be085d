// Loading and calling functions.
#include "api/Text.h"
#include "bytecode/Serialize.h"
#include "execution/Driver.h"
#include "execution/Loader.h"
#include "instrument/Instrumentation.h"
#include "upstream/Translate.h"

#include <algorithm>

using namespace kalua::vm;
using namespace kalua::vm::api;

namespace {

int handlerIndex(lua_State* L, int handler) {
    assert(!lua_ispseudo(handler));
    return handler < 0 ? lua_absindex(L, handler) : handler;
}

/// Or what to write after the chunk's name.
std::variant<bytecode::Module, std::string> moduleOf(std::string_view bytes) {
    if (bytes.empty())
        return ": bytecode is empty";
    if (bytecode::isKaluas(bytes))
        return bytecode::deserialize(bytes);
    auto translated = upstream::translate(bytes);
    if (auto* problem = std::get_if<std::string>(&translated))
        problem->insert(0, ": ");
    return translated;
}

/// Gives its status. It needs no memory.
int pushCaughtError(lua_State* L, const std::exception& error) {
    const int status = captureError(L, error);
    touch(L, L);
    takeError(L, status);
    return status;
}

} // namespace

int luau_load(lua_State* L, const char* chunkName, const char* bytecode, size_t size,
              int environment) {
    KALUA_ENTER(luau_load, L, chunkName, bytecode, size, environment);
    const Doing loading(L->global->observation, Activity::Loader);
    try {
        const auto loaded = moduleOf({bytecode, size});
        if (const auto* problem = std::get_if<std::string>(&loaded)) {
            pushText(L, shortSource(chunkName) + *problem);
            return 1;
        }
        Table* globals = environment == 0 ? L->environment : tableToChange(L, environment);
        const auto& module = std::get<bytecode::Module>(loaded);
        Instrumentation* counts = instrumentationOf(*L->global).get();
        pushMade(L, [&] {
            return counts != nullptr ? counts->load(L, module, chunkName, globals)
                                     : loadModule(L, module, chunkName, globals);
        });
        return 0;
    } catch (const std::exception& error) {
        pushCaughtError(L, error);
        return 1;
    }
}

void lua_clonefunction(lua_State* L, int index) {
    KALUA_ENTER(lua_clonefunction, L, index);
    Closure* original = luauFunctionAt(L, index);
    Closure* copy = newClosure(L, original->proto, original->environment);
    std::copy_n(original->upvalues(), original->upvalueCount, copy->upvalues());
    setEnvironment(L, copy, L->environment);
    pushNew(L, copy);
}

int lua_usesexport(lua_State* L, int index) {
    KALUA_ENTER(lua_usesexport, L, index);
    return lua_isLfunction(L, index) != 0 && luauFunctionAt(L, index)->proto->usesExport;
}

void lua_getfenv(lua_State* L, int index) {
    KALUA_ENTER(lua_getfenv, L, index);
    const Value owner = peek(L, index);
    if (const auto* thread = objectOf<lua_State>(owner))
        push(L, Value::of(thread->environment));
    else
        push(L, owner.isFunction() ? Value::of(owner.asClosure()->environment) : Value::nil());
}

int lua_setfenv(lua_State* L, int index) {
    KALUA_ENTER(lua_setfenv, L, index);
    const Value owner = valueToChange(L, index);
    auto* thread = objectOf<lua_State>(owner);
    if (thread != nullptr) {
        thread->environment = tableToChange(L, -1);
        touch(L, thread);
    } else if (owner.isFunction()) {
        setEnvironment(L, owner.asClosure(), tableToChange(L, -1));
    }
    pop(L);
    return thread != nullptr || owner.isFunction();
}

void lua_call(lua_State* L, int arguments, int results) {
    KALUA_ENTER(lua_call, L, arguments, results);
    assert(arguments < lua_gettop(L));
    beforeAllocating(L);
    if (Link::fits(results)) [[likely]]
        return call(L, arguments, results);
    const int height = lua_gettop(L) - arguments - 1;
    call(L, arguments, LUA_MULTRET);
    lua_settop(L, height + results);
}

int lua_pcall(lua_State* L, int arguments, int results, int handler) {
    KALUA_ENTER(lua_pcall, L, arguments, results, handler);
    assert(arguments < lua_gettop(L));
    beforeAllocating(L);
    if (Link::fits(results)) [[likely]]
        return protectedCall(L, arguments, results, handlerIndex(L, handler));
    const int height = lua_gettop(L) - arguments - 1;
    const int status = protectedCall(L, arguments, LUA_MULTRET, handlerIndex(L, handler));
    if (status == LUA_OK)
        lua_settop(L, height + results);
    return status;
}

int lua_cpcall(lua_State* L, lua_CFunction function, void* context) {
    KALUA_ENTER(lua_cpcall, L, function, context);
    const int height = lua_gettop(L);
    try {
        if (lua_checkstack(L, 2) == 0)
            raiseError(L, "stack limit");
        lua_pushcfunction(L, function, nullptr);
        lua_pushlightuserdata(L, context);
    } catch (const LuaError& error) {
        lua_settop(L, height);
        return pushCaughtError(L, error);
    }
    return protectedCall(L, 1, 0, 0);
}

int lua_callyieldable(lua_State* L, int arguments, int results) {
    KALUA_ENTER(lua_callyieldable, L, arguments, results);
    return requestCall(L, arguments, results, false, 0);
}

int lua_pcallyieldable(lua_State* L, int arguments, int results, int handler) {
    KALUA_ENTER(lua_pcallyieldable, L, arguments, results, handler);
    return requestCall(L, arguments, results, true, handlerIndex(L, handler));
}

void lua_error(lua_State* L) {
    enterToRaise(
        L, [&] { raiseValue(L, valueAt(L, -1)); });
}
