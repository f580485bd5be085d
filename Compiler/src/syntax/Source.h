// Places in source text, and the error that ends a compilation.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <string>
#include <string_view>

namespace kalua::vm::syntax {

/// Both count from 1. Columns are in bytes.
struct Position {
    int32_t line = 1;
    int32_t column = 1;

    bool operator==(const Position&) const = default;
};

struct SourceError {
    Position position;
    std::string message;
};

/// Throws a SourceError. The message comes in pieces so that recursive callers need no room in
/// their frames to build it.
[[noreturn]] void fail(Position position, std::initializer_list<std::string_view> pieces);

} // namespace kalua::vm::syntax
