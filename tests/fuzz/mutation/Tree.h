// A syntax tree that is a plain value, with one type of node, so that any part can be copied, cut
// or replaced. Variables go by name.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace mutation {

/// Each is listed with its children.
enum class Kind : uint8_t {
    Literal,
    Vararg,
    Local,
    Global,
    Group,         ///< expression
    Index,         ///< object, key
    Call,          ///< callee, List; `text` names a method
    Function,      ///< Names, Block; `text` is "..." if it takes any number of arguments
    Table,         ///< List of expressions and Pairs
    Unary,         ///< operand
    Binary,        ///< left, right
    Conditional,   ///< condition, and two expressions
    Interpolation, ///< List

    Declaration,   ///< Names, List
    LocalFunction, ///< Names, Function
    Assignment,    ///< Targets, List; `text` is the operator of a compound one
    CallStatement, ///< Call
    Do,            ///< Block
    If,            ///< condition, Block, Block
    While,         ///< condition, Block
    Repeat,        ///< Block, condition
    NumericFor,    ///< Names, List, Block
    GenericFor,    ///< Names, List, Block
    Return,        ///< List
    Break,
    Continue,

    Block,
    List,
    Targets,
    Names,
    Name,       ///< an Annotation or nothing
    Annotation, ///< nothing; `text` is the type
    Pair,       ///< key, value
};

/// A guess at the type of a value, so that most mutants make sense.
enum class Sort : uint8_t { Any, Number, String, Table, Function };

struct Node {
    Kind kind = Kind::Block;
    std::string text{};
    std::vector<Node> children{};
    Sort sort = Sort::Any;

    Node& operator[](size_t index) { return children[index]; }
    const Node& operator[](size_t index) const { return children[index]; }

    [[nodiscard]] bool isExpression() const { return kind <= Kind::Interpolation; }
    [[nodiscard]] bool declares() const {
        return kind == Kind::Declaration || kind == Kind::LocalFunction;
    }
    [[nodiscard]] bool isLoop() const { return kind >= Kind::While && kind <= Kind::GenericFor; }
};

/// Visits a node after its children, so the visitor may replace it.
template <typename Tree, typename Visit>
void forEachNode(Tree& node, const Visit& visit) {
    for (Tree& child : node.children)
        forEachNode(child, visit);
    visit(node);
}

inline size_t sizeOf(const Node& tree) {
    size_t size = 0;
    forEachNode(tree, [&](const Node&) { ++size; });
    return size;
}

/// Gives a Block, or nothing after a syntax error.
std::optional<Node> parse(const std::string& source);

std::string print(const Node& block);

} // namespace mutation
