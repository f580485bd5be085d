// Text that several parts of the API put together.
#pragma once

#include "api/Stack.h"

#include <string>

namespace kalua::vm::api {

/// As `vsprintf`.
std::string formatText(const char* format, va_list arguments);

inline String* pushText(lua_State* L, std::string_view text) {
    return pushMade(
        L, [&] { return newString(L, text); });
}

/// Null if the function has none, or was compiled without names.
const char* nameOf(const Proto* proto);
const char* nameOf(Closure* closure);

/// "chunk:line: " for the function at `level`, or nothing if that has no line.
std::string positionAt(lua_State* L, int level);

/// Appends a line of a traceback.
void describe(std::string& text, const Frame& frame);

} // namespace kalua::vm::api
