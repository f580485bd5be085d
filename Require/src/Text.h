// Strings that live on a thread's stack.
//
// An error may leave this library by `longjmp`, so none of its frames may own anything. Text is
// therefore kept in Luau strings and passed as views, which last while the value is on the stack.
#pragma once

#include "lua.h"

#include <initializer_list>
#include <string_view>

namespace kalua::require {

using Pieces = std::initializer_list<std::string_view>;

std::string_view textAt(lua_State* L, int index);

/// These give a view of what they push, which a zero byte follows.
std::string_view pushText(lua_State* L, std::string_view text);
std::string_view pushJoined(lua_State* L, Pieces pieces);
std::string_view pushLowerCase(lua_State* L, std::string_view text);
std::string_view pushWithForwardSlashes(lua_State* L, std::string_view text);

/// Raises an error without a position.
[[noreturn]] void raise(lua_State* L, Pieces message);

/// Raises the reason why the path at index 1 leads nowhere.
[[noreturn]] void refuse(lua_State* L, Pieces reason);

/// Pushes the table of this name in the registry, which is made on first use.
void pushRegistryTable(lua_State* L, const char* name);

} // namespace kalua::require
