#include "syntax/Literals.h"
#include "syntax/Parser.h"

#include <array>

namespace kalua::vm::syntax {
namespace {

struct Infix {
    TokenKind token;
    BinaryOperator op;
    int precedence;
    std::optional<TokenKind> compound{};
    bool groupsRight = false;
};

constexpr int kUnaryPrecedence = 7;
constexpr auto kInfixes = std::to_array<Infix>({
    {TokenKind::Or, BinaryOperator::Or, 1},
    {TokenKind::And, BinaryOperator::And, 2},
    {TokenKind::Equal, BinaryOperator::Equal, 3},
    {TokenKind::NotEqual, BinaryOperator::NotEqual, 3},
    {TokenKind::Less, BinaryOperator::Less, 3},
    {TokenKind::LessEqual, BinaryOperator::LessEqual, 3},
    {TokenKind::Greater, BinaryOperator::Greater, 3},
    {TokenKind::GreaterEqual, BinaryOperator::GreaterEqual, 3},
    {TokenKind::DoubleDot, BinaryOperator::Concat, 4, TokenKind::DoubleDotAssign, true},
    {TokenKind::Plus, BinaryOperator::Add, 5, TokenKind::PlusAssign},
    {TokenKind::Minus, BinaryOperator::Sub, 5, TokenKind::MinusAssign},
    {TokenKind::Star, BinaryOperator::Mul, 6, TokenKind::StarAssign},
    {TokenKind::Slash, BinaryOperator::Div, 6, TokenKind::SlashAssign},
    {TokenKind::DoubleSlash, BinaryOperator::FloorDiv, 6, TokenKind::DoubleSlashAssign},
    {TokenKind::Percent, BinaryOperator::Mod, 6, TokenKind::PercentAssign},
    {TokenKind::Caret, BinaryOperator::Pow, 8, TokenKind::CaretAssign, true},
});

const Infix* infixOf(TokenKind kind) {
    for (const Infix& infix : kInfixes)
        if (infix.token == kind)
            return &infix;
    return nullptr;
}

std::optional<UnaryOperator> prefixOf(TokenKind kind) {
    switch (kind) {
    case TokenKind::Minus: return UnaryOperator::Negate;
    case TokenKind::Not: return UnaryOperator::Not;
    case TokenKind::Hash: return UnaryOperator::Length;
    default: return std::nullopt;
    }
}

/// Luau reports an operation that spans lines on the line of its last operand, if that takes code.
Position blame(Position symbol, const Expression& last) {
    const bool isSimple =
        last.kind == ExpressionKind::Local || last.kind == ExpressionKind::Literal;
    return !isSimple && last.position.line > symbol.line ? last.position : symbol;
}

constexpr std::string_view kDoubleBraceMessage =
    "Double braces are not permitted within interpolated strings; did you mean '\\{'?";

} // namespace

std::optional<BinaryOperator> Parser::compoundOperator() const {
    for (const Infix& infix : kInfixes)
        if (infix.compound == token.kind)
            return infix.op;
    return std::nullopt;
}

const Expression* Parser::parseExpression(int weakestPrecedence) {
    const Level level(*this, "expression");
    const Expression* left = nullptr;
    if (const std::optional<UnaryOperator> op = prefixOf(token.kind)) {
        const Position position = open().position;
        left = make<Unary>(position, *op, parseExpression(kUnaryPrecedence));
    } else {
        left = parseOperand();
        if (at(TokenKind::DoubleColon)) {
            growTaller("expression");
            advance();
            left = make<Group>(left->position, left, parseType());
        }
    }
    for (const Infix* infix = infixOf(token.kind); infix && infix->precedence >= weakestPrecedence;
         infix = infixOf(token.kind)) {
        growTaller("expression");
        const Position position = open().position;
        const Expression* right = parseExpression(infix->precedence + (infix->groupsRight ? 0 : 1));
        left = make<Binary>(blame(position, *right), infix->op, left, right);
    }
    refuseForeignOperator();
    return left;
}

Expressions Parser::parseExpressions() {
    std::vector<const Expression*> list{parseExpression()};
    while (accept(TokenKind::Comma)) {
        if (at(TokenKind::RightParen))
            failHere("Expected expression after ',' but got ')' instead");
        list.push_back(parseExpression());
    }
    return arena.list(list);
}

void Parser::refuseForeignOperator() {
    const auto followedBy = [&](TokenKind kind) {
        return peek().kind == kind && peek().text.data() == token.text.data() + 1;
    };
    if (at(TokenKind::Bang) && followedBy(TokenKind::Assign))
        failHere("Unexpected '!='; did you mean '~='?");
    if (at(TokenKind::Ampersand) && followedBy(TokenKind::Ampersand))
        failHere("Unexpected '&&'; did you mean 'and'?");
    if (at(TokenKind::Pipe) && followedBy(TokenKind::Pipe))
        failHere("Unexpected '||'; did you mean 'or'?");
}

const Expression* Parser::parseOperand() {
    switch (token.kind) {
    case TokenKind::Nil:
    case TokenKind::True:
    case TokenKind::False:
    case TokenKind::Number:
    case TokenKind::QuotedString:
    case TokenKind::LongString:
    case TokenKind::InterpolationPlain: return parseLiteral();
    case TokenKind::InterpolationOpening: return parseInterpolation();
    case TokenKind::LeftBrace: return parseTable();
    case TokenKind::If: return parseConditional();
    case TokenKind::Function: return parseFunction(open(), {});
    case TokenKind::Attribute:
    case TokenKind::AttributeList:
        parseAttributes();
        if (!at(TokenKind::Function))
            failOnToken("Expected 'function' declaration after attribute, but got ", " instead");
        return parseFunction(open(), {});
    case TokenKind::Ellipsis:
        if (!function.isVararg)
            failHere("Cannot use '...' outside of a vararg function");
        return make<Vararg>(open().position);
    case TokenKind::UnfinishedString: failHere("Malformed string; did you forget to finish it?");
    case TokenKind::DoubleBrace: failHere(kDoubleBraceMessage);
    case TokenKind::Bang: failHere("Unexpected '!'; did you mean 'not'?");
    default: return parseSuffixed();
    }
}

/// A name or parentheses, and then any indices and calls.
const Expression* Parser::parseSuffixed() {
    Position position = token.position;
    const Expression* result = at(TokenKind::LeftParen)
                                   ? parseParenthesized()
                                   : resolve(expectName("expression"), position);
    for (;; growTaller("expression")) {
        if (accept(TokenKind::Dot)) {
            position = token.position;
            result = make<Index>(position, result, makeLiteral(position, expectName({})));
        } else if (at(TokenKind::LeftBracket)) {
            const Opener bracket = open();
            const Expression* key = parseExpression();
            result = make<Index>(blame(bracket.position, *key), result, key);
            close(TokenKind::RightBracket, bracket);
        } else if (at(TokenKind::Colon) || atArguments()) {
            result = parseCall(result);
        } else if (acceptTypeInstantiation()) {
            result = make<Group>(result->position, result, nullptr);
        } else {
            return result;
        }
    }
}

const Expression* Parser::parseParenthesized() {
    const Opener parenthesis = open();
    const Expression* inner = parseExpression();
    close(TokenKind::RightParen, parenthesis,
          at(TokenKind::Assign) ? "; did you mean to use '{' when defining a table?" : "");
    return make<Group>(parenthesis.position, inner, nullptr);
}

const Expression* Parser::parseCall(const Expression* callee) {
    Position position{previousEndLine, token.position.column};
    std::string_view method;
    if (accept(TokenKind::Colon)) {
        position = token.position;
        method = expectName("method name");
        acceptTypeInstantiation();
    }
    const bool onNewLine = token.position.line != previousEndLine;
    if (at(TokenKind::LeftParen) && onNewLine)
        failHere("Ambiguous syntax: this looks like an argument list for a function call, but "
                 "could also be a start of new statement; use ';' to separate statements");
    if (!atArguments()) {
        if (onNewLine)
            fail(position, {"Expected function call arguments after '('"});
        failExpecting("'(', '{' or <string>", "function call");
    }
    return make<Call>(position, callee, method, parseArguments());
}

bool Parser::atArguments() const {
    return at(TokenKind::LeftParen) || at(TokenKind::LeftBrace) || at(TokenKind::QuotedString) ||
           at(TokenKind::LongString);
}

Expressions Parser::parseArguments() {
    if (!at(TokenKind::LeftParen)) {
        const Level level(*this, "expression");
        return arena.listOf(parseOperand());
    }
    const Opener parenthesis = open();
    const Expressions arguments = at(TokenKind::RightParen) ? Expressions{} : parseExpressions();
    close(TokenKind::RightParen, parenthesis);
    return arguments;
}

const Expression* Parser::parseTable() {
    const Opener brace = open();
    std::vector<Table::Entry> entries;
    while (!at(TokenKind::RightBrace)) {
        const Expression* key = nullptr;
        std::string_view name;
        if (at(TokenKind::LeftBracket)) {
            const Opener bracket = open();
            key = parseExpression();
            close(TokenKind::RightBracket, bracket);
        } else if (at(TokenKind::Name) && peek().kind == TokenKind::Assign) {
            name = token.text;
            key = makeLiteral(open().position, name);
        }
        if (key)
            expect(TokenKind::Assign, "table field");
        entries.push_back({key, parseExpression()});
        if (entries.back().value == latestFunction)
            latestFunction->name = name;

        if (accept(TokenKind::Comma) || accept(TokenKind::Semicolon))
            continue;
        if (at(TokenKind::Name) || at(TokenKind::LeftBracket))
            failHere("Expected ',' after table constructor element");
        break;
    }
    close(TokenKind::RightBrace, brace);
    return make<Table>(brace.position, arena.list(entries));
}

/// Starts at `if` or `elseif`.
const Expression* Parser::parseConditional() {
    const Position start = open().position;
    const Expression* condition = parseExpression();
    expect(TokenKind::Then, "if then else expression");
    const Expression* whenTrue = parseExpression();
    if (at(TokenKind::Elseif)) {
        const Level level(*this, "expression");
        return make<Conditional>(start, condition, whenTrue, parseConditional());
    }
    expect(TokenKind::Else, "if then else expression");
    return make<Conditional>(start, condition, whenTrue, parseExpression());
}

const Expression* Parser::parseInterpolation() {
    const Position start = token.position;
    const auto atText = [&] {
        return at(TokenKind::InterpolationMiddle) || at(TokenKind::InterpolationClosing);
    };
    std::vector<const Expression*> parts;
    for (;;) {
        const bool isLast = at(TokenKind::InterpolationClosing);
        if (const Expression* text = parseLiteral(); !literalOf<std::string_view>(*text)->empty())
            parts.push_back(text);
        if (isLast)
            return make<Interpolation>(start, arena.list(parts));

        if (atText())
            failHere("Malformed interpolated string, expected expression inside '{}'");
        if (!at(TokenKind::UnfinishedString))
            parts.push_back(parseExpression());
        if (at(TokenKind::DoubleBrace))
            failHere(kDoubleBraceMessage);
        if (at(TokenKind::UnfinishedString) || at(TokenKind::EndOfFile))
            failHere(token.text.starts_with('}')
                         ? "Malformed interpolated string; did you forget to add a '`'?"
                         : "Malformed interpolated string; did you forget to add a '}'?");
        if (!atText())
            failOnToken("Malformed interpolated string, got ");
    }
}

const Expression* Parser::parseLiteral() {
    const Position position = token.position;
    Literal::Value value;
    if (at(TokenKind::Number))
        std::visit([&](auto number) { value = number; }, numberOf(token));
    else if (at(TokenKind::True) || at(TokenKind::False))
        value = at(TokenKind::True);
    else if (!at(TokenKind::Nil))
        value = stringOfToken();
    advance();
    return makeLiteral(position, value);
}

std::string_view Parser::stringOfToken() {
    const std::string_view bytes = stringOf(token, stringBuffer);
    return bytes.data() == stringBuffer.data() ? arena.text(bytes) : bytes;
}

} // namespace kalua::vm::syntax
