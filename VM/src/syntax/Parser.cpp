#include "syntax/Parser.h"

#include "syntax/ParseStatements.h"

namespace kalua::vm::syntax {

void parseChunk(std::string_view source, Chunk& chunk) {
    ParserState parser(source, chunk);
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
