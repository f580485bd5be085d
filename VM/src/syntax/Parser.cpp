#include "syntax/Parser.h"

#include <algorithm>
#include <utility>

namespace kalua::vm::syntax {

void Parser::parse(std::string_view source, Chunk& chunk) {
    Parser parser(source, chunk);
    Statements body;
    parser.parseStatements(body);
    if (!parser.at(TokenKind::EndOfFile))
        parser.failExpecting("<eof>", {});
    parser.returnExports(body);

    auto* main = parser.make<Function>({});
    main->isVararg = true;
    main->body = chunk.arena.list(body);
    main->end = parser.token.position;
    chunk.main = main;
}

Parser::Parser(std::string_view source, Chunk& chunk)
    : chunk(chunk), arena(chunk.arena), lexer(source) {
    advance();
    exports = makeVariable("(exports)", {});
}

Parser::Level::Level(Parser& parser, std::string_view what)
    : parser(parser), outerReach(parser.reach) {
    parser.reach = parser.depth++;
    parser.growTaller(what);
}

Parser::Level::~Level() {
    --parser.depth;
    parser.reach = std::max(parser.reach, outerReach);
}

/// All that has been parsed at this level is about to move under a new node.
void Parser::growTaller(std::string_view what) {
    if (++reach > kMaxHeight)
        fail(token.position, {"Exceeded allowed recursion depth; simplify your ", what,
                              " to make the code compile"});
}

const Token& Parser::peek() {
    if (!lookahead)
        lookahead = lexer.next();
    return *lookahead;
}

void Parser::advance() {
    previousEndLine = tokenEndLine;
    token = lookahead ? *lookahead : lexer.next();
    tokenEndLine = lexer.currentLine();
    lookahead.reset();
}

bool Parser::accept(TokenKind kind) {
    if (!at(kind))
        return false;
    advance();
    return true;
}

Parser::Opener Parser::open() {
    const Opener opener{token.kind, token.position};
    advance();
    return opener;
}

Parser::Opener Parser::expect(TokenKind kind, std::string_view context) {
    if (!at(kind))
        failExpecting(describe({kind, {}, spellingOf(kind)}), context);
    return open();
}

void Parser::close(TokenKind kind, Opener opener, std::string_view advice) {
    if (accept(kind))
        return;
    const bool sameLine = opener.position.line == token.position.line;
    fail(token.position, {"Expected '", spellingOf(kind), "' (to close '", spellingOf(opener.kind),
                          sameLine ? "' at column " : "' at line ",
                          std::to_string(sameLine ? opener.position.column : opener.position.line),
                          "), got ", describe(token), advice});
}

void Parser::closeBlock(TokenKind kind, Opener opener) {
    const Position start = opener.position;
    std::string advice;
    if (!at(kind) && misaligned.position.line > start.line)
        advice.append("; did you forget to close '")
            .append(spellingOf(misaligned.kind))
            .append("' at line ")
            .append(std::to_string(misaligned.position.line))
            .append("?");
    if (token.position.line != start.line && token.position.column != start.column &&
        start.line > misaligned.position.line)
        misaligned = opener;
    close(kind, opener, advice);
}

std::string_view Parser::expectName(std::string_view context) {
    if (!at(TokenKind::Name))
        failExpecting("identifier", context);
    const std::string_view name = token.text;
    advance();
    return name;
}

void Parser::failHere(std::string_view message) const {
    fail(token.position, {message});
}

void Parser::failOnToken(std::string_view before, std::string_view after) const {
    fail(token.position, {before, describe(token), after});
}

void Parser::failExpecting(std::string_view what, std::string_view context) const {
    fail(token.position, {"Expected ", what, context.empty() ? "" : " when parsing ", context,
                          ", got ", describe(token)});
}

const Expression* Parser::makeLiteral(Position position, Literal::Value value) {
    return make<Literal>(position, value);
}

const Statement* Parser::makeAssignment(Position position, const Expression* target,
                                        const Expression* value) {
    return make<Assignment>(position, arena.listOf(target), arena.listOf(value));
}

Variable* Parser::makeVariable(std::string_view name, Position position) {
    const auto id = static_cast<uint32_t>(chunk.variables.size());
    Variable* variable = arena.make(Variable{.name = name, .position = position, .id = id});
    chunk.variables.push_back(variable);
    return variable;
}

void Parser::declare(Variable* variable) {
    variable->functionDepth = function.depth;
    variable->isInLoop = function.loop != nullptr;
    variable->shadowed = std::exchange(visible[variable->name], variable);
    scope.push_back(variable);
}

void Parser::closeScope(size_t outerSize) {
    for (; scope.size() > outerSize; scope.pop_back())
        visible[scope.back()->name] = scope.back()->shadowed;
}

const Expression* Parser::resolve(std::string_view name, Position position) {
    const auto found = visible.find(name);
    if (found == visible.end() || !found->second) {
        chunk.mentionsEnvironments |= name == "getfenv" || name == "setfenv";
        return make<Global>(position, name);
    }
    Variable* variable = found->second;
    if (variable->functionDepth < typeFunctionDepth)
        fail(position, {"Type function cannot reference outer local '", name, "'"});
    if (variable->skippedAtLine != 0)
        fail(position, {"Local ", name, " used in the repeat..until condition is undefined",
                        " because continue statement on line ",
                        std::to_string(variable->skippedAtLine), " jumps over it"});
    return variable->isExportField ? exportedField(name, position) : use(variable, position);
}

const Expression* Parser::use(Variable* variable, Position position) {
    variable->isCaptured |= variable->functionDepth != function.depth;
    return make<Local>(position, variable);
}

void Parser::noteAssignment(const Expression* target) {
    if (const auto* local = target->tryAs<Local>()) {
        if (local->variable->isConst)
            fail(target->position,
                 {"Variable '", local->variable->name, "' is constant and may not be reassigned"});
        local->variable->isAssigned = true;
    } else if (const auto* global = target->tryAs<Global>()) {
        chunk.assignedGlobals.insert(global->name);
    } else if (const auto* index = target->tryAs<Index>()) {
        const auto* object = index->object->tryAs<Local>();
        if (object ? object->variable->functionDepth == function.depth
                   : index->object->kind == ExpressionKind::Global)
            chunk.stores.push_back(index);
    } else {
        fail(target->position, {"Assigned expression must be a variable or a field"});
    }
}

} // namespace kalua::vm::syntax
