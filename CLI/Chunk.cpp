#include "Chunk.h"

#include "Files.h"

#include <cstdlib>
#include <memory>
#include <new>
#include <stdexcept>

namespace kalua::cli {

namespace {

/// Bytecode starts with a small number, or with a zero and the position of a compile error. Some of
/// upstream's versions read as white space, but another small number follows them. No source starts
/// in any of these ways.
bool startsAsBytecode(std::string_view bytes) {
    const auto isSpace = [](char c) { return c >= '\t' && c <= '\r'; };
    const auto isSmallNumber = [&](char c) { return c > 0 && c < ' ' && !isSpace(c); };
    return bytes.size() >= 2 &&
           (isSmallNumber(bytes[0]) || (isSpace(bytes[0]) && isSmallNumber(bytes[1])) ||
            (bytes[0] == '\0' && bytes[1] == ':'));
}

} // namespace

Chunk readChunk(const Path& path) {
    const auto failure = [&](const char* problem) {
        return std::runtime_error(displayName(path) + problem);
    };
    std::string bytes = readBytes(path);
    if (path.extension() != ".luauc") {
        if (startsAsBytecode(bytes))
            throw failure(" holds bytecode, which is read only from a file named *.luauc");
        return {chunkName(path), sourceFrom(std::move(bytes)), false, path != kStandardInput};
    }

    if (bytes.empty())
        throw failure(" is empty, but a .luauc file must hold bytecode");
    if (!startsAsBytecode(bytes) && bytes.find('\0') == std::string::npos)
        throw failure(" holds text, but a .luauc file must hold bytecode; name source *.luau");
    return {chunkName(path), std::move(bytes), true, true};
}

std::string bytecodeOf(const Chunk& chunk, lua_CompileOptions options) {
    if (chunk.isBytecode)
        return chunk.content;
    size_t size = 0;
    const std::unique_ptr<char, void (*)(void*)> bytecode(
        luau_compile(chunk.content.data(), chunk.content.size(), &options, &size), std::free);
    if (!bytecode)
        throw std::bad_alloc();
    return {bytecode.get(), size};
}

bool loadBytecode(lua_State* L, const std::string& chunkName, std::string_view bytecode) {
    return luau_load(L, chunkName.c_str(), bytecode.data(), bytecode.size(), 0) == 0;
}

} // namespace kalua::cli
