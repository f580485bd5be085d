// Errors for hosts that cannot take C++ exceptions (LUA_USE_LONGJMP).
//
// Within Kalua an error is an exception in every build, so that the VM's own destructors run. It is
// caught where the host entered the API (Entry.h), and passes over the host's frames with a
// `longjmp`, to where the VM had called the host. There it is thrown again. So those frames need no
// unwind tables, and none of the VM's is ever jumped over.
#pragma once

#include "execution/Errors.h"
#include "execution/Frames.h"
#include "system/Jumps.h"

#include <utility>

namespace kalua::vm {

inline constexpr bool kUsesLongjmp = LUA_USE_LONGJMP != 0;

/// Where errors land while the host's code runs above this frame.
class Landing {
public:
    explicit Landing(Global& global)
        : errors_(errorsOf(global)), outer_(std::exchange(errors_.landing, this)),
          wasInHost_(std::exchange(errors_.isInHost, true)) {}
    Landing(const Landing&) = delete;
    Landing& operator=(const Landing&) = delete;
    ~Landing() {
        errors_.landing = outer_;
        errors_.isInHost = wasInHost_;
    }

    std::jmp_buf place;

private:
    PendingErrors& errors_;
    Landing* outer_;
    bool wasInHost_;
};

template <typename Function, typename... Arguments>
[[gnu::noinline]] auto callWithLanding(Global& global, Function function, Arguments... arguments) {
    Landing landing(global);
    if (KALUA_SET_JUMP(landing.place) != 0)
        std::rethrow_exception(std::exchange(errorsOf(global).passing, nullptr));
    return function(arguments...);
}

/// Every call of a host's function that may raise an error goes through this, or the next.
template <typename Function, typename... Arguments>
[[gnu::always_inline]] inline auto callForeign(Global& global, Function function,
                                               Arguments... arguments) {
    if constexpr (kUsesLongjmp)
        return callWithLanding(global, function, arguments...);
    else
        return function(arguments...);
}

template <typename Function, typename... Arguments>
[[gnu::always_inline]] inline auto callForeign(Function* function, lua_State* L,
                                               Arguments... arguments) {
    return callForeign(*L->global, function, L, arguments...);
}

/// Calls a C function, which may be Kalua's own.
[[gnu::always_inline]] inline int runHost(lua_State* L, Closure* closure) {
    const Closure::Host& host = closure->host();
    return kUsesLongjmp && host.isForeign ? callForeign(host.function, L) : host.function(L);
}

/// The same for the continuation of the top frame.
inline int runContinuation(lua_State* L, int status) {
    const Closure::Host& host = closureAt(L->base)->host();
    return kUsesLongjmp && host.isForeign ? callForeign(host.continuation, L, status)
                                          : host.continuation(L, status);
}

} // namespace kalua::vm
