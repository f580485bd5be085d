#include "syntax/Parser.h"

#include <utility>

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

} // namespace

Block Parser::parseBlock() {
    const size_t outerSize = scope.size();
    Statements statements;
    parseStatements(statements);
    closeScope(outerSize);
    return arena.list(statements);
}

Block Parser::parseLoopBody(Variables variables) {
    const Opener keyword = expect(TokenKind::Do, variables.empty() ? "while loop" : "for loop");
    const size_t outerSize = scope.size();
    Loop loop;
    Loop* outer = std::exchange(function.loop, &loop);
    for (Variable* variable : variables)
        declare(variable);
    const Block body = parseBlock();
    function.loop = outer;
    closeScope(outerSize);
    closeBlock(TokenKind::End, keyword);
    return body;
}

void Parser::parseStatements(Statements& out) {
    ++blockDepth;
    for (bool more = true; more && !endsBlock(token.kind); accept(TokenKind::Semicolon)) {
        const Level level(*this, "block");
        more = parseStatement(out);
    }
    --blockDepth;
}

/// Gives false after a statement that must be the last of its block.
bool Parser::parseStatement(Statements& out) {
    const Statement* statement = nullptr;
    switch (token.kind) {
    case TokenKind::If: statement = parseIf(); break;
    case TokenKind::While: statement = parseWhile(); break;
    case TokenKind::Repeat: statement = parseRepeat(); break;
    case TokenKind::Do: statement = parseDo(); break;
    case TokenKind::For: statement = parseFor(); break;
    case TokenKind::Function: statement = parseFunctionStatement(); break;
    case TokenKind::Local: statement = parseDeclaration(open().position, false); break;
    case TokenKind::Return: statement = parseReturn(); break;
    case TokenKind::Break: statement = parseLoopExit(); break;
    case TokenKind::Attribute:
    case TokenKind::AttributeList: parseAttributed(out); break;
    default:
        if (!atContextualKeyword())
            statement = parseCallOrAssignment();
        else if (atWord("continue"))
            statement = parseLoopExit();
        else if (atWord("const"))
            statement = parseDeclaration(open().position, true);
        else if (atWord("type"))
            parseTypeDeclaration();
        else
            parseExport(out);
    }
    if (!statement)
        return true;
    out.push_back(statement);
    return statement->kind != StatementKind::Return && statement->kind != StatementKind::Break &&
           statement->kind != StatementKind::Continue;
}

/// These words are keywords only where they could not be the name of a variable.
bool Parser::atContextualKeyword() {
    return (atWord("continue") || atWord("const") || atWord("type") || atWord("export")) &&
           !continuesName(peek().kind);
}

const Statement* Parser::parseIf() {
    const Position start = open().position;
    std::vector<If::Arm> arms;
    Opener opener;
    do {
        const Expression* condition = parseExpression();
        opener = expect(TokenKind::Then, "if statement");
        arms.push_back({condition, parseBlock()});
    } while (accept(TokenKind::Elseif));
    Block otherwise;
    if (at(TokenKind::Else)) {
        opener = open();
        otherwise = parseBlock();
    }
    closeBlock(TokenKind::End, opener);
    return make<If>(start, arena.list(arms), otherwise);
}

const Statement* Parser::parseWhile() {
    const Position start = open().position;
    const Expression* condition = parseExpression();
    return make<While>(start, condition, parseLoopBody({}));
}

const Statement* Parser::parseRepeat() {
    const Opener keyword = open();
    const size_t outerSize = scope.size();
    Loop loop;
    Loop* outer = std::exchange(function.loop, &loop);
    Statements body;
    parseStatements(body);
    function.loop = outer;
    closeBlock(TokenKind::Until, keyword);

    for (size_t i = outerSize; i < scope.size(); ++i)
        if (scope[i]->id >= loop.firstSkippedVariable)
            scope[i]->skippedAtLine = loop.firstContinueLine;
    const Expression* condition = parseExpression();
    closeScope(outerSize);
    return make<Repeat>(keyword.position, arena.list(body), condition);
}

const Statement* Parser::parseDo() {
    const Opener keyword = open();
    const Block body = parseBlock();
    closeBlock(TokenKind::End, keyword);
    return make<Do>(keyword.position, body);
}

const Statement* Parser::parseFor() {
    const Position start = open().position;
    const Variables variables = parseVariables();
    if (variables.size() == 1 && accept(TokenKind::Assign)) {
        std::vector<const Expression*> range{parseExpression()};
        expect(TokenKind::Comma, "index range");
        range.push_back(parseExpression());
        if (const auto* first = range[0]->tryAs<Literal>();
            first && first->value == decltype(first->value){1.0} && !at(TokenKind::Comma))
            variables[0]->countsTo = range[1];
        range.push_back(accept(TokenKind::Comma) ? parseExpression() : makeLiteral(start, 1.0));
        return make<NumericFor>(start, variables[0], arena.list(range), parseLoopBody(variables));
    }
    expect(TokenKind::In, "for loop");
    const Expressions values = parseExpressions();
    return make<GenericFor>(start, variables, values, parseLoopBody(variables));
}

const Statement* Parser::parseReturn() {
    const Position start = open().position;
    if (function.depth == 0) {
        mainReturns = true;
        refuseExportWithReturn(start);
    }
    const bool isBare = endsBlock(token.kind) || at(TokenKind::Semicolon);
    return make<Return>(start, isBare ? Expressions{} : parseExpressions());
}

const Statement* Parser::parseLoopExit() {
    if (!function.loop)
        fail(token.position, {token.text, " statement must be inside a loop"});
    const Opener keyword = open();
    if (keyword.kind == TokenKind::Break)
        return make<Break>(keyword.position);
    if (function.loop->firstContinueLine == 0)
        *function.loop = {keyword.position.line, chunk.variables.size()};
    return make<Continue>(keyword.position);
}

const Statement* Parser::parseCallOrAssignment() {
    const Position start = token.position;
    const Expression* first = parseSuffixed();
    if (const auto* call = first->tryAs<Call>())
        return make<CallStatement>(start, call);

    if (const std::optional<BinaryOperator> op = compoundOperator()) {
        noteAssignment(first);
        const Position position = open().position;
        const auto* operation = make<Binary>(position, *op, first, parseExpression());
        if (first->kind == ExpressionKind::Index)
            return make<Update>(start, operation);
        return makeAssignment(start, first, operation);
    }

    if (!at(TokenKind::Assign) && !at(TokenKind::Comma))
        fail(start, {"Incomplete statement: expected assignment or a function call"});
    std::vector<const Expression*> targets{first};
    noteAssignment(first);
    while (accept(TokenKind::Comma)) {
        const Level level(*this, "expression");
        targets.push_back(parseSuffixed());
        noteAssignment(targets.back());
    }
    expect(TokenKind::Assign, "assignment");
    return make<Assignment>(start, arena.list(targets), parseExpressions());
}

} // namespace kalua::vm::syntax
