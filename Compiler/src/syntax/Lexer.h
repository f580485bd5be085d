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
    [[nodiscard]] int32_t currentLine() const { return line_; }

private:
    [[nodiscard]] bool atEnd() const { return offset_ >= source_.size(); }
    [[nodiscard]] char peek(size_t ahead = 0) const {
        return offset_ + ahead < source_.size() ? source_[offset_ + ahead] : '\0';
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

    std::string_view source_;
    size_t offset_ = 0;
    size_t lineStart_ = 0;
    int32_t line_ = 1;
    /// For each open brace, whether its partner goes back into an interpolated string.
    std::vector<bool> braces_;
};

} // namespace kalua::vm::syntax
