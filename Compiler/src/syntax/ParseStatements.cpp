#include "syntax/ParseStatements.h"

#include "syntax/ParseDeclarations.h"
#include "syntax/ParseExpressions.h"
#include "syntax/ParseTypes.h"

namespace kalua::vm::syntax {
namespace {

bool endsBlock(TokenKind kind) {
    using enum TokenKind;
    return kind == EndOfFile || kind == End || kind == Else || kind == Elseif || kind == Until;
}

/// Whether a name followed by this token is the start of a call or an assignment.
bool continuesName(TokenKind kind) {
    using enum TokenKind;
    for (const TokenKind candidate :
         {LeftParen, Dot, Assign, LeftBracket, Colon, Comma, LeftBrace, QuotedString, LongString,
          Less, PlusAssign, MinusAssign, StarAssign, SlashAssign, DoubleSlashAssign, PercentAssign,
          CaretAssign, DoubleDotAssign})
        if (kind == candidate)
            return true;
    return false;
}

// Inlined, the locals of all these rules would be on the stack at every level of nesting.

[[gnu::noinline]] const Statement* parseIf(ParserState& parser) {
    TokenStream& tokens = parser.tokens;
    const Position start = tokens.position();
    std::vector<If::Arm> arms;
    Opener opener;
    do {
        const Position position = tokens.open().position;
        const Expression* condition = parseCondition(parser);
        opener = tokens.expect(TokenKind::Then, "if statement");
        arms.push_back({condition, parseBlock(parser), position});
    } while (tokens.at(TokenKind::Elseif));
    Block otherwise;
    const bool hasElse = tokens.at(TokenKind::Else);
    if (hasElse) {
        opener = tokens.open();
        otherwise = parseBlock(parser);
    }
    tokens.closeBlock(TokenKind::End, opener);
    return parser.tree.make<If>(start, parser.tree.list(arms), otherwise, hasElse);
}

Block parseLoopBody(ParserState& parser, Variables variables) {
    NameResolver& names = parser.names;
    const Opener keyword =
        parser.tokens.expect(TokenKind::Do, variables.empty() ? "while loop" : "for loop");
    const size_t outerSize = names.openScope();
    NameResolver::Loop loop;
    NameResolver::Loop* outer = names.enterLoop(loop);
    for (Variable* variable : variables)
        names.declare(variable);
    const Block body = parseBlock(parser);
    names.leaveLoop(outer);
    names.closeScope(outerSize);
    parser.tokens.closeBlock(TokenKind::End, keyword);
    return body;
}

[[gnu::noinline]] const Statement* parseWhile(ParserState& parser) {
    const Position start = parser.tokens.open().position;
    const Expression* condition = parseCondition(parser);
    return parser.tree.make<While>(start, condition, parseLoopBody(parser, {}));
}

[[gnu::noinline]] const Statement* parseRepeat(ParserState& parser) {
    NameResolver& names = parser.names;
    const Opener keyword = parser.tokens.open();
    const size_t outerSize = names.openScope();
    NameResolver::Loop loop;
    NameResolver::Loop* outer = names.enterLoop(loop);
    Statements body;
    parseStatements(parser, body);
    names.leaveLoop(outer);
    parser.tokens.closeBlock(TokenKind::Until, keyword);

    names.markSkipped(outerSize, loop);
    const Expression* condition = parseCondition(parser);
    names.closeScope(outerSize);
    return parser.tree.make<Repeat>(keyword.position, parser.tree.list(body), condition);
}

[[gnu::noinline]] const Statement* parseDo(ParserState& parser) {
    const Opener keyword = parser.tokens.open();
    const Block body = parseBlock(parser);
    parser.tokens.closeBlock(TokenKind::End, keyword);
    return uncounted(parser.tree.make<Do>(keyword.position, body));
}

[[gnu::noinline]] const Statement* parseFor(ParserState& parser) {
    TokenStream& tokens = parser.tokens;
    TreeBuilder& tree = parser.tree;
    const Position start = tokens.open().position;
    const Variables variables = parseVariables(parser);
    if (variables.size() == 1 && tokens.accept(TokenKind::Assign)) {
        std::vector<const Expression*> range{parseExpression(parser)};
        tokens.expect(TokenKind::Comma, "index range");
        range.push_back(parseExpression(parser));
        if (const auto* first = range[0]->tryAs<Literal>();
            first && first->value == decltype(first->value){1.0} && !tokens.at(TokenKind::Comma))
            variables[0]->countsTo = range[1];
        range.push_back(tokens.accept(TokenKind::Comma) ? parseExpression(parser)
                                                        : tree.makeLiteral(start, 1.0));
        return tree.make<NumericFor>(start, variables[0], tree.list(range),
                                     parseLoopBody(parser, variables));
    }
    tokens.expect(TokenKind::In, "for loop");
    const Expressions values = parseExpressions(parser);
    return tree.make<GenericFor>(start, variables, values, parseLoopBody(parser, variables));
}

[[gnu::noinline]] const Statement* parseReturn(ParserState& parser) {
    const Position start = parser.tokens.open().position;
    if (parser.names.isInMain())
        parser.exports.noteMainReturn(start);
    const bool isBare = endsBlock(parser.tokens.kind()) || parser.tokens.at(TokenKind::Semicolon);
    return parser.tree.make<Return>(start, isBare ? Expressions{} : parseExpressions(parser));
}

[[gnu::noinline]] const Statement* parseLoopExit(ParserState& parser) {
    if (!parser.names.isInLoop())
        fail(parser.tokens.position(), {parser.tokens.text(), " statement must be inside a loop"});
    const Opener keyword = parser.tokens.open();
    if (keyword.kind == TokenKind::Break)
        return parser.tree.make<Break>(keyword.position);
    parser.names.noteContinue(keyword.position.line);
    return parser.tree.make<Continue>(keyword.position);
}

/// These words are keywords only where they could not be the name of a variable.
bool atContextualKeyword(TokenStream& tokens) {
    return (tokens.atWord("continue") || tokens.atWord("const") || tokens.atWord("type") ||
            tokens.atWord("export")) &&
           !continuesName(tokens.peek().kind);
}

[[gnu::noinline]] const Statement* parseCallOrAssignment(ParserState& parser) {
    TokenStream& tokens = parser.tokens;
    TreeBuilder& tree = parser.tree;
    const Position start = tokens.position();
    const Expression* first = parseSuffixed(parser);
    if (const auto* call = first->tryAs<Call>())
        return tree.make<CallStatement>(start, call);

    if (const std::optional<BinaryOperator> op = compoundOperator(tokens)) {
        parser.names.noteAssignment(first);
        const Position position = tokens.open().position;
        const auto* operation = tree.make<Binary>(position, *op, first, parseExpression(parser));
        if (first->kind == ExpressionKind::Index)
            return tree.make<Update>(start, operation);
        return tree.makeAssignment(start, first, operation);
    }

    if (!tokens.at(TokenKind::Assign) && !tokens.at(TokenKind::Comma))
        fail(start, {"Incomplete statement: expected assignment or a function call"});
    std::vector<const Expression*> targets{first};
    parser.names.noteAssignment(first);
    while (tokens.accept(TokenKind::Comma)) {
        const Level level(parser.height, "expression");
        targets.push_back(parseSuffixed(parser));
        parser.names.noteAssignment(targets.back());
    }
    tokens.expect(TokenKind::Assign, "assignment");
    return tree.make<Assignment>(start, tree.list(targets), parseExpressions(parser));
}

/// Gives false after a statement that must be the last of its block.
bool parseStatement(ParserState& parser, Statements& out) {
    TokenStream& tokens = parser.tokens;
    const Statement* statement = nullptr;
    switch (tokens.kind()) {
    case TokenKind::If: statement = parseIf(parser); break;
    case TokenKind::While: statement = parseWhile(parser); break;
    case TokenKind::Repeat: statement = parseRepeat(parser); break;
    case TokenKind::Do: statement = parseDo(parser); break;
    case TokenKind::For: statement = parseFor(parser); break;
    case TokenKind::Function: statement = parseFunctionStatement(parser); break;
    case TokenKind::Local:
        statement = parseDeclaration(parser, tokens.open().position, false);
        break;
    case TokenKind::Return: statement = parseReturn(parser); break;
    case TokenKind::Break: statement = parseLoopExit(parser); break;
    case TokenKind::Attribute:
    case TokenKind::AttributeList: parseAttributed(parser, out); break;
    default:
        if (!atContextualKeyword(tokens))
            statement = parseCallOrAssignment(parser);
        else if (tokens.atWord("continue"))
            statement = parseLoopExit(parser);
        else if (tokens.atWord("const"))
            statement = parseDeclaration(parser, tokens.open().position, true);
        else if (tokens.atWord("type"))
            parseTypeDeclaration(parser, tokens.position(), out);
        else
            parseExport(parser, out);
    }
    if (!statement)
        return true;
    out.push_back(statement);
    return statement->kind != StatementKind::Return && statement->kind != StatementKind::Break &&
           statement->kind != StatementKind::Continue;
}

} // namespace

Block parseBlock(ParserState& parser) {
    const size_t outerSize = parser.names.openScope();
    Statements statements;
    parseStatements(parser, statements);
    parser.names.closeScope(outerSize);
    return parser.tree.list(statements);
}

void parseStatements(ParserState& parser, Statements& out) {
    ++parser.blockDepth;
    for (bool more = true; more && !endsBlock(parser.tokens.kind());
         parser.tokens.accept(TokenKind::Semicolon)) {
        const Level level(parser.height, "block");
        more = parseStatement(parser, out);
    }
    --parser.blockDepth;
}

} // namespace kalua::vm::syntax
