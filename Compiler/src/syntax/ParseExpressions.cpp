#include "syntax/ParseExpressions.h"

#include "syntax/Literals.h"
#include "syntax/ParseDeclarations.h"
#include "syntax/ParseTypes.h"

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

/// Takes back the escape that each use of a variable is first counted as.
void noteLookInto(const Expression& object) {
    if (const auto* local = ungrouped(object).tryAs<Local>())
        --local->variable->escapes;
}

void noteTested(const Expression& condition) {
    const auto* binary = ungrouped(condition).tryAs<Binary>();
    if (!binary || (binary->op != BinaryOperator::And && binary->op != BinaryOperator::Or))
        return noteLookInto(condition);
    noteTested(*binary->left);
    noteTested(*binary->right);
}

constexpr std::string_view kDoubleBraceMessage =
    "Double braces are not permitted within interpolated strings; did you mean '\\{'?";

const Expression* parseInterpolation(ParserState& parser) {
    TokenStream& tokens = parser.tokens;
    const Position start = tokens.position();
    const auto atText = [&] {
        return tokens.at(TokenKind::InterpolationMiddle) ||
               tokens.at(TokenKind::InterpolationClosing);
    };
    std::vector<const Expression*> parts;
    for (;;) {
        const bool isLast = tokens.at(TokenKind::InterpolationClosing);
        if (const Expression* text = parseLiteral(parser);
            !literalOf<std::string_view>(*text)->empty())
            parts.push_back(text);
        if (isLast)
            return parser.tree.make<Interpolation>(start, parser.tree.list(parts));

        if (atText())
            tokens.failHere("Malformed interpolated string, expected expression inside '{}'");
        if (!tokens.at(TokenKind::UnfinishedString))
            parts.push_back(parseExpression(parser));
        if (tokens.at(TokenKind::DoubleBrace))
            tokens.failHere(kDoubleBraceMessage);
        if (tokens.at(TokenKind::UnfinishedString) || tokens.at(TokenKind::EndOfFile))
            tokens.failHere(tokens.text().starts_with('}')
                                ? "Malformed interpolated string; did you forget to add a '`'?"
                                : "Malformed interpolated string; did you forget to add a '}'?");
        if (!atText())
            tokens.failOnToken("Malformed interpolated string, got ");
    }
}

const Expression* parseTable(ParserState& parser) {
    TokenStream& tokens = parser.tokens;
    const Opener brace = tokens.open();
    std::vector<Table::Entry> entries;
    while (!tokens.at(TokenKind::RightBrace)) {
        const Expression* key = nullptr;
        std::string_view name;
        if (tokens.at(TokenKind::LeftBracket)) {
            const Opener bracket = tokens.open();
            key = parseExpression(parser);
            tokens.close(TokenKind::RightBracket, bracket);
        } else if (tokens.at(TokenKind::Name) && tokens.peek().kind == TokenKind::Assign) {
            name = tokens.text();
            key = parser.tree.makeLiteral(tokens.open().position, name);
        }
        if (key)
            tokens.expect(TokenKind::Assign, "table field");
        entries.push_back({key, parseExpression(parser), !name.empty()});
        if (entries.back().value == parser.latestFunction)
            parser.latestFunction->name = name;

        if (tokens.accept(TokenKind::Comma) || tokens.accept(TokenKind::Semicolon))
            continue;
        if (tokens.at(TokenKind::Name) || tokens.at(TokenKind::LeftBracket))
            tokens.failHere("Expected ',' after table constructor element");
        break;
    }
    tokens.close(TokenKind::RightBrace, brace);
    return parser.tree.make<Table>(brace.position, parser.tree.list(entries));
}

/// Starts at `if` or `elseif`.
const Expression* parseConditional(ParserState& parser) {
    TokenStream& tokens = parser.tokens;
    const Position start = tokens.open().position;
    const Expression* condition = parseCondition(parser);
    tokens.expect(TokenKind::Then, "if then else expression");
    const Expression* whenTrue = parseExpression(parser);
    if (tokens.at(TokenKind::Elseif)) {
        const Level level(parser.height, "expression");
        return parser.tree.make<Conditional>(start, condition, whenTrue, parseConditional(parser));
    }
    tokens.expect(TokenKind::Else, "if then else expression");
    return parser.tree.make<Conditional>(start, condition, whenTrue, parseExpression(parser));
}

const Expression* parseAttributedFunction(ParserState& parser) {
    TokenStream& tokens = parser.tokens;
    const Position start = tokens.position();
    parseAttributes(parser);
    if (!tokens.at(TokenKind::Function))
        tokens.failOnToken("Expected 'function' declaration after attribute, but got ", " instead");
    Function* function = parseFunction(parser, tokens.open(), {});
    function->position = start;
    return function;
}

const Expression* parseOperand(ParserState& parser) {
    TokenStream& tokens = parser.tokens;
    switch (tokens.kind()) {
    case TokenKind::Nil:
    case TokenKind::True:
    case TokenKind::False:
    case TokenKind::Number:
    case TokenKind::QuotedString:
    case TokenKind::LongString:
    case TokenKind::InterpolationPlain: return parseLiteral(parser);
    case TokenKind::InterpolationOpening: return parseInterpolation(parser);
    case TokenKind::LeftBrace: return parseTable(parser);
    case TokenKind::If: return parseConditional(parser);
    case TokenKind::Function: return parseFunction(parser, tokens.open(), {});
    case TokenKind::Attribute:
    case TokenKind::AttributeList: return parseAttributedFunction(parser);
    case TokenKind::Ellipsis:
        if (!parser.names.isInVarargFunction())
            tokens.failHere("Cannot use '...' outside of a vararg function");
        return parser.tree.make<Vararg>(tokens.open().position);
    case TokenKind::UnfinishedString:
        tokens.failHere("Malformed string; did you forget to finish it?");
    case TokenKind::DoubleBrace: tokens.failHere(kDoubleBraceMessage);
    case TokenKind::Bang: tokens.failHere("Unexpected '!'; did you mean 'not'?");
    default: return parseSuffixed(parser);
    }
}

void refuseForeignOperator(TokenStream& tokens) {
    const auto followedBy = [&](TokenKind kind) {
        return tokens.peek().kind == kind && tokens.peek().text.data() == tokens.text().data() + 1;
    };
    if (tokens.at(TokenKind::Bang) && followedBy(TokenKind::Assign))
        tokens.failHere("Unexpected '!='; did you mean '~='?");
    if (tokens.at(TokenKind::Ampersand) && followedBy(TokenKind::Ampersand))
        tokens.failHere("Unexpected '&&'; did you mean 'and'?");
    if (tokens.at(TokenKind::Pipe) && followedBy(TokenKind::Pipe))
        tokens.failHere("Unexpected '||'; did you mean 'or'?");
}

const Expression* parseParenthesized(ParserState& parser) {
    const Opener parenthesis = parser.tokens.open();
    const Expression* inner = parseExpression(parser);
    parser.tokens.close(TokenKind::RightParen, parenthesis,
                        parser.tokens.at(TokenKind::Assign)
                            ? "; did you mean to use '{' when defining a table?"
                            : "");
    return parser.tree.make<Group>(parenthesis.position, inner, nullptr);
}

const Expression* parseCall(ParserState& parser, const Expression* callee) {
    TokenStream& tokens = parser.tokens;
    Position position{tokens.previousEndLine(), tokens.position().column};
    std::string_view method;
    if (tokens.accept(TokenKind::Colon)) {
        position = tokens.position();
        method = tokens.expectName("method name");
        acceptTypeInstantiation(parser);
    }
    const bool onNewLine = tokens.position().line != tokens.previousEndLine();
    if (tokens.at(TokenKind::LeftParen) && onNewLine)
        tokens.failHere(
            "Ambiguous syntax: this looks like an argument list for a function call, but "
            "could also be a start of new statement; use ';' to separate statements");
    if (!atArguments(tokens)) {
        if (onNewLine)
            fail(position, {"Expected function call arguments after '('"});
        tokens.failExpecting("'(', '{' or <string>", "function call");
    }
    return parser.tree.make<Call>(position, callee, method, parseArguments(parser));
}

} // namespace

std::optional<BinaryOperator> compoundOperator(TokenStream& tokens) {
    for (const Infix& infix : kInfixes)
        if (infix.compound == tokens.kind())
            return infix.op;
    return std::nullopt;
}

const Expression* parseExpression(ParserState& parser, int weakestPrecedence) {
    TokenStream& tokens = parser.tokens;
    const Level level(parser.height, "expression");
    const Expression* left = nullptr;
    if (const std::optional<UnaryOperator> op = prefixOf(tokens.kind())) {
        const Position position = tokens.open().position;
        const Expression* operand = parseExpression(parser, kUnaryPrecedence);
        *op == UnaryOperator::Not ? noteTested(*operand) : noteLookInto(*operand);
        left = parser.tree.make<Unary>(position, *op, operand);
    } else {
        left = parseOperand(parser);
        if (tokens.at(TokenKind::DoubleColon)) {
            parser.height.grow("expression");
            tokens.advance();
            left = parser.tree.make<Group>(left->position, left, parseType(parser));
        }
    }
    for (const Infix* infix = infixOf(tokens.kind());
         infix && infix->precedence >= weakestPrecedence; infix = infixOf(tokens.kind())) {
        parser.height.grow("expression");
        const Position position = tokens.open().position;
        const Expression* right =
            parseExpression(parser, infix->precedence + (infix->groupsRight ? 0 : 1));
        // Any other operator can hand a plain table to a metamethod of its other operand.
        if (infix->op == BinaryOperator::Equal || infix->op == BinaryOperator::NotEqual) {
            noteLookInto(*left);
            noteLookInto(*right);
        }
        left = parser.tree.make<Binary>(blame(position, *right), infix->op, left, right);
    }
    refuseForeignOperator(tokens);
    return left;
}

const Expression* parseCondition(ParserState& parser) {
    const Expression* condition = parseExpression(parser);
    noteTested(*condition);
    return condition;
}

Expressions parseExpressions(ParserState& parser) {
    std::vector<const Expression*> list{parseExpression(parser)};
    while (parser.tokens.accept(TokenKind::Comma)) {
        if (parser.tokens.at(TokenKind::RightParen))
            parser.tokens.failHere("Expected expression after ',' but got ')' instead");
        list.push_back(parseExpression(parser));
    }
    return parser.tree.list(list);
}

const Expression* parseSuffixed(ParserState& parser) {
    TokenStream& tokens = parser.tokens;
    TreeBuilder& tree = parser.tree;
    Position position = tokens.position();
    const Expression* result =
        tokens.at(TokenKind::LeftParen)
            ? parseParenthesized(parser)
            : parser.names.resolve(tokens.expectName("expression"), position);
    for (;; parser.height.grow("expression")) {
        if (tokens.accept(TokenKind::Dot)) {
            position = tokens.position();
            noteLookInto(*result);
            result = tree.make<Index>(position, result,
                                      tree.makeLiteral(position, tokens.expectName({})));
        } else if (tokens.at(TokenKind::LeftBracket)) {
            const Opener bracket = tokens.open();
            const Expression* key = parseExpression(parser);
            noteLookInto(*result);
            result = tree.make<Index>(blame(bracket.position, *key), result, key);
            tokens.close(TokenKind::RightBracket, bracket);
        } else if (tokens.at(TokenKind::Colon) || atArguments(tokens)) {
            result = parseCall(parser, result);
        } else if (acceptTypeInstantiation(parser)) {
            result = tree.make<Group>(result->position, result, nullptr);
        } else {
            return result;
        }
    }
}

bool atArguments(TokenStream& tokens) {
    return tokens.at(TokenKind::LeftParen) || tokens.at(TokenKind::LeftBrace) ||
           tokens.at(TokenKind::QuotedString) || tokens.at(TokenKind::LongString);
}

Expressions parseArguments(ParserState& parser) {
    TokenStream& tokens = parser.tokens;
    if (!tokens.at(TokenKind::LeftParen)) {
        const Level level(parser.height, "expression");
        return parser.tree.listOf(parseOperand(parser));
    }
    const Opener parenthesis = tokens.open();
    const Expressions arguments =
        tokens.at(TokenKind::RightParen) ? Expressions{} : parseExpressions(parser);
    tokens.close(TokenKind::RightParen, parenthesis);
    return arguments;
}

const Expression* parseLiteral(ParserState& parser) {
    TokenStream& tokens = parser.tokens;
    const Position position = tokens.position();
    Literal::Value value;
    if (tokens.at(TokenKind::Number))
        std::visit([&](auto number) { value = number; }, numberOf(tokens.current()));
    else if (tokens.at(TokenKind::True) || tokens.at(TokenKind::False))
        value = tokens.at(TokenKind::True);
    else if (!tokens.at(TokenKind::Nil))
        value = parser.tree.makeString(tokens.current());
    tokens.advance();
    return parser.tree.makeLiteral(position, value);
}

} // namespace kalua::vm::syntax
