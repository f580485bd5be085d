#include "syntax/ParseDeclarations.h"

#include "syntax/ParseExpressions.h"
#include "syntax/ParseStatements.h"
#include "syntax/ParseTypes.h"

#include <algorithm>

namespace kalua::vm::syntax {
namespace {

bool isPlainData(const Expression* expression) {
    const auto* table = expression->tryAs<Table>();
    if (!table)
        return expression->kind == ExpressionKind::Literal;
    return std::ranges::all_of(table->entries, [](const Table::Entry& entry) {
        return (!entry.key || literalOf<std::string_view>(*entry.key)) && isPlainData(entry.value);
    });
}

void checkDeprecation(Position position, Expressions arguments) {
    if (arguments.size() > 1)
        fail(position, {"@deprecated can be parametrized only by 1 argument"});
    const auto* table = arguments[0]->tryAs<Table>();
    if (!table)
        fail(position, {"Unknown argument type for @deprecated"});
    for (const auto& [key, value, isNamed] : table->entries) {
        const std::string_view name = key ? *literalOf<std::string_view>(*key) : "";
        if (name != "use" && name != "reason")
            fail(value->position, {"Unknown argument '", name,
                                   "' for @deprecated. Only string constants for 'use' and "
                                   "'reason' are allowed"});
        if (!literalOf<std::string_view>(*value))
            fail(value->position, {"Only constant string allowed as value for '", name, "'"});
    }
}

void checkAttribute(Position position, std::string_view name, Expressions arguments,
                    std::vector<std::string_view>& seen) {
    if (!std::ranges::all_of(arguments, isPlainData))
        fail(position, {"Only literals can be passed as arguments for attributes"});
    if (name.empty())
        fail(position, {"Attribute name is missing"});
    if (name != "native" && name != "checked" && name != "deprecated")
        fail(position, {"Invalid attribute '@", name, "'"});
    if (std::ranges::find(seen, name) != seen.end())
        fail(position, {"Cannot duplicate attribute '@", name, "'"});
    seen.push_back(name);
    if (name == "deprecated" && !arguments.empty())
        checkDeprecation(position, arguments);
}

Variable* parseVariable(ParserState& parser) {
    const Position position = parser.tokens.position();
    Variable* variable =
        parser.tree.makeVariable(parser.tokens.expectName("variable name"), position);
    variable->annotation = parseAnnotation(parser);
    return variable;
}

const Declaration* parseLocalFunction(ParserState& parser, Position start, bool isConst) {
    TreeBuilder& tree = parser.tree;
    Opener keyword = parser.tokens.open();
    // Its `end` lines up with the start of the statement.
    if (keyword.position.line == start.line)
        keyword.position = start;
    const Position position = parser.tokens.position();
    Variable* variable = tree.makeVariable(parser.tokens.expectName("variable name"), position);
    variable->isConst = isConst;
    parser.names.declare(variable);
    variable->initializer = parseFunction(parser, keyword, variable->name);
    return tree.make<Declaration>(start, tree.listOf(variable), tree.listOf(variable->initializer),
                                  true);
}

void parseSignature(ParserState& parser, Function& result, bool hasSelf) {
    TokenStream& tokens = parser.tokens;
    parseGenerics(parser, false);
    const Opener parenthesis = tokens.expect(TokenKind::LeftParen, "function");
    std::vector<Variable*> parameters;
    if (hasSelf)
        parameters.push_back(parser.tree.makeVariable("self", parenthesis.position));
    for (bool more = !tokens.at(TokenKind::RightParen); more;
         more = tokens.accept(TokenKind::Comma)) {
        if (tokens.accept(TokenKind::Ellipsis)) {
            result.isVararg = true;
            parseVarargAnnotation(parser);
            break;
        }
        parameters.push_back(parseVariable(parser));
    }
    tokens.close(TokenKind::RightParen, parenthesis);
    result.parameters = parser.tree.list(parameters);

    if (tokens.at(TokenKind::Arrow))
        tokens.failHere("Function return type annotations are written after ':' instead of '->'");
    if (!tokens.accept(TokenKind::Colon))
        return;
    result.result = parseTypeOrPack(parser).first;
    if (tokens.at(TokenKind::Comma))
        tokens.failHere(
            "Expected a statement, got ','; did you forget to wrap the list of return types "
            "in parentheses?");
}

} // namespace

Variables parseVariables(ParserState& parser) {
    std::vector<Variable*> variables;
    do
        variables.push_back(parseVariable(parser));
    while (parser.tokens.accept(TokenKind::Comma));
    return parser.tree.list(variables);
}

const Declaration* parseDeclaration(ParserState& parser, Position start, bool isConst) {
    if (parser.tokens.at(TokenKind::Function))
        return parseLocalFunction(parser, start, isConst);
    const Variables variables = parseVariables(parser);
    Expressions values =
        parser.tokens.accept(TokenKind::Assign) ? parseExpressions(parser) : Expressions{};

    const bool isOpen = !values.empty() && canGiveSeveral(*values.back());
    if (isConst && !isOpen && values.size() != variables.size())
        fail(start, {"Missing initializer in const declaration"});
    if (!isOpen && values.size() < variables.size()) {
        std::vector<const Expression*> padded(values.begin(), values.end());
        padded.resize(variables.size(), parser.tree.makeLiteral(start, {}));
        values = parser.tree.list(padded);
    }
    for (size_t i = 0; i < variables.size(); ++i) {
        variables[i]->isConst = isConst;
        variables[i]->initializer = i < values.size() ? values[i] : nullptr;
        parser.names.declare(variables[i]);
    }
    return parser.tree.make<Declaration>(start, variables, values, false);
}

const Statement* parseFunctionStatement(ParserState& parser) {
    TokenStream& tokens = parser.tokens;
    const Opener keyword = tokens.open();
    Position position = tokens.position();
    std::string_view name = tokens.expectName("function name");
    const Expression* target = parser.names.resolve(name, position);
    bool isMethod = false;
    while (!isMethod && (tokens.at(TokenKind::Dot) || tokens.at(TokenKind::Colon))) {
        parser.height.grow("function name");
        isMethod = tokens.open().kind == TokenKind::Colon;
        position = tokens.position();
        name = tokens.expectName(isMethod ? "method name" : "field name");
        target = parser.tree.make<Index>(position, target, parser.tree.makeLiteral(position, name));
    }
    parser.names.noteAssignment(target);
    const Function* value = parseFunction(parser, keyword, name, isMethod);

    const auto [entry, isNew] =
        parser.chunk.resultsOfFunctionStatements.emplace(name, value->result);
    if (!isNew && (!entry->second || !value->result || entry->second->name != value->result->name))
        entry->second = nullptr;
    return parser.tree.makeAssignment(keyword.position, target, value);
}

Function* parseFunction(ParserState& parser, Opener keyword, std::string_view name, bool hasSelf) {
    NameResolver& names = parser.names;
    auto* result = parser.tree.make<Function>(keyword.position, name);
    parseSignature(parser, *result, hasSelf);

    const size_t outerSize = names.openScope();
    const NameResolver::FunctionContext outer = names.enterFunction(result->isVararg);
    for (Variable* parameter : result->parameters)
        names.declare(parameter);
    result->body = parseBlock(parser);
    names.closeScope(outerSize);
    names.leaveFunction(outer);

    result->end = parser.tokens.position();
    parser.tokens.closeBlock(TokenKind::End, keyword);
    parser.latestFunction = result;
    return result;
}

void parseAttributed(ParserState& parser, Statements& out) {
    TokenStream& tokens = parser.tokens;
    const Position start = tokens.position();
    parseAttributes(parser);
    if (tokens.at(TokenKind::Function)) {
        out.push_back(parseFunctionStatement(parser));
    } else if (tokens.at(TokenKind::Local) || tokens.atWord("const")) {
        const Opener keyword = tokens.open();
        if (!tokens.at(TokenKind::Function))
            tokens.failOnToken(
                "Expected 'function' after local declaration with attribute, but got ", " instead");
        out.push_back(
            parseLocalFunction(parser, keyword.position, keyword.kind != TokenKind::Local));
    } else if (tokens.atWord("export")) {
        if (tokens.peek().kind != TokenKind::Function) {
            tokens.advance();
            tokens.failOnToken(
                "Expected 'function' after export declaration with attribute, but got ",
                " instead");
        }
        parseExport(parser, out);
    } else {
        tokens.failOnToken(
            "Expected 'function', 'local function', 'const function', 'declare function' "
            "or a function type declaration after attribute, but got ",
            " instead");
    }
    parser.latestFunction->position = start;
}

void parseAttributes(ParserState& parser) {
    TokenStream& tokens = parser.tokens;
    std::vector<std::string_view> seen;
    while (tokens.at(TokenKind::Attribute) || tokens.at(TokenKind::AttributeList)) {
        if (tokens.at(TokenKind::Attribute)) {
            checkAttribute(tokens.position(), tokens.text().substr(1), {}, seen);
            tokens.advance();
            continue;
        }
        const Opener bracket = tokens.open();
        if (tokens.at(TokenKind::RightBracket))
            tokens.failHere("Attribute list cannot be empty");
        do {
            const Position position = tokens.position();
            const std::string_view name = tokens.expectName("attribute name");
            checkAttribute(position, name,
                           atArguments(tokens) ? parseArguments(parser) : Expressions{}, seen);
        } while (tokens.accept(TokenKind::Comma));
        tokens.close(TokenKind::RightBracket, bracket);
    }
    parser.chunk.asksForNative |= std::ranges::count(seen, "native") != 0;
}

void parseExport(ParserState& parser, Statements& out) {
    TokenStream& tokens = parser.tokens;
    const Position start = tokens.open().position;
    if (tokens.atWord("type")) {
        parser.exports.noteType();
        parseTypeDeclaration(parser, start, out);
        return;
    }
    const bool isMutable = tokens.at(TokenKind::Local);
    if (!isMutable && !tokens.atWord("const") && !tokens.at(TokenKind::Function))
        fail(start, {"Incomplete statement: expected assignment or a function call"});
    if (parser.blockDepth > 1)
        fail(start, {"'export' may only be applied to top-level statements"});
    parser.exports.noteValue(start);
    if (!tokens.at(TokenKind::Function)) {
        tokens.advance();
        if (tokens.at(TokenKind::Function))
            fail(start, {"'export' must be followed by an identifier or 'function'",
                         isMutable ? "; try removing 'local'" : ""});
    }

    const Declaration* declaration = parseDeclaration(parser, start, !isMutable);
    parser.exports.add(declaration, isMutable, out);
}

} // namespace kalua::vm::syntax
