// Makes the nodes of a chunk in its arena, and numbers its expressions and variables.
#pragma once

#include "syntax/Ast.h"
#include "syntax/Token.h"

namespace kalua::vm::syntax {

using Statements = std::vector<const Statement*>;

inline const Statement* uncounted(Statement* statement) {
    statement->isCounted = false;
    return statement;
}

class TreeBuilder {
public:
    explicit TreeBuilder(Chunk& chunk) : chunk_(chunk) {}

    template <typename T, typename... Fields>
    T* make(Position position, Fields... fields) {
        if constexpr (std::is_base_of_v<Expression, T>)
            return chunk_.arena.make(
                T{{{T::kKind, position}, chunk_.expressionCount++}, fields...});
        else
            return chunk_.arena.make(T{{{T::kKind, position}}, fields...});
    }
    const Expression* makeLiteral(Position position, Literal::Value value);
    const Statement* makeAssignment(Position position, const Expression* target,
                                    const Expression* value);
    Variable* makeVariable(std::string_view name, Position position);
    Type* makeType(Type::Kind kind, const Type* inner);
    /// The bytes of a string token, which last as long as the tree.
    std::string_view makeString(const Token& token);

    template <typename T>
    std::span<const T> list(const std::vector<T>& items) {
        return chunk_.arena.list(items);
    }
    template <typename T>
    std::span<const T> listOf(const T& item) {
        return chunk_.arena.listOf(item);
    }

private:
    Chunk& chunk_;
    std::string stringBuffer_;
};

} // namespace kalua::vm::syntax
