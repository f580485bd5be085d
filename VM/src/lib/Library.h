// Putting functions into libraries.
#pragma once

#include "execution/Retrying.h"
#include "lib/Arguments.h"

namespace kalua::vm::lib {

struct Export {
    const char* name;
    lua_CFunction function;
    lua_Continuation continuation = nullptr;
};

/// For a function whose result may be large, and which does nothing but make it.
template <lua_CFunction function>
int makingRoom(lua_State* L) {
    const int count = argumentCount(L);
    collectIfDue(L);
    return collectingIfRefused(L, [&] {
        L->top = L->base + count;
        return function(L);
    });
}

/// Pushes the global table `name`, or the globals themselves if it is empty, with `exports` added,
/// and the functions that the table of builtins defines for it.
void openLibrary(lua_State* L, const char* name, std::span<const Export> exports);

/// Sets a field of the table on top of the stack.
void setField(lua_State* L, const char* name, Value value);

Closure* newFunction(lua_State* L, const Export& function,
                     std::initializer_list<Value> upvalues = {});

/// The position of the function `level` calls up, if it has one, followed by `message`.
Value withPosition(lua_State* L, int level, Value message);

} // namespace kalua::vm::lib
