// Small conveniences over the C API that every command needs.
#pragma once

#include "lua.h"

#include <memory>
#include <string_view>

namespace kalua::cli {

struct StateCloser {
    void operator()(lua_State* L) const { lua_close(L); }
};
using OwnedState = std::unique_ptr<lua_State, StateCloser>;

/// A state with the standard libraries, which is not yet sandboxed.
OwnedState newState(lua_Alloc allocate = nullptr, void* allocator = nullptr);

/// The string or number at `index`, or nothing. It lives as long as the value does.
std::string_view toText(lua_State* L, int index);

/// Raises `message` as it is, without a position.
[[noreturn]] void raiseError(lua_State* L, std::string_view message);

} // namespace kalua::cli
