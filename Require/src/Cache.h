// What a state remembers between calls of `require`.
#pragma once

#include "lua.h"

#include <string_view>

namespace kalua::require {

/// The stack while a module loads. Hosts know this layout.
enum Slot { kPath = 1, kCacheKey, kChunkName, kLoadName };

/// Each pushes a value and returns true, or pushes nothing.
bool pushRegisteredModule(lua_State* L, std::string_view path);
bool pushCachedModule(lua_State* L);
bool pushResultOfScript(lua_State* L, std::string_view source);

/// Caches the value on top of the stack. If a cycle has handed out a placeholder for the module,
/// that is filled and takes the value's place.
void keepModule(lua_State* L);

/// Withdraws the placeholder of a module that has given no value, if it has one.
void abandonModule(lua_State* L);

/// Remembers the top value for a .config.luau, which would cost a new state for each `require`.
void keepResultOfScript(lua_State* L, std::string_view source);

} // namespace kalua::require
