#include "syntax/TokenStream.h"

namespace kalua::vm::syntax {

const Token& TokenStream::peek() {
    if (!lookahead_)
        lookahead_ = lexer_.next();
    return *lookahead_;
}

void TokenStream::advance() {
    previousEndLine_ = tokenEndLine_;
    token_ = lookahead_ ? *lookahead_ : lexer_.next();
    tokenEndLine_ = lexer_.currentLine();
    lookahead_.reset();
}

bool TokenStream::accept(TokenKind kind) {
    if (!at(kind))
        return false;
    advance();
    return true;
}

Opener TokenStream::open() {
    const Opener opener{token_.kind, token_.position};
    advance();
    return opener;
}

Opener TokenStream::expect(TokenKind kind, std::string_view context) {
    if (!at(kind))
        failExpecting(describe({kind, {}, spellingOf(kind)}), context);
    return open();
}

std::string_view TokenStream::expectName(std::string_view context) {
    if (!at(TokenKind::Name))
        failExpecting("identifier", context);
    const std::string_view name = token_.text;
    advance();
    return name;
}

void TokenStream::close(TokenKind kind, Opener opener, std::string_view advice) {
    if (accept(kind))
        return;
    const bool sameLine = opener.position.line == token_.position.line;
    fail(token_.position, {"Expected '", spellingOf(kind), "' (to close '", spellingOf(opener.kind),
                           sameLine ? "' at column " : "' at line ",
                           std::to_string(sameLine ? opener.position.column : opener.position.line),
                           "), got ", describe(token_), advice});
}

void TokenStream::closeBlock(TokenKind kind, Opener opener) {
    const Position start = opener.position;
    std::string advice;
    if (!at(kind) && misaligned_.position.line > start.line)
        advice.append("; did you forget to close '")
            .append(spellingOf(misaligned_.kind))
            .append("' at line ")
            .append(std::to_string(misaligned_.position.line))
            .append("?");
    if (token_.position.line != start.line && token_.position.column != start.column &&
        start.line > misaligned_.position.line)
        misaligned_ = opener;
    close(kind, opener, advice);
}

void TokenStream::failHere(std::string_view message) const {
    fail(token_.position, {message});
}

void TokenStream::failOnToken(std::string_view before, std::string_view after) const {
    fail(token_.position, {before, describe(token_), after});
}

void TokenStream::failExpecting(std::string_view what, std::string_view context) const {
    fail(token_.position, {"Expected ", what, context.empty() ? "" : " when parsing ", context,
                           ", got ", describe(token_)});
}

} // namespace kalua::vm::syntax
