#include "syntax/ParseTypes.h"

#include "syntax/ParseDeclarations.h"
#include "syntax/ParseExpressions.h"

#include <utility>

namespace kalua::vm::syntax {
namespace {

constexpr Type kNil{.name = "nil"};
constexpr Type kBoolean{.name = "boolean"};
constexpr Type kString{.name = "string"};
constexpr Type kNumber{.name = "number"};

bool haveSameName(const Type* a, const Type* b) {
    return a && b && a->kind == Type::Kind::Named && a->name == b->name;
}

bool atTypePack(TokenStream& tokens) {
    return tokens.at(TokenKind::Ellipsis) ||
           (tokens.at(TokenKind::Name) && tokens.peek().kind == TokenKind::Ellipsis);
}

void parseTypeArguments(ParserState& parser) {
    TokenStream& tokens = parser.tokens;
    const Opener angle = tokens.open();
    for (bool more = !tokens.at(TokenKind::Greater); more; more = tokens.accept(TokenKind::Comma))
        parseTypeOrPack(parser);
    tokens.close(TokenKind::Greater, angle);
}

const Type* parseNamedType(ParserState& parser) {
    TokenStream& tokens = parser.tokens;
    Type* type = parser.tree.makeType(Type::Kind::Named, nullptr);
    type->name = tokens.expectName("type name");
    if (tokens.accept(TokenKind::Dot)) {
        tokens.expectName("field name");
        type = nullptr; // another module's
    } else if (tokens.at(TokenKind::Ellipsis)) {
        tokens.failHere(
            "Unexpected '...' after type name; type pack is not allowed in this context");
    } else if (type->name == "typeof") {
        const Opener parenthesis = tokens.expect(TokenKind::LeftParen, "typeof type");
        type->kind = Type::Kind::Typeof;
        type->operand = parseExpression(parser);
        tokens.close(TokenKind::RightParen, parenthesis);
        return type;
    }
    if (tokens.at(TokenKind::Less))
        parseTypeArguments(parser);
    return type;
}

const Type* parseTableType(ParserState& parser) {
    TokenStream& tokens = parser.tokens;
    const Opener brace = tokens.open();
    Type* table = parser.tree.makeType(Type::Kind::Table, nullptr);
    std::vector<Type::Field> fields;
    bool hasIndexer = false;
    while (!tokens.at(TokenKind::RightBrace)) {
        if ((tokens.atWord("read") || tokens.atWord("write")) &&
            tokens.peek().kind != TokenKind::Colon)
            tokens.advance();
        if (tokens.at(TokenKind::LeftBracket)) {
            const Opener bracket = tokens.open();
            const bool isField =
                (tokens.at(TokenKind::QuotedString) || tokens.at(TokenKind::LongString)) &&
                tokens.peek().kind == TokenKind::RightBracket;
            const std::string_view name = isField ? parser.tree.makeString(tokens.current()) : "";
            const Type* key = parseType(parser);
            tokens.close(TokenKind::RightBracket, bracket);
            tokens.expect(TokenKind::Colon, "table field");
            if (isField) {
                fields.push_back({name, parseType(parser)});
            } else {
                if (std::exchange(hasIndexer, true))
                    fail(bracket.position, {"Cannot have more than one table indexer"});
                table->key = key;
                table->inner = parseType(parser);
            }
        } else if (fields.empty() && !hasIndexer &&
                   !(tokens.at(TokenKind::Name) && tokens.peek().kind == TokenKind::Colon)) {
            table->key = &kNumber;
            table->inner = parseType(parser);
            break;
        } else {
            const std::string_view name = tokens.expectName("table field");
            tokens.expect(TokenKind::Colon, "table field");
            fields.push_back({name, parseType(parser)});
        }
        if (!tokens.accept(TokenKind::Comma) && !tokens.accept(TokenKind::Semicolon))
            break;
    }
    tokens.close(TokenKind::RightBrace, brace);
    table->fields = parser.tree.list(fields);
    return table;
}

/// A function type, a type in parentheses or a pack. Which it is shows only after the `)`.
TypeOrPack parseParenthesizedType(ParserState& parser, bool allowPack) {
    TokenStream& tokens = parser.tokens;
    bool mustBeFunction = tokens.at(TokenKind::Less);
    parseGenerics(parser, false);
    const Opener parenthesis = tokens.expect(TokenKind::LeftParen, "function parameters");
    TypeOrPack list{nullptr, true, false};
    const bool isEmpty = tokens.at(TokenKind::RightParen);
    for (bool isFirst = true; !isEmpty; isFirst = false) {
        const bool isTail = atTypePack(tokens);
        if (tokens.at(TokenKind::Name) && tokens.peek().kind == TokenKind::Colon) {
            mustBeFunction = true;
            tokens.advance();
            tokens.advance();
        }
        const Type* type = isTail ? parseTypeOrPack(parser).first : parseType(parser);
        list = {isFirst ? type : list.first, true, isFirst && !isTail};
        if (isTail || !tokens.accept(TokenKind::Comma))
            break;
        if (tokens.at(TokenKind::RightParen))
            tokens.failHere("Expected type after ',' but got ')' instead");
    }
    tokens.close(TokenKind::RightParen, parenthesis);

    if (tokens.at(TokenKind::Colon))
        tokens.failHere(
            "Return types in function type annotations are written after '->' instead of ':'");
    if (!tokens.at(TokenKind::Arrow) && !mustBeFunction) {
        if (allowPack || list.isSingle)
            return list;
        if (isEmpty)
            fail(parenthesis.position,
                 {"Expected '->' after '()' when parsing function type; did you mean 'nil'?"});
    }
    tokens.expect(TokenKind::Arrow, "function type");
    return {parser.tree.makeType(Type::Kind::Function, parseTypeOrPack(parser).first)};
}

const Type* parseSimpleType(ParserState& parser) {
    TokenStream& tokens = parser.tokens;
    switch (tokens.kind()) {
    case TokenKind::Nil: tokens.advance(); return &kNil;
    case TokenKind::True:
    case TokenKind::False: tokens.advance(); return &kBoolean;
    case TokenKind::QuotedString:
    case TokenKind::LongString: parseLiteral(parser); return &kString;
    case TokenKind::Name: return parseNamedType(parser);
    case TokenKind::LeftBrace: return parseTableType(parser);
    case TokenKind::LeftParen:
    case TokenKind::Less: return parseParenthesizedType(parser, false).first;
    case TokenKind::InterpolationPlain:
    case TokenKind::InterpolationOpening:
        tokens.failHere("Interpolated string literals cannot be used as types");
    case TokenKind::UnfinishedString:
        tokens.failHere("Malformed string; did you forget to finish it?");
    case TokenKind::Attribute:
    case TokenKind::AttributeList:
        tokens.failHere("attributes are not allowed in declaration context");
    case TokenKind::Function:
        tokens.failHere(
            "Using 'function' as a type annotation is not supported, consider replacing with "
            "a function type annotation e.g. '(...any) -> ...any'");
    default: tokens.failExpecting("type", {});
    }
}

/// An intersection stands for its first part, and a union for its parts if they are all alike.
const Type* parseTypeOperators(ParserState& parser, const Type* first, bool isUnion = false,
                               bool isIntersection = false) {
    TokenStream& tokens = parser.tokens;
    const Position start = tokens.position();
    const Type* result = first;
    bool isOptional = false;
    for (;;) {
        if (tokens.accept(TokenKind::Question)) {
            isUnion = isOptional = true;
        } else if (tokens.accept(TokenKind::Pipe)) {
            isUnion = true;
            const Type* part = parseSimpleType(parser);
            isOptional |= part == &kNil;
            if (part != &kNil && !haveSameName(result, part))
                result = nullptr;
        } else if (tokens.accept(TokenKind::Ampersand)) {
            isIntersection = true;
            parseSimpleType(parser);
        } else {
            break;
        }
    }
    if (tokens.at(TokenKind::Ellipsis))
        tokens.failHere("Unexpected '...' after type annotation");
    if (isUnion && isIntersection)
        fail(start, {"Mixing union and intersection types is not allowed; consider wrapping in "
                     "parentheses."});
    return isOptional ? parser.tree.makeType(Type::Kind::Optional, result) : result;
}

} // namespace

const Type* parseAnnotation(ParserState& parser) {
    return parser.tokens.accept(TokenKind::Colon) ? parseType(parser) : nullptr;
}

void parseVarargAnnotation(ParserState& parser) {
    if (!parser.tokens.accept(TokenKind::Colon))
        return;
    if (parser.tokens.at(TokenKind::Name) && atTypePack(parser.tokens))
        parseTypeOrPack(parser);
    else
        parseType(parser);
}

const Type* parseType(ParserState& parser) {
    const Level level(parser.height, "type annotation");
    if (!parser.tokens.at(TokenKind::Pipe) && !parser.tokens.at(TokenKind::Ampersand))
        return parseTypeOperators(parser, parseSimpleType(parser));
    const TokenKind leading = parser.tokens.open().kind;
    return parseTypeOperators(parser, parseSimpleType(parser), leading == TokenKind::Pipe,
                              leading == TokenKind::Ampersand);
}

TypeOrPack parseTypeOrPack(ParserState& parser) {
    TokenStream& tokens = parser.tokens;
    if (tokens.accept(TokenKind::Ellipsis))
        return {parseType(parser), true, false};
    if (atTypePack(tokens)) {
        tokens.advance();
        tokens.advance();
        return {nullptr, true, false};
    }
    if (!tokens.at(TokenKind::LeftParen))
        return {parseType(parser)};
    const Level level(parser.height, "type annotation");
    TypeOrPack result = parseParenthesizedType(parser, true);
    if (result.isSingle)
        result.first = parseTypeOperators(parser, result.first);
    return result;
}

bool acceptTypeInstantiation(ParserState& parser) {
    TokenStream& tokens = parser.tokens;
    if (!tokens.at(TokenKind::Less) || tokens.peek().kind != TokenKind::Less)
        return false;
    const Opener angle = tokens.open();
    parseTypeArguments(parser);
    tokens.close(TokenKind::Greater, angle);
    return true;
}

void parseGenerics(ParserState& parser, bool allowDefaults) {
    TokenStream& tokens = parser.tokens;
    if (!tokens.at(TokenKind::Less))
        return;
    const Opener angle = tokens.open();
    bool seenPack = false;
    bool seenDefault = false;
    for (;;) {
        tokens.expectName({});
        const bool isPack = tokens.accept(TokenKind::Ellipsis);
        if (seenPack && !isPack)
            tokens.failHere("Generic types come before generic type packs");
        seenPack = isPack;

        if (allowDefaults && tokens.accept(TokenKind::Assign)) {
            seenDefault = true;
            if (!isPack)
                parseType(parser);
            else if (!parseTypeOrPack(parser).isPack)
                tokens.failHere("Expected type pack after '=', got type");
        } else if (seenDefault) {
            tokens.failHere(isPack ? "Expected default type pack after type pack name"
                                   : "Expected default type after type name");
        }
        if (!tokens.accept(TokenKind::Comma))
            break;
        if (tokens.at(TokenKind::Greater))
            tokens.failHere("Expected type after ',' but got '>' instead");
    }
    tokens.close(TokenKind::Greater, angle);
}

void parseTypeDeclaration(ParserState& parser, Position start, Statements& out) {
    TokenStream& tokens = parser.tokens;
    tokens.advance();
    if (tokens.at(TokenKind::Function)) {
        const Opener keyword = tokens.open();
        const int outer = parser.names.enterTypeFunction();
        parseFunction(parser, keyword, tokens.expectName("type function name"));
        parser.names.leaveTypeFunction(outer);
        out.push_back(parser.tree.make<Do>(start, Block{}));
        return;
    }
    const std::string_view name = tokens.expectName("type name");
    parseGenerics(parser, true);
    tokens.expect(TokenKind::Assign, "type alias");
    const Type* type = parseType(parser);
    parser.chunk.aliases[name] = type;
    // Coverage counts a `break` or `continue` that is not the first statement of its arm.
    if (out.empty() && (tokens.at(TokenKind::Break) || tokens.atWord("continue") ||
                        tokens.at(TokenKind::Semicolon)))
        out.push_back(uncounted(parser.tree.make<Do>(start, Block{})));
}

} // namespace kalua::vm::syntax
