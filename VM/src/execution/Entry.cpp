#include "execution/Entry.h"

#include "execution/Driver.h"

#include <cstdlib>

namespace kalua::vm::api {

int takeForHost(lua_State* L, const std::exception& error) {
    PendingErrors& errors = errorsOf(*L->global);
    if (errors.landing == nullptr)
        return captureError(L, error);
    errors.passing = std::current_exception();
    return LUA_OK;
}

void passToHost(lua_State* L, int status) {
    if (Landing* landing = errorsOf(*L->global).landing)
        system::jumpTo(landing->place);
    if (auto* panic = L->global->callbacks.panic) {
        touch(L, L);
        takeError(L, status);
        panic(L, status);
    }
    std::abort();
}

} // namespace kalua::vm::api
