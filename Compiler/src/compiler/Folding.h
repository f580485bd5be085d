// What is known about values before the program runs. Answers are worked out on demand and
// remembered, so asking at every level of an expression stays linear.
#pragma once

#include "bytecode/Builtins.h"
#include "compiler/Compiler.h"
#include "syntax/Ast.h"

#include <set>

namespace kalua::vm::compiler {

/// A constant whose string, if any, lies in the source or in the chunk's arena.
using Known =
    std::variant<std::monostate, bool, double, int64_t, bytecode::Vector, std::string_view>;

inline bool isTruthy(const Known& value) {
    return value != Known{} && value != Known{false};
}

/// A global that the chunk never assigns, or a member of one.
struct Import {
    std::string_view global;
    std::string_view member;
};

struct ExpectedBuiltin {
    Builtin builtin = Builtin::None;
    /// The callee is the library's own name for it, or a plain copy of that, so its number of
    /// results can be relied on. Otherwise it is a guess.
    bool isDirect = false;
};

class Folder {
public:
    /// Upstream's rules decide which lines coverage reports. They also fold a NaN, and the fields
    /// of a table of constants that cannot change, but not the minus of an integer.
    enum class Rules : uint8_t { Own, Upstream };

    Folder(syntax::Chunk& chunk, const CompileOptions& options, Rules rules = Rules::Own);

    /// Null unless the expression is a constant, and so has no effects.
    const Known* constantOf(const syntax::Expression& expression);
    const Known* constantOf(const syntax::Variable& variable);

    template <typename T>
    const T* constantAs(const syntax::Expression& expression) {
        return std::get_if<T>(constantOf(expression));
    }

    std::optional<Import> importOf(const syntax::Expression& expression);
    ExpectedBuiltin builtinOf(const syntax::Call& call);

    /// Whether the expression, at the end of a list, may give other than one value.
    bool isOpen(const syntax::Expression& expression);

private:
    std::optional<Known> fold(const syntax::Expression& expression);
    std::optional<Known> foldUnary(const syntax::Unary& unary);
    std::optional<Known> foldBinary(const syntax::Binary& binary);
    std::optional<Known> foldMember(const syntax::Index& index);
    std::optional<Known> foldField(const syntax::Index& index);
    using Fields = std::unordered_map<std::string_view, const Known*>;
    /// Null unless the expression is a table of named constants that nothing can change.
    const Fields* fixedFieldsOf(const syntax::Expression& expression);
    std::optional<Known> join(syntax::Expressions parts);
    std::optional<Known> copyOf(const syntax::Expression& expression);
    ExpectedBuiltin builtinNamedBy(const syntax::Expression& callee, int patience);
    [[nodiscard]] Builtin builtinAt(Import import) const;

    syntax::Chunk& chunk_;
    const CompileOptions& options_;
    Rules rules_;
    bool optimizes_;
    std::unordered_map<const syntax::Table*, std::optional<Fields>> fixedFields_;
    std::vector<std::optional<const Known*>> answers_;
    std::set<std::pair<std::string_view, std::string_view>> assignedMembers_;
};

} // namespace kalua::vm::compiler
