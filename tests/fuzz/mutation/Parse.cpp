// From the tree of Kalua's parser to one that can be changed.
#include "Tree.h"
#include "syntax/Parser.h"

#include <array>
#include <charconv>
#include <cmath>

namespace mutation {

namespace {

namespace syntax = kalua::vm::syntax;

constexpr std::array kUnaryOperators{"-", "not ", "#"};
constexpr std::array kBinaryOperators{"+",  "-",  "*", "/",  "//", "%",  "^",   "..",
                                      "==", "~=", "<", "<=", ">",  ">=", "and", "or"};

/// Spares the copy of each subtree that an initializer list would make.
template <typename... Children>
Node make(Kind kind, std::string_view text, Children... children) {
    Node node{kind, std::string(text)};
    (node.children.push_back(std::move(children)), ...);
    return node;
}

std::string spell(std::monostate) {
    return "nil";
}

std::string spell(bool value) {
    return value ? "true" : "false";
}

std::string spell(double value) {
    char digits[32];
    return std::isinf(value)
               ? "1e999"
               : std::string(digits, std::to_chars(digits, std::end(digits), value).ptr);
}

std::string spell(int64_t value) {
    char digits[16];
    char* end = std::to_chars(digits, std::end(digits), static_cast<uint64_t>(value), 16).ptr;
    return "0x" + std::string(digits, end) + "i";
}

std::string spell(std::string_view value) {
    std::string text = "\"";
    for (const unsigned char byte : value)
        if (byte >= ' ' && byte <= '~' && byte != '"' && byte != '\\')
            text += static_cast<char>(byte);
        else
            text += "\\" + std::to_string(1000 + byte).substr(1);
    return text + '"';
}

std::string spell(const syntax::Type* type) {
    using enum syntax::Type::Kind;
    if (type == nullptr)
        return "any";
    switch (type->kind) {
    case Named: return type->name.empty() ? "any" : std::string(type->name);
    case Optional: return "(" + spell(type->inner) + ")?";
    case Table: return "{ " + spell(type->inner) + " }";
    case Function: return "() -> " + spell(type->inner);
    default: return "any";
    }
}

Sort sortOf(const syntax::Expression* expression) {
    using enum syntax::ExpressionKind;
    if (expression == nullptr)
        return Sort::Any;
    switch (expression->kind) {
    case Literal:
        return syntax::literalOf<double>(*expression)             ? Sort::Number
               : syntax::literalOf<std::string_view>(*expression) ? Sort::String
                                                                  : Sort::Any;
    case Group: return sortOf(expression->as<syntax::Group>().inner);
    case Function: return Sort::Function;
    case Table: return Sort::Table;
    case Interpolation: return Sort::String;
    case Binary: {
        const syntax::BinaryOperator op = expression->as<syntax::Binary>().op;
        return op < syntax::BinaryOperator::Concat    ? Sort::Number
               : op == syntax::BinaryOperator::Concat ? Sort::String
                                                      : Sort::Any;
    }
    case Call: {
        const syntax::Expression* callee = expression->as<syntax::Call>().callee;
        const auto* member = callee->tryAs<syntax::Index>();
        const auto* global = (member ? member->object : callee)->tryAs<syntax::Global>();
        const std::string_view name = global ? global->name : "";
        return name == "setmetatable" || name == "table" ? Sort::Table
               : name == "math" || name == "bit32"       ? Sort::Number
                                                         : Sort::Any;
    }
    default: return Sort::Any;
    }
}

/// A variable that the parser made up has parentheses around its name.
std::string nameOf(const syntax::Variable* variable) {
    std::string name(variable->name);
    std::erase_if(name, [](char c) { return c == '(' || c == ')'; });
    return name;
}

Node convert(const syntax::Expression* expression);
Node convert(const syntax::Statement* statement);

Node convert(const syntax::Variable* variable) {
    Node name{Kind::Name, nameOf(variable), {}, sortOf(variable->initializer)};
    if (variable->annotation != nullptr)
        name.children.push_back({Kind::Annotation, spell(variable->annotation)});
    return name;
}

Node convert(const syntax::Table::Entry& entry) {
    return entry.key ? make(Kind::Pair, "", convert(entry.key), convert(entry.value))
                     : convert(entry.value);
}

template <typename Items>
Node all(Kind kind, const Items& items) {
    Node node{kind};
    for (const auto& item : items)
        node.children.push_back(convert(item));
    return node;
}

Node convertUnsorted(const syntax::Expression& node) {
    using enum syntax::ExpressionKind;
    switch (node.kind) {
    case Literal:
        return {Kind::Literal, std::visit([](auto value) { return spell(value); },
                                          node.as<syntax::Literal>().value)};
    case Vararg: return {Kind::Vararg, "..."};
    case Local: return make(Kind::Local, nameOf(node.as<syntax::Local>().variable));
    case Global: return make(Kind::Global, node.as<syntax::Global>().name);
    case Group: {
        // Other parentheses are put back where they are needed.
        const syntax::Expression* inner = node.as<syntax::Group>().inner;
        return canGiveSeveral(*inner) ? make(Kind::Group, "", convert(inner)) : convert(inner);
    }
    case Index: {
        const auto& index = node.as<syntax::Index>();
        return make(Kind::Index, "", convert(index.object), convert(index.key));
    }
    case Call: {
        const auto& call = node.as<syntax::Call>();
        return make(Kind::Call, call.method, convert(call.callee), all(Kind::List, call.arguments));
    }
    case Function: {
        const auto& function = node.as<syntax::Function>();
        return make(Kind::Function, function.isVararg ? "..." : "",
                    all(Kind::Names, function.parameters), all(Kind::Block, function.body));
    }
    case Table: return make(Kind::Table, "", all(Kind::List, node.as<syntax::Table>().entries));
    case Unary: {
        const auto& unary = node.as<syntax::Unary>();
        return make(Kind::Unary, kUnaryOperators.at(static_cast<size_t>(unary.op)),
                    convert(unary.operand));
    }
    case Binary: {
        const auto& binary = node.as<syntax::Binary>();
        return make(Kind::Binary, kBinaryOperators.at(static_cast<size_t>(binary.op)),
                    convert(binary.left), convert(binary.right));
    }
    case Conditional: {
        const auto& choice = node.as<syntax::Conditional>();
        return make(Kind::Conditional, "", convert(choice.condition), convert(choice.whenTrue),
                    convert(choice.whenFalse));
    }
    case Interpolation:
        return make(Kind::Interpolation, "",
                    all(Kind::List, node.as<syntax::Interpolation>().parts));
    }
    return {};
}

Node convert(const syntax::Expression* expression) {
    Node node = convertUnsorted(*expression);
    const auto* local = expression->tryAs<syntax::Local>();
    node.sort = sortOf(local ? local->variable->initializer : expression);
    return node;
}

Node convertIf(const syntax::If& choice) {
    Node rest = all(Kind::Block, choice.otherwise);
    for (auto arm = choice.arms.rbegin(); arm != choice.arms.rend(); ++arm)
        rest = make(Kind::Block, "",
                    make(Kind::If, "", convert(arm->condition), all(Kind::Block, arm->body),
                         std::move(rest)));
    return std::move(rest[0]);
}

Node convert(const syntax::Statement* statement) {
    using enum syntax::StatementKind;
    switch (statement->kind) {
    case Declaration: {
        const auto& declaration = statement->as<syntax::Declaration>();
        Node names = all(Kind::Names, declaration.variables);
        if (!declaration.isRecursive)
            return make(Kind::Declaration, "", names, all(Kind::List, declaration.values));
        names[0].sort = Sort::Function;
        return make(Kind::LocalFunction, "", names, convert(declaration.values[0]));
    }
    case Assignment: {
        const auto& assignment = statement->as<syntax::Assignment>();
        return make(Kind::Assignment, "", all(Kind::Targets, assignment.targets),
                    all(Kind::List, assignment.values));
    }
    case Update: {
        Node operation = convert(statement->as<syntax::Update>().operation);
        return make(Kind::Assignment, operation.text, make(Kind::Targets, "", operation[0]),
                    make(Kind::List, "", operation[1]));
    }
    case Call:
        return make(Kind::CallStatement, "", convert(statement->as<syntax::CallStatement>().call));
    case Do: return make(Kind::Do, "", all(Kind::Block, statement->as<syntax::Do>().body));
    case If: return convertIf(statement->as<syntax::If>());
    case While: {
        const auto& loop = statement->as<syntax::While>();
        return make(Kind::While, "", convert(loop.condition), all(Kind::Block, loop.body));
    }
    case Repeat: {
        const auto& loop = statement->as<syntax::Repeat>();
        return make(Kind::Repeat, "", all(Kind::Block, loop.body), convert(loop.condition));
    }
    case NumericFor: {
        const auto& loop = statement->as<syntax::NumericFor>();
        Node counter = convert(loop.variable);
        counter.sort = Sort::Number;
        Node range = all(Kind::List, loop.range);
        // The parser spells out this step, and mutating it mostly gives loops that never end.
        if (range[2].text == "1")
            range.children.pop_back();
        return make(Kind::NumericFor, "", make(Kind::Names, "", counter), range,
                    all(Kind::Block, loop.body));
    }
    case GenericFor: {
        const auto& loop = statement->as<syntax::GenericFor>();
        return make(Kind::GenericFor, "", all(Kind::Names, loop.variables),
                    all(Kind::List, loop.values), all(Kind::Block, loop.body));
    }
    case Return:
        return make(Kind::Return, "", all(Kind::List, statement->as<syntax::Return>().values));
    case Break: return {Kind::Break, "break"};
    case Continue: return {Kind::Continue, "continue"};
    }
    return {};
}

} // namespace

std::optional<Node> parse(const std::string& source) try {
    syntax::Chunk chunk;
    syntax::parseChunk(source, chunk);
    return all(Kind::Block, chunk.main->body);
} catch (const syntax::SourceError&) {
    return std::nullopt;
}

} // namespace mutation
