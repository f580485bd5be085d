// Cuts source text into tokens. It finds where literals end; Literals.h says what they mean.
#pragma once

#include "syntax/Token.h"

#include <vector>

namespace kalua::vm::syntax {

class Lexer {
public:
    /// Passes over a byte order mark and a `#!` line, and refuses UTF-16.
    explicit Lexer(std::string_view text);

    Token next();

    /// The line on which the latest token ends.
    [[nodiscard]] int32_t currentLine() const { return line; }

private:
    [[nodiscard]] bool atEnd() const { return offset >= source.size(); }
    [[nodiscard]] char peek(size_t ahead = 0) const {
        return offset + ahead < source.size() ? source[offset + ahead] : '\0';
    }
    void advance();
    void skipLine();
    void skipWord();
    void skipEscape();
    [[nodiscard]] int longBracketLevel() const;
    bool skipLongBracket(int level);

    TokenKind scan();
    TokenKind scanNumber();
    TokenKind scanQuotedString();
    TokenKind scanInterpolation(TokenKind beforeBrace, TokenKind beforeBacktick);

    std::string_view source;
    size_t offset = 0;
    size_t lineStart = 0;
    int32_t line = 1;
    /// For each open brace, whether its partner goes back into an interpolated string.
    std::vector<bool> braces;
};

} // namespace kalua::vm::syntax
