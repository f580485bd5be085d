// Loading and calling functions.
#include "api/Text.h"
#include "bytecode/Serialize.h"
#include "instrument/Instrumentation.h"
#include "runtime/Calls.h"

#include <algorithm>

using namespace kalua::vm;
using namespace kalua::vm::api;

namespace {

int handlerIndex(lua_State* L, int handler) {
    assert(!lua_ispseudo(handler));
    return handler < 0 ? lua_absindex(L, handler) : handler;
}

/// Inside a catch block: pushes the error and gives its status. It needs no memory for that.
int pushCaughtError(lua_State* L) {
    const int status = captureError(L);
    touch(L, L);
    *L->top++ = L->global->error;
    return status;
}

/// Null for a value that has no environment.
Table** environmentSlotOf(Value value) {
    if (value.isFunction())
        return &value.asClosure()->environment;
    auto* thread = objectOf<lua_State>(value);
    return thread != nullptr ? &thread->environment : nullptr;
}

} // namespace

int luau_load(lua_State* L, const char* chunkName, const char* bytecode, size_t size,
              int environment) {
    beforeAllocating(L);
    try {
        const auto loaded = bytecode::deserialize({bytecode, size});
        if (const auto* problem = std::get_if<std::string>(&loaded)) {
            pushText(L, shortSource(chunkName) + *problem);
            return 1;
        }
        Table* globals = environment == 0 ? L->environment : tableAt(L, environment);
        const auto& module = std::get<bytecode::Module>(loaded);
        Instrumentation* counts = L->global->instrumentation.get();
        pushNew(L, counts != nullptr ? counts->load(L, module, chunkName, globals)
                                     : loadModule(L, module, chunkName, globals));
        return 0;
    } catch (const std::exception&) {
        pushCaughtError(L);
        return 1;
    }
}

void lua_clonefunction(lua_State* L, int index) {
    Closure* original = luauFunctionAt(L, index);
    Closure* copy = newClosure(L, original->proto, L->environment);
    std::copy_n(original->upvalues(), original->upvalueCount, copy->upvalues());
    if (copy->environment != original->environment)
        forgetEnvironment(*L->global, copy->proto);
    pushNew(L, copy);
}

int lua_usesexport(lua_State* L, int index) {
    return lua_isLfunction(L, index) != 0 && luauFunctionAt(L, index)->proto->usesExport;
}

void lua_getfenv(lua_State* L, int index) {
    Table** slot = environmentSlotOf(peek(L, index));
    push(L, tableOrNil(slot != nullptr ? *slot : nullptr));
}

int lua_setfenv(lua_State* L, int index) {
    const Value owner = peek(L, index);
    Table** slot = environmentSlotOf(owner);
    if (slot != nullptr) {
        if (owner.isFunction() && *slot != tableAt(L, -1))
            forgetEnvironment(*L->global, owner.asClosure()->proto);
        *slot = tableAt(L, -1);
        touch(L, owner.asObject());
    }
    pop(L);
    return slot != nullptr;
}

void lua_call(lua_State* L, int arguments, int results) {
    assert(arguments < lua_gettop(L));
    beforeAllocating(L);
    call(L, arguments, results);
}

int lua_pcall(lua_State* L, int arguments, int results, int handler) {
    assert(arguments < lua_gettop(L));
    beforeAllocating(L);
    return protectedCall(L, arguments, results, handlerIndex(L, handler));
}

int lua_cpcall(lua_State* L, lua_CFunction function, void* context) {
    const int height = lua_gettop(L);
    try {
        if (lua_checkstack(L, 2) == 0)
            raiseError(L, "stack limit");
        lua_pushcfunction(L, function, nullptr);
        lua_pushlightuserdata(L, context);
    } catch (const LuaError&) {
        lua_settop(L, height);
        return pushCaughtError(L);
    }
    return protectedCall(L, 1, 0, 0);
}

int lua_callyieldable(lua_State* L, int arguments, int results) {
    return requestCall(L, arguments, results, false, 0);
}

int lua_pcallyieldable(lua_State* L, int arguments, int results, int handler) {
    return requestCall(L, arguments, results, true, handlerIndex(L, handler));
}

void lua_error(lua_State* L) {
    raiseValue(L, valueAt(L, -1));
}
