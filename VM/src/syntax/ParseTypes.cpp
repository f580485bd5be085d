// All of the type syntax is checked, but only what can give a hint is kept.
#include "syntax/Parser.h"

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

} // namespace

const Type* Parser::parseAnnotation() {
    return accept(TokenKind::Colon) ? parseType() : nullptr;
}

void Parser::parseVarargAnnotation() {
    if (!accept(TokenKind::Colon))
        return;
    if (at(TokenKind::Name) && atTypePack())
        parseTypeOrPack();
    else
        parseType();
}

const Type* Parser::parseType() {
    const Level level(*this, "type annotation");
    if (!at(TokenKind::Pipe) && !at(TokenKind::Ampersand))
        return parseTypeOperators(parseSimpleType());
    const TokenKind leading = open().kind;
    return parseTypeOperators(parseSimpleType(), leading == TokenKind::Pipe,
                              leading == TokenKind::Ampersand);
}

/// An intersection stands for its first part, and a union for its parts if they are all alike.
const Type* Parser::parseTypeOperators(const Type* first, bool isUnion, bool isIntersection) {
    const Position start = token.position;
    const Type* result = first;
    bool isOptional = false;
    for (;;) {
        if (accept(TokenKind::Question)) {
            isUnion = isOptional = true;
        } else if (accept(TokenKind::Pipe)) {
            isUnion = true;
            const Type* part = parseSimpleType();
            isOptional |= part == &kNil;
            if (part != &kNil && !haveSameName(result, part))
                result = nullptr;
        } else if (accept(TokenKind::Ampersand)) {
            isIntersection = true;
            parseSimpleType();
        } else {
            break;
        }
    }
    if (at(TokenKind::Ellipsis))
        failHere("Unexpected '...' after type annotation");
    if (isUnion && isIntersection)
        fail(start, {"Mixing union and intersection types is not allowed; consider wrapping in "
                     "parentheses."});
    return isOptional ? makeType(Type::Kind::Optional, result) : result;
}

Type* Parser::makeType(Type::Kind kind, const Type* inner) {
    return arena.make(Type{.kind = kind, .inner = inner});
}

bool Parser::atTypePack() {
    return at(TokenKind::Ellipsis) || (at(TokenKind::Name) && peek().kind == TokenKind::Ellipsis);
}

Parser::TypeOrPack Parser::parseTypeOrPack() {
    if (accept(TokenKind::Ellipsis))
        return {parseType(), true, false};
    if (atTypePack()) {
        advance();
        advance();
        return {nullptr, true, false};
    }
    if (!at(TokenKind::LeftParen))
        return {parseType()};
    const Level level(*this, "type annotation");
    TypeOrPack result = parseParenthesizedType(true);
    if (result.isSingle)
        result.first = parseTypeOperators(result.first);
    return result;
}

const Type* Parser::parseSimpleType() {
    switch (token.kind) {
    case TokenKind::Nil: advance(); return &kNil;
    case TokenKind::True:
    case TokenKind::False: advance(); return &kBoolean;
    case TokenKind::QuotedString:
    case TokenKind::LongString: parseLiteral(); return &kString;
    case TokenKind::Name: return parseNamedType();
    case TokenKind::LeftBrace: return parseTableType();
    case TokenKind::LeftParen:
    case TokenKind::Less: return parseParenthesizedType(false).first;
    case TokenKind::InterpolationPlain:
    case TokenKind::InterpolationOpening:
        failHere("Interpolated string literals cannot be used as types");
    case TokenKind::UnfinishedString: failHere("Malformed string; did you forget to finish it?");
    case TokenKind::Attribute:
    case TokenKind::AttributeList: failHere("attributes are not allowed in declaration context");
    case TokenKind::Function:
        failHere("Using 'function' as a type annotation is not supported, consider replacing with "
                 "a function type annotation e.g. '(...any) -> ...any'");
    default: failExpecting("type", {});
    }
}

const Type* Parser::parseNamedType() {
    Type* type = makeType(Type::Kind::Named, nullptr);
    type->name = expectName("type name");
    if (accept(TokenKind::Dot)) {
        expectName("field name");
        type = nullptr; // another module's
    } else if (at(TokenKind::Ellipsis)) {
        failHere("Unexpected '...' after type name; type pack is not allowed in this context");
    } else if (type->name == "typeof") {
        const Opener parenthesis = expect(TokenKind::LeftParen, "typeof type");
        type->kind = Type::Kind::Typeof;
        type->operand = parseExpression();
        close(TokenKind::RightParen, parenthesis);
        return type;
    }
    if (at(TokenKind::Less))
        parseTypeArguments();
    return type;
}

const Type* Parser::parseTableType() {
    const Opener brace = open();
    Type* table = makeType(Type::Kind::Table, nullptr);
    std::vector<Type::Field> fields;
    bool hasIndexer = false;
    while (!at(TokenKind::RightBrace)) {
        if ((atWord("read") || atWord("write")) && peek().kind != TokenKind::Colon)
            advance();
        if (at(TokenKind::LeftBracket)) {
            const Opener bracket = open();
            const bool isField = (at(TokenKind::QuotedString) || at(TokenKind::LongString)) &&
                                 peek().kind == TokenKind::RightBracket;
            const std::string_view name = isField ? stringOfToken() : "";
            const Type* key = parseType();
            close(TokenKind::RightBracket, bracket);
            expect(TokenKind::Colon, "table field");
            if (isField) {
                fields.push_back({name, parseType()});
            } else {
                if (std::exchange(hasIndexer, true))
                    fail(bracket.position, {"Cannot have more than one table indexer"});
                table->key = key;
                table->inner = parseType();
            }
        } else if (fields.empty() && !hasIndexer &&
                   !(at(TokenKind::Name) && peek().kind == TokenKind::Colon)) {
            table->key = &kNumber;
            table->inner = parseType();
            break;
        } else {
            const std::string_view name = expectName("table field");
            expect(TokenKind::Colon, "table field");
            fields.push_back({name, parseType()});
        }
        if (!accept(TokenKind::Comma) && !accept(TokenKind::Semicolon))
            break;
    }
    close(TokenKind::RightBrace, brace);
    table->fields = arena.list(fields);
    return table;
}

/// A function type, a type in parentheses or a pack. Which it is shows only after the `)`.
Parser::TypeOrPack Parser::parseParenthesizedType(bool allowPack) {
    bool mustBeFunction = at(TokenKind::Less);
    parseGenerics(false);
    const Opener parenthesis = expect(TokenKind::LeftParen, "function parameters");
    TypeOrPack list{nullptr, true, false};
    const bool isEmpty = at(TokenKind::RightParen);
    for (bool isFirst = true; !isEmpty; isFirst = false) {
        const bool isTail = atTypePack();
        if (at(TokenKind::Name) && peek().kind == TokenKind::Colon) {
            mustBeFunction = true;
            advance();
            advance();
        }
        const Type* type = isTail ? parseTypeOrPack().first : parseType();
        list = {isFirst ? type : list.first, true, isFirst && !isTail};
        if (isTail || !accept(TokenKind::Comma))
            break;
        if (at(TokenKind::RightParen))
            failHere("Expected type after ',' but got ')' instead");
    }
    close(TokenKind::RightParen, parenthesis);

    if (at(TokenKind::Colon))
        failHere("Return types in function type annotations are written after '->' instead of ':'");
    if (!at(TokenKind::Arrow) && !mustBeFunction) {
        if (allowPack || list.isSingle)
            return list;
        if (isEmpty)
            fail(parenthesis.position,
                 {"Expected '->' after '()' when parsing function type; did you mean 'nil'?"});
    }
    expect(TokenKind::Arrow, "function type");
    return {makeType(Type::Kind::Function, parseTypeOrPack().first)};
}

void Parser::parseTypeArguments() {
    const Opener angle = open();
    for (bool more = !at(TokenKind::Greater); more; more = accept(TokenKind::Comma))
        parseTypeOrPack();
    close(TokenKind::Greater, angle);
}

bool Parser::acceptTypeInstantiation() {
    if (!at(TokenKind::Less) || peek().kind != TokenKind::Less)
        return false;
    const Opener angle = open();
    parseTypeArguments();
    close(TokenKind::Greater, angle);
    return true;
}

void Parser::parseGenerics(bool allowDefaults) {
    if (!at(TokenKind::Less))
        return;
    const Opener angle = open();
    bool seenPack = false;
    bool seenDefault = false;
    for (;;) {
        expectName({});
        const bool isPack = accept(TokenKind::Ellipsis);
        if (seenPack && !isPack)
            failHere("Generic types come before generic type packs");
        seenPack = isPack;

        if (allowDefaults && accept(TokenKind::Assign)) {
            seenDefault = true;
            if (!isPack)
                parseType();
            else if (!parseTypeOrPack().isPack)
                failHere("Expected type pack after '=', got type");
        } else if (seenDefault) {
            failHere(isPack ? "Expected default type pack after type pack name"
                            : "Expected default type after type name");
        }
        if (!accept(TokenKind::Comma))
            break;
        if (at(TokenKind::Greater))
            failHere("Expected type after ',' but got '>' instead");
    }
    close(TokenKind::Greater, angle);
}

/// An alias or a type function, from the word `type`.
void Parser::parseTypeDeclaration() {
    advance();
    if (at(TokenKind::Function)) {
        const Opener keyword = open();
        const int outer = std::exchange(typeFunctionDepth, function.depth + 1);
        parseFunction(keyword, expectName("type function name"));
        typeFunctionDepth = outer;
        return;
    }
    const std::string_view name = expectName("type name");
    parseGenerics(true);
    expect(TokenKind::Assign, "type alias");
    const Type* type = parseType();
    chunk.aliases[name] = type;
}

} // namespace kalua::vm::syntax
