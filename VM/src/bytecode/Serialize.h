// A module as bytes: the hand-off from `luau_compile` to `luau_load`. It is not a storage format,
// so bytes from any other build, and damaged ones, are refused. The checksum catches accidents; it
// does not make bytecode from an untrusted source safe to run.
#pragma once

#include "bytecode/Module.h"

#include <string>
#include <string_view>
#include <variant>

namespace kalua::vm::bytecode {

std::string serialize(const Module& module);

/// A compile error in place of bytecode: a zero byte, then `message`, which reads ":LINE: text".
std::string serializeError(std::string_view message);

/// Whether the bytes start as those of `serialize` or `serializeError` do. Upstream's compiler
/// writes its errors in the same way, and its bytecode starts with a higher number.
constexpr bool isKaluas(std::string_view bytes) {
    return bytes.starts_with('\0') || bytes.starts_with('\1');
}

/// The module, or a message to be written straight after the chunk's name: ":LINE: text" for a
/// compile error, and ": text" for bytes that are refused.
std::variant<Module, std::string> deserialize(std::string_view bytes);

} // namespace kalua::vm::bytecode
