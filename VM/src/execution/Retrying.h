// What work does when the host refuses it memory.
#pragma once

#include "execution/Errors.h"

namespace kalua::vm {

/// For work at a safepoint that has no effect until its last allocation: if the host refuses the
/// memory, collects all garbage and does the work again.
template <typename Work>
auto collectingIfRefused(lua_State* L, Work work) {
    Global& global = *L->global;
    const uint32_t changes = global.changes;
    try {
        return work();
    } catch (const LuaError& error) {
        if (error.status != LUA_ERRMEM || global.changes != changes || !global.collector.mayRun())
            throw;
    }
    global.collector.collectAll();
    return work();
}

/// For work that cannot collect: gives `refusal` rather than raise an error for lack of memory.
template <typename Result, typename Work>
Result unlessRefused(Result refusal, Work work) {
    try {
        return work();
    } catch (const LuaError& error) {
        if (error.status != LUA_ERRMEM)
            throw;
    }
    return refusal;
}

} // namespace kalua::vm
