// Variables, functions, attributes and exports.
#include "syntax/Parser.h"

#include <algorithm>
#include <utility>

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
    for (const auto& [key, value] : table->entries) {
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

} // namespace

Variable* Parser::parseVariable() {
    const Position position = token.position;
    Variable* variable = makeVariable(expectName("variable name"), position);
    variable->annotation = parseAnnotation();
    return variable;
}

Variables Parser::parseVariables() {
    std::vector<Variable*> variables;
    do
        variables.push_back(parseVariable());
    while (accept(TokenKind::Comma));
    return arena.list(variables);
}

/// What follows `local` or `const`.
const Declaration* Parser::parseDeclaration(Position start, bool isConst) {
    if (at(TokenKind::Function))
        return parseLocalFunction(start, isConst);
    const Variables variables = parseVariables();
    Expressions values = accept(TokenKind::Assign) ? parseExpressions() : Expressions{};

    const bool isOpen = !values.empty() && canGiveSeveral(*values.back());
    if (isConst && !isOpen && values.size() != variables.size())
        fail(start, {"Missing initializer in const declaration"});
    if (!isOpen && values.size() < variables.size()) {
        std::vector<const Expression*> padded(values.begin(), values.end());
        padded.resize(variables.size(), makeLiteral(start, {}));
        values = arena.list(padded);
    }
    for (size_t i = 0; i < variables.size(); ++i) {
        variables[i]->isConst = isConst;
        variables[i]->initializer = i < values.size() ? values[i] : nullptr;
        declare(variables[i]);
    }
    return make<Declaration>(start, variables, values, false);
}

const Declaration* Parser::parseLocalFunction(Position start, bool isConst) {
    Opener keyword = open();
    // Its `end` lines up with the start of the statement.
    if (keyword.position.line == start.line)
        keyword.position = start;
    const Position position = token.position;
    Variable* variable = makeVariable(expectName("variable name"), position);
    variable->isConst = isConst;
    declare(variable);
    variable->initializer = parseFunction(keyword, variable->name);
    return make<Declaration>(start, arena.listOf(variable), arena.listOf(variable->initializer),
                             true);
}

const Statement* Parser::parseFunctionStatement() {
    const Opener keyword = open();
    Position position = token.position;
    std::string_view name = expectName("function name");
    const Expression* target = resolve(name, position);
    bool isMethod = false;
    while (!isMethod && (at(TokenKind::Dot) || at(TokenKind::Colon))) {
        growTaller("function name");
        isMethod = open().kind == TokenKind::Colon;
        position = token.position;
        name = expectName(isMethod ? "method name" : "field name");
        target = make<Index>(position, target, makeLiteral(position, name));
    }
    noteAssignment(target);
    const Function* value = parseFunction(keyword, name, isMethod);

    const auto [entry, isNew] = chunk.resultsOfFunctionStatements.emplace(name, value->result);
    if (!isNew && (!entry->second || !value->result || entry->second->name != value->result->name))
        entry->second = nullptr;
    return makeAssignment(keyword.position, target, value);
}

/// What follows the keyword and any name.
Function* Parser::parseFunction(Opener keyword, std::string_view name, bool hasSelf) {
    const Level level(*this, "block");
    auto* result = make<Function>(keyword.position, name);
    parseSignature(*result, hasSelf);

    const size_t outerSize = scope.size();
    const FunctionContext outer = std::exchange(function, {function.depth + 1, result->isVararg});
    for (Variable* parameter : result->parameters)
        declare(parameter);
    result->body = parseBlock();
    closeScope(outerSize);
    function = outer;

    result->end = token.position;
    closeBlock(TokenKind::End, keyword);
    latestFunction = result;
    return result;
}

void Parser::parseSignature(Function& result, bool hasSelf) {
    parseGenerics(false);
    const Opener parenthesis = expect(TokenKind::LeftParen, "function");
    std::vector<Variable*> parameters;
    if (hasSelf)
        parameters.push_back(makeVariable("self", parenthesis.position));
    for (bool more = !at(TokenKind::RightParen); more; more = accept(TokenKind::Comma)) {
        if (accept(TokenKind::Ellipsis)) {
            result.isVararg = true;
            parseVarargAnnotation();
            break;
        }
        parameters.push_back(parseVariable());
    }
    close(TokenKind::RightParen, parenthesis);
    result.parameters = arena.list(parameters);

    if (at(TokenKind::Arrow))
        failHere("Function return type annotations are written after ':' instead of '->'");
    if (!accept(TokenKind::Colon))
        return;
    result.result = parseTypeOrPack().first;
    if (at(TokenKind::Comma))
        failHere("Expected a statement, got ','; did you forget to wrap the list of return types "
                 "in parentheses?");
}

void Parser::parseAttributed(Statements& out) {
    const Position start = token.position;
    parseAttributes();
    if (at(TokenKind::Function)) {
        out.push_back(parseFunctionStatement());
    } else if (at(TokenKind::Local) || atWord("const")) {
        const Opener keyword = open();
        if (!at(TokenKind::Function))
            failOnToken("Expected 'function' after local declaration with attribute, but got ",
                        " instead");
        out.push_back(parseLocalFunction(keyword.position, keyword.kind != TokenKind::Local));
    } else if (atWord("export")) {
        if (peek().kind != TokenKind::Function) {
            advance();
            failOnToken("Expected 'function' after export declaration with attribute, but got ",
                        " instead");
        }
        parseExport(out);
    } else {
        failOnToken("Expected 'function', 'local function', 'const function', 'declare function' "
                    "or a function type declaration after attribute, but got ",
                    " instead");
    }
    latestFunction->position = start;
}

void Parser::parseAttributes() {
    std::vector<std::string_view> seen;
    while (at(TokenKind::Attribute) || at(TokenKind::AttributeList)) {
        if (at(TokenKind::Attribute)) {
            checkAttribute(token.position, token.text.substr(1), {}, seen);
            advance();
            continue;
        }
        const Opener bracket = open();
        if (at(TokenKind::RightBracket))
            failHere("Attribute list cannot be empty");
        do {
            const Position position = token.position;
            const std::string_view name = expectName("attribute name");
            checkAttribute(position, name, atArguments() ? parseArguments() : Expressions{}, seen);
        } while (accept(TokenKind::Comma));
        close(TokenKind::RightBracket, bracket);
    }
}

// Exported values are fields of a hidden table, which the module freezes and returns. A constant or
// a function is also an ordinary variable. An `export local` is only the field, so that assigning
// it changes what the module exports, and fails once the module has returned.
void Parser::parseExport(Statements& out) {
    const Position start = open().position;
    if (atWord("type")) {
        exportsTypes = true;
        parseTypeDeclaration();
        return;
    }
    const bool isMutable = at(TokenKind::Local);
    if (!isMutable && !atWord("const") && !at(TokenKind::Function))
        fail(start, {"Incomplete statement: expected assignment or a function call"});
    if (blockDepth > 1)
        fail(start, {"'export' may only be applied to top-level statements"});
    chunk.usesExport = true;
    refuseExportWithReturn(start);
    if (!at(TokenKind::Function)) {
        advance();
        if (at(TokenKind::Function))
            fail(start, {"'export' must be followed by an identifier or 'function'",
                         isMutable ? "; try removing 'local'" : ""});
    }

    const Declaration* declaration = parseDeclaration(start, !isMutable);
    std::vector<const Expression*> fields;
    std::vector<const Expression*> variables;
    for (Variable* variable : declaration->variables) {
        if (!exportedNames.insert(variable->name).second)
            fail(variable->position, {"Duplicate exported identifier '", variable->name, "'"});
        variable->isExportField = isMutable;
        variables.push_back(use(variable, start));
        fields.push_back(exportedField(variable->name, start));
        noteAssignment(fields.back());
    }
    if (!isMutable)
        out.push_back(declaration);
    out.push_back(make<Assignment>(start, arena.list(fields),
                                   isMutable ? declaration->values : arena.list(variables)));
}

const Expression* Parser::exportedField(std::string_view name, Position position) {
    const Expression* table = use(exports, position);
    return make<Index>(position, table, makeLiteral(position, name));
}

void Parser::refuseExportWithReturn(Position position) const {
    if (chunk.usesExport && mainReturns)
        fail(position,
             {"Exporting values is not compatible with top-level return (export/return conflict)"});
}

/// A module that exports only types, and returns nothing itself, gives an empty table.
void Parser::returnExports(Statements& body) {
    chunk.usesExport |= exportsTypes && !mainReturns;
    if (!chunk.usesExport)
        return;
    exports->initializer = make<Table>({}, std::span<const Table::Entry>{});
    body.insert(body.begin(), make<Declaration>({}, arena.listOf(exports),
                                                arena.listOf(exports->initializer), false));

    const Position end = token.position;
    const Expression* library = make<Global>(end, "table");
    const Expression* freeze =
        make<Index>(end, library, makeLiteral(end, std::string_view("freeze")));
    const Expression* frozen = make<Call>(end, freeze, "", arena.listOf(use(exports, end)));
    body.push_back(make<Return>(end, arena.listOf(frozen)));
}

} // namespace kalua::vm::syntax
