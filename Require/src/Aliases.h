// Reading the aliases of a configuration, which comes in two forms.
//
// Both readers push a table from a name, in lower case and without its `@`, to the path that it
// stands for. They refuse the `require` if the text is not valid, and call it `file` in saying so.
#pragma once

#include "lua.h"

#include <algorithm>
#include <string_view>

namespace kalua::require {

void pushAliasesOfLuaurc(lua_State* L, std::string_view text, std::string_view file);

/// A negative `timeLimit`, in milliseconds, means none.
void pushAliasesOfScript(lua_State* L, std::string_view text, std::string_view file, int timeLimit);

inline bool isAliasName(std::string_view name) {
    const auto isAllowed = [](char c) {
        return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') ||
               c == '-' || c == '_' || c == '.';
    };
    return !name.empty() && name != "." && name != ".." &&
           std::ranges::all_of(name.substr(name.starts_with('@') ? 1 : 0), isAllowed);
}

} // namespace kalua::require
