// Raising errors. An error is a C++ exception, so that hosts' destructors run. It leaves the frames
// on the VM stack as they were, for a handler or a traceback to read.
#pragma once

#include "runtime/State.h"

#include <exception>
#include <string>

namespace kalua::vm {

/// The error's value is in `Global::error`.
class LuaError : public std::exception {
public:
    LuaError(lua_State* raiser, int code) : thread(raiser), status(code) {}
    [[nodiscard]] const char* what() const noexcept override;

    lua_State* thread;
    int status;
};

[[noreturn]] void raiseValue(lua_State* L, Value error, int status = LUA_ERRRUN);
[[noreturn]] void raiseOutOfMemory(lua_State* L);
/// Puts "chunk:line: " in front if the frame `level` calls down is a Luau function's.
[[noreturn]] void raiseError(lua_State* L, std::string_view message, int level = 0);
[[noreturn]] void raiseReadOnly(lua_State* L);

/// Inside a catch block: makes the exception, which may be a host's, the pending error, and gives
/// its status.
int captureError(lua_State* L);

/// A chunk's name as messages show it.
std::string shortSource(std::string_view chunkName);

} // namespace kalua::vm
