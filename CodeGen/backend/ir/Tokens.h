// The tokens of textual IR. A word is whatever is not space, punctuation, a string or a comment.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace kalua::backend {

struct Token {
    enum class Kind : uint8_t { Word, Punctuation, String, LineEnd, TextEnd };

    Kind kind;
    /// As written, so a string has its quotes.
    std::string_view text;
    uint32_t line;
    uint32_t column;

    /// Throws a ParseError at this position.
    [[noreturn]] void fail(const std::string& message) const;
    /// For messages.
    std::string describe() const;
    /// The bytes of a string.
    std::string unquote() const;
};

/// Blank lines give no token. The last two tokens are a LineEnd and the TextEnd.
std::vector<Token> tokenize(std::string_view text);

} // namespace kalua::backend
