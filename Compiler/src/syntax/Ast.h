// The syntax tree, with names resolved to their variables. It holds what the compiler needs and no
// more: types are cut down to what can give a hint, attributes are checked and dropped, and sugar
// (function statements, `export`, compound assignment to a variable) is spelled out.
#pragma once

#include "syntax/Arena.h"
#include "syntax/Source.h"

#include <unordered_map>
#include <unordered_set>
#include <variant>

namespace kalua::vm::syntax {

struct Expression;
struct Statement;
using Expressions = std::span<const Expression* const>;
using Block = std::span<const Statement* const>;

/// A null pointer stands for a type of which nothing useful is known.
struct Type {
    enum class Kind : uint8_t { Named, Optional, Table, Function, Typeof };
    struct Field {
        std::string_view name;
        const Type* type = nullptr;
    };

    Kind kind = Kind::Named;
    std::string_view name{};
    /// What is optional, a table's elements, or a function's first result.
    const Type* inner = nullptr;
    const Type* key = nullptr;
    std::span<const Field> fields{};
    const Expression* operand = nullptr; ///< of `typeof`
};

struct Variable {
    std::string_view name;
    Position position;
    const Type* annotation = nullptr;
    const Expression* initializer = nullptr; ///< if one expression gives its value alone
    const Expression* countsTo = nullptr;    ///< the limit, if it is that of `for i = 1, limit`
    Variable* shadowed = nullptr;
    uint32_t id = 0; ///< dense, in order of declaration
    int functionDepth = 0;
    bool isInLoop = false;
    bool isConst = false;
    bool isExported = false;
    bool isExportedFunction = false; ///< by `export function`
    bool isExportField = false;      ///< an `export local`, whose uses become uses of a table field
    bool isAssigned = false;         ///< after its declaration
    bool isCaptured = false;
    /// Uses by which a table could come to change: all but to read, measure, test or equate it.
    int32_t escapes = 0;
    /// In a `repeat` body, the line of a `continue` that jumps over the declaration.
    int32_t skippedAtLine = 0;
};
using Variables = std::span<Variable* const>;

template <typename Kind>
struct Node {
    Kind kind{};
    Position position;

    template <typename T>
    [[nodiscard]] const T& as() const {
        return static_cast<const T&>(*this);
    }
    template <typename T>
    [[nodiscard]] const T* tryAs() const {
        return kind == T::kKind ? &as<T>() : nullptr;
    }
};

// clang-format off
enum class ExpressionKind : uint8_t {
    Literal, Vararg, Local, Global, Group, Index, Call, Function, Table, Unary, Binary, Conditional,
    Interpolation,
};
enum class UnaryOperator : uint8_t { Negate, Not, Length };
enum class BinaryOperator : uint8_t {
    Add, Sub, Mul, Div, FloorDiv, Mod, Pow, Concat,
    Equal, NotEqual, Less, LessEqual, Greater, GreaterEqual, And, Or,
};
enum class StatementKind : uint8_t {
    Declaration, Assignment, Update, Call, Do, If, While, Repeat, NumericFor, GenericFor, Return,
    Break, Continue,
};
// clang-format on

/// Its position is where a run-time error in it is reported: at the operator, key or method name.
struct Expression : Node<ExpressionKind> {
    uint32_t id = 0; ///< dense, for tables of facts about expressions
};

struct Literal : Expression {
    static constexpr auto kKind = ExpressionKind::Literal;
    using Value = std::variant<std::monostate, bool, double, int64_t, std::string_view>;
    Value value;
};

struct Vararg : Expression {
    static constexpr auto kKind = ExpressionKind::Vararg;
};

struct Local : Expression {
    static constexpr auto kKind = ExpressionKind::Local;
    Variable* variable;
};

struct Global : Expression {
    static constexpr auto kKind = ExpressionKind::Global;
    std::string_view name;
};

/// Parentheses, a cast or a type instantiation. Each gives the first value of what it wraps.
struct Group : Expression {
    static constexpr auto kKind = ExpressionKind::Group;
    const Expression* inner;
    const Type* cast;
};

struct Index : Expression {
    static constexpr auto kKind = ExpressionKind::Index;
    const Expression* object;
    const Expression* key;
};

struct Call : Expression {
    static constexpr auto kKind = ExpressionKind::Call;
    const Expression* callee; ///< the object, in a method call
    std::string_view method;
    Expressions arguments;
};

struct Function : Expression {
    static constexpr auto kKind = ExpressionKind::Function;
    std::string_view name{};
    Variables parameters{};
    bool isVararg = false;
    const Type* result = nullptr;
    Block body{};
    Position end{};
};

struct Table : Expression {
    static constexpr auto kKind = ExpressionKind::Table;
    struct Entry {
        const Expression* key; ///< null for an array item
        const Expression* value;
        bool isNamed; ///< as `name = value`
    };
    std::span<const Entry> entries;
};

struct Unary : Expression {
    static constexpr auto kKind = ExpressionKind::Unary;
    UnaryOperator op;
    const Expression* operand;
};

struct Binary : Expression {
    static constexpr auto kKind = ExpressionKind::Binary;
    BinaryOperator op;
    const Expression* left;
    const Expression* right;
};

struct Conditional : Expression {
    static constexpr auto kKind = ExpressionKind::Conditional;
    const Expression* condition;
    const Expression* whenTrue;
    const Expression* whenFalse;
};

struct Interpolation : Expression {
    static constexpr auto kKind = ExpressionKind::Interpolation;
    Expressions parts; ///< at least one; empty text is left out
};

struct Statement : Node<StatementKind> {
    /// By coverage, which passes over `do` and what the source does not spell out.
    bool isCounted = true;
};

struct Declaration : Statement {
    static constexpr auto kKind = StatementKind::Declaration;
    Variables variables;
    Expressions values; ///< padded with nil, unless the last can give several
    bool isRecursive;   ///< a `local function`, which sees its own name
};

struct Assignment : Statement {
    static constexpr auto kKind = StatementKind::Assignment;
    Expressions targets;
    Expressions values;
    bool isDeclaration = false; ///< in the source, where it is an `export local`
};

/// `object[key] op= value`. The left operand is the target, whose parts are evaluated once.
struct Update : Statement {
    static constexpr auto kKind = StatementKind::Update;
    const Binary* operation;
};

struct CallStatement : Statement {
    static constexpr auto kKind = StatementKind::Call;
    const Call* call;
};

struct Do : Statement {
    static constexpr auto kKind = StatementKind::Do;
    Block body;
};

struct If : Statement {
    static constexpr auto kKind = StatementKind::If;
    struct Arm {
        const Expression* condition;
        Block body;
        Position position; ///< of its `if` or `elseif`
    };
    std::span<const Arm> arms;
    Block otherwise;
    bool hasElse; ///< even an empty one
};

struct While : Statement {
    static constexpr auto kKind = StatementKind::While;
    const Expression* condition;
    Block body;
};

struct Repeat : Statement {
    static constexpr auto kKind = StatementKind::Repeat;
    Block body;
    const Expression* condition;
};

struct NumericFor : Statement {
    static constexpr auto kKind = StatementKind::NumericFor;
    const Variable* variable;
    Expressions range; ///< start, limit and step
    Block body;
};

struct GenericFor : Statement {
    static constexpr auto kKind = StatementKind::GenericFor;
    Variables variables;
    Expressions values;
    Block body;
};

struct Return : Statement {
    static constexpr auto kKind = StatementKind::Return;
    Expressions values;
};

struct Break : Statement {
    static constexpr auto kKind = StatementKind::Break;
};

struct Continue : Statement {
    static constexpr auto kKind = StatementKind::Continue;
};

/// A parsed file, with what the parser noticed on the way. It points into the source text.
struct Chunk {
    Arena arena;
    const Function* main = nullptr;
    uint32_t expressionCount = 0;
    std::vector<const Variable*> variables; ///< by id
    bool usesExport = false;
    bool asksForNative = false;
    bool mentionsEnvironments = false; ///< `getfenv` or `setfenv`

    std::unordered_set<std::string_view> assignedGlobals;
    /// The targets of assignments to `name[key]`, where the name is not an upvalue.
    std::vector<const Index*> stores;
    // These two give only hints, so they go by name and take no notice of scope.
    std::unordered_map<std::string_view, const Type*> aliases;
    std::unordered_map<std::string_view, const Type*> resultsOfFunctionStatements;
};

inline bool canGiveSeveral(const Expression& expression) {
    return expression.kind == ExpressionKind::Call || expression.kind == ExpressionKind::Vararg;
}

inline const Expression& ungrouped(const Expression& expression) {
    const Expression* inner = &expression;
    while (const auto* group = inner->tryAs<Group>())
        inner = group->inner;
    return *inner;
}

/// The literal's value, if the expression is a literal of that type.
template <typename T>
const T* literalOf(const Expression& expression) {
    const auto* literal = expression.tryAs<Literal>();
    return literal ? std::get_if<T>(&literal->value) : nullptr;
}

} // namespace kalua::vm::syntax
