// A program as it is handed to a state: source text, or the bytecode of a .luauc file.
#pragma once

#include "Path.h"

#include "lua.h"
#include "luacode.h"

#include <string>
#include <string_view>

namespace kalua::cli {

/// How the names of the chunks of `-e` start.
inline constexpr std::string_view kCommandLineChunk = "=(command line";

struct Chunk {
    std::string name; ///< for `luau_load`
    std::string content;
    bool isBytecode = false;
    bool isFile = false;
};

/// The file's extension says what it holds. Throws `std::runtime_error`, with the cause, if it
/// cannot be read or plainly holds something else.
Chunk readChunk(const Path& path);

/// An error in the source is part of the result, and loading that reports it.
std::string bytecodeOf(const Chunk& chunk, lua_CompileOptions options);

/// Pushes the function and returns true, or pushes the message and returns false.
bool loadBytecode(lua_State* L, const std::string& chunkName, std::string_view bytecode);

} // namespace kalua::cli
