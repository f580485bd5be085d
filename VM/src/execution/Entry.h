// The way into the API where errors must not leave it as exceptions; see Landing.h.
//
// Each function of the API starts with KALUA_ENTER, unless tools/structure.py knows that it can
// neither raise an error nor run any code. In other builds that is nothing.
#pragma once

#include "execution/Landing.h"
#include "lualib.h"

namespace kalua::vm::api {

inline lua_State* stateOf(lua_State* L) {
    return L;
}
inline lua_State* stateOf(const luaL_Strbuf* builder) {
    return builder->L;
}

inline bool isCalledByHost(lua_State* L) {
    return kUsesLongjmp && errorsOf(*L->global).isInHost;
}

/// Takes the exception that is being handled. Gives its status if nothing protects against it.
int takeForHost(lua_State* L, const std::exception& error);
/// Jumps to the landing, or else calls the `panic` callback and aborts.
[[noreturn]] void passToHost(lua_State* L, int status);

/// Runs the work of an API function.
template <typename Work>
auto enter(lua_State* L, Work work) {
    if (!isCalledByHost(L))
        return work();
    struct Inside {
        bool& isInHost;
        ~Inside() { isInHost = true; }
    };
    int status = LUA_OK;
    {
        const Inside inside{errorsOf(*L->global).isInHost};
        inside.isInHost = false;
        try {
            return work();
        } catch (const std::exception& error) {
            status = takeForHost(L, error);
        }
    }
    passToHost(L, status);
}

/// The same for one that always raises an error.
template <typename Work>
[[noreturn]] void enterToRaise(lua_State* L, Work work) {
    enter(L, work);
    __builtin_unreachable();
}

} // namespace kalua::vm::api

/// Calls the function that it stands in again, this time from inside.
#define KALUA_ENTER(function, first, ...)                                                          \
    if (::kalua::vm::api::isCalledByHost(::kalua::vm::api::stateOf(first)))                        \
    return ::kalua::vm::api::enter(::kalua::vm::api::stateOf(first),                               \
                                   [&] { return function(first __VA_OPT__(, ) __VA_ARGS__); })
