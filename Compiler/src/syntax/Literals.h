// What the text of a literal means. Malformed ones end the compilation.
#pragma once

#include "syntax/Token.h"

#include <variant>

namespace kalua::vm::syntax {

constexpr bool isDigit(char c) {
    return c >= '0' && c <= '9';
}

constexpr bool isSpace(char c) {
    return c == ' ' || (c >= '\t' && c <= '\r');
}

/// An integer if the token ends in `i`.
std::variant<double, int64_t> numberOf(const Token& token);

/// The bytes of a string, or of a piece of an interpolation. They lie in the source if they are
/// written there as they are, and otherwise in `buffer`.
std::string_view stringOf(const Token& token, std::string& buffer);

} // namespace kalua::vm::syntax
