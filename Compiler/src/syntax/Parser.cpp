#include "syntax/Parser.h"

#include "syntax/ParseStatements.h"

namespace kalua::vm::syntax {

namespace {

bool hasNativeDirective(std::string_view comments) {
    constexpr std::string_view kDirective = "--!native";
    for (size_t at = 0; (at = comments.find(kDirective, at)) != std::string_view::npos;) {
        at += kDirective.size();
        if (at == comments.size() || comments[at] <= ' ')
            return true;
    }
    return false;
}

} // namespace

void parseChunk(std::string_view source, Chunk& chunk) {
    ParserState parser(source, chunk);
    const bool isEmpty = parser.tokens.at(TokenKind::EndOfFile);
    chunk.asksForNative = hasNativeDirective(
        isEmpty ? source : source.substr(0, parser.tokens.text().data() - source.data()));
    Statements body;
    parseStatements(parser, body);
    if (!parser.tokens.at(TokenKind::EndOfFile))
        parser.tokens.failExpecting("<eof>", {});
    parser.exports.finish(body, parser.tokens.position());

    auto* main = parser.tree.make<Function>({});
    main->isVararg = true;
    main->body = parser.tree.list(body);
    main->end = parser.tokens.position();
    chunk.main = main;
}

} // namespace kalua::vm::syntax
