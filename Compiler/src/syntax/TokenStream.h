// The parser's view of the text: the current token, one more on request, and the errors that
// name them.
#pragma once

#include "syntax/Lexer.h"

#include <optional>

namespace kalua::vm::syntax {

/// A token that awaits its partner.
struct Opener {
    TokenKind kind = TokenKind::EndOfFile;
    Position position{0, 0};
};

class TokenStream {
public:
    explicit TokenStream(std::string_view source) : lexer_(source) { advance(); }

    [[nodiscard]] const Token& current() const { return token_; }
    [[nodiscard]] TokenKind kind() const { return token_.kind; }
    [[nodiscard]] Position position() const { return token_.position; }
    [[nodiscard]] std::string_view text() const { return token_.text; }
    /// The line on which the token before the current one ends.
    [[nodiscard]] int32_t previousEndLine() const { return previousEndLine_; }
    [[nodiscard]] bool at(TokenKind kind) const { return token_.kind == kind; }
    [[nodiscard]] bool atWord(std::string_view word) const {
        return at(TokenKind::Name) && token_.text == word;
    }
    const Token& peek();

    void advance();
    bool accept(TokenKind kind);
    /// Takes the current token, whatever it is.
    Opener open();
    Opener expect(TokenKind kind, std::string_view context);
    std::string_view expectName(std::string_view context);
    void close(TokenKind kind, Opener opener, std::string_view advice = {});
    void closeBlock(TokenKind kind, Opener opener);

    [[noreturn]] void failHere(std::string_view message) const;
    [[noreturn]] void failOnToken(std::string_view before, std::string_view after = {}) const;
    [[noreturn]] void failExpecting(std::string_view what, std::string_view context) const;

private:
    Lexer lexer_;
    Token token_;
    std::optional<Token> lookahead_;
    int32_t tokenEndLine_ = 1;
    int32_t previousEndLine_ = 1;
    /// The latest block whose `end` is not below its start: a likely cause if one goes missing.
    Opener misaligned_;
};

} // namespace kalua::vm::syntax
