#include "compiler/CountedExpressions.h"

#include <algorithm>
#include <cmath>

namespace kalua::vm::compiler {

using namespace syntax;

namespace {

/// Upstream's limits on an index that fits in an operand, on the fields of a table that is copied
/// from a constant, and on the arguments of a builtin that stay where they are.
constexpr double kLargestItem = 256;
constexpr size_t kLargestTemplate = 32;
constexpr size_t kMostLooseArguments = 3;

/// Kalua's builtins that upstream calls like any function.
constexpr std::array kPlainFunctions{
    Builtin::Random,       Builtin::RandomSeed,       Builtin::Map,
    Builtin::Noise,        Builtin::TableRemove,      Builtin::TableCreate,
    Builtin::TableClone,   Builtin::TableFind,        Builtin::BufferLen,
    Builtin::BufferCreate, Builtin::BufferFromString, Builtin::BufferToString,
    Builtin::ReadString,   Builtin::WriteString,      Builtin::BufferCopy,
    Builtin::BufferFill,   Builtin::ReadBits,         Builtin::WriteBits,
    Builtin::VectorAngle,  Builtin::IntegerFromText,  Builtin::Next,
    Builtin::Pairs,        Builtin::Ipairs,           Builtin::Pcall};

/// A cast and an instantiation have the position of what they wrap.
bool isParenthesized(const Group& group) {
    return group.position != group.inner->position;
}

const Expression& withoutParentheses(const Expression& expression) {
    const auto* group = expression.tryAs<Group>();
    return group && isParenthesized(*group) ? withoutParentheses(*group->inner) : expression;
}

Position startOf(const Expression& expression) {
    if (const auto* index = expression.tryAs<Index>())
        return startOf(*index->object);
    if (const auto* call = expression.tryAs<Call>())
        return startOf(*call->callee);
    if (const auto* binary = expression.tryAs<Binary>())
        return startOf(*binary->left);
    const auto* group = expression.tryAs<Group>();
    return group && !isParenthesized(*group) ? startOf(*group->inner) : expression.position;
}

bool isLogical(const Binary* binary) {
    return binary && (binary->op == BinaryOperator::And || binary->op == BinaryOperator::Or);
}

bool isEquality(const Binary* binary) {
    return binary &&
           (binary->op == BinaryOperator::Equal || binary->op == BinaryOperator::NotEqual);
}

bool isComparison(const Binary* binary) {
    using enum BinaryOperator;
    return isEquality(binary) || (binary && (binary->op == Less || binary->op == LessEqual ||
                                             binary->op == Greater || binary->op == GreaterEqual));
}

/// Each function is named for the way in which an expression is used.
class Chooser {
public:
    explicit Chooser(FunctionState& state) : state_(state) {}

    void statement(const Statement& statement) {
        switch (statement.kind) {
        case StatementKind::Declaration: return declaration(statement.as<Declaration>());
        case StatementKind::Assignment: return assignment(statement.as<Assignment>());
        case StatementKind::Update: return update(*statement.as<Update>().operation);
        case StatementKind::Call: return call(*statement.as<CallStatement>().call);
        case StatementKind::NumericFor: return exactly(statement.as<NumericFor>().range, 3);
        case StatementKind::GenericFor: return exactly(statement.as<GenericFor>().values, 3);
        case StatementKind::Return: return results(statement.as<Return>().values);
        default: return;
        }
    }

    /// `keptIf` is the truth for which the value is wanted too, as on the left of `or`.
    void condition(const Expression& whole, std::optional<bool> keptIf = std::nullopt) {
        const Expression& bare = withoutParentheses(whole);
        const auto* binary = bare.tryAs<Binary>();
        const auto* unary = bare.tryAs<Unary>();
        if (const Known* known = constant(whole)) {
            if (keptIf == isTruthy(*known))
                value(whole);
        } else if (state_.folder.constantOf(whole)) {
            value(bare);
        } else if (isLogical(binary)) {
            const bool decides = keptIf == (binary->op == BinaryOperator::Or);
            condition(*binary->left, decides ? keptIf : std::nullopt);
            condition(*binary->right, keptIf);
        } else if (isComparison(binary)) {
            comparison(*binary);
        } else if (keptIf) {
            value(bare);
        } else if (unary && unary->op == UnaryOperator::Not) {
            condition(*unary->operand);
        } else {
            operand(bare);
        }
    }

    void effects(const Expression& expression) {
        using enum ExpressionKind;
        const ExpressionKind kind = expression.kind;
        if (kind != Local && kind != Global && kind != Vararg && kind != Function &&
            !constant(expression))
            operand(expression);
    }

private:
    const Known* constant(const Expression& expression) {
        return foldedValueOf(state_, expression);
    }
    template <typename T>
    const T* constantAs(const Expression& expression) {
        return std::get_if<T>(constant(expression));
    }
    const Variable* local(const Expression& expression) {
        // What only upstream folds has a register only here.
        const bool isFoldedAway = constant(expression) && !state_.folder.constantOf(expression);
        const Variable* variable = isFoldedAway ? nullptr : state_.scopes.ownVariable(expression);
        // Upstream reads an exported value back from its table, but not an exported function.
        return variable && variable->isExported && !variable->isExportedFunction ? nullptr
                                                                                 : variable;
    }
    bool isAtHand(const Expression& expression) {
        return local(expression) || constant(expression);
    }

    /// Counts the first line of `counted` when the walk comes to `before`.
    void count(const Expression& counted, const Expression& before) {
        state_.waitingCounters[&ungrouped(before)].push_back(startOf(counted));
    }

    /// Computed into a given register.
    void value(const Expression& expression) {
        count(expression, expression);
        // The walk comes to no part of what it folds.
        if (constant(expression) || state_.folder.constantOf(expression))
            return;
        switch (expression.kind) {
        case ExpressionKind::Group: return value(*expression.as<Group>().inner);
        case ExpressionKind::Index: return place(expression);
        case ExpressionKind::Call: return call(expression.as<Call>(), true);
        case ExpressionKind::Table: return table(expression.as<Table>());
        case ExpressionKind::Unary: return operand(*expression.as<Unary>().operand);
        case ExpressionKind::Binary: return binary(expression.as<Binary>());
        case ExpressionKind::Conditional: return conditional(expression.as<Conditional>());
        case ExpressionKind::Interpolation:
            for (const Expression* part : expression.as<Interpolation>().parts)
                if (!literalOf<std::string_view>(*part) && !constantAs<std::string_view>(*part))
                    value(*part);
            return;
        default: return;
        }
    }

    /// Wanted in any register.
    void operand(const Expression& expression) {
        if (!local(expression))
            value(expression);
    }

    /// At the end of a list, where it gives all that it has.
    void several(const Expression& expression) {
        if (const auto* last = expression.tryAs<Call>())
            call(*last);
        else if (expression.kind != ExpressionKind::Vararg)
            value(expression);
    }

    void all(Expressions list) {
        for (const Expression* const& item : list)
            &item == &list.back() ? several(*item) : value(*item);
    }

    void exactly(Expressions list, size_t wanted) {
        if (list.size() < wanted)
            return all(list);
        for (size_t index = 0; index < list.size(); ++index)
            index < wanted ? value(*list[index]) : effects(*list[index]);
    }

    void key(const Expression& key) {
        const auto* number = constantAs<double>(key);
        const bool isItem =
            number && *number >= 1 && *number <= kLargestItem && *number == std::floor(*number);
        if (!isItem && !constantAs<std::string_view>(key))
            operand(key);
    }

    void place(const Expression& expression) {
        const auto* index = expression.tryAs<Index>();
        if (!index)
            return;
        // The walk takes `library.member` in one step, and would not come to the library.
        if (!state_.folder.importOf(*index))
            operand(*index->object);
        const bool isAfterDot =
            index->key->kind == ExpressionKind::Literal && index->key->position == index->position;
        if (!isAfterDot)
            key(*index->key);
    }

    Builtin builtinOf(const Call& call) {
        const auto [builtin, isDirect] = state_.folder.builtinOf(call);
        const auto* index = call.callee->tryAs<Index>();
        const auto* library = index ? index->object->tryAs<Local>() : nullptr;
        const Expression* copied = library ? library->variable->initializer : nullptr;
        const bool isCertain = isDirect || (copied && copied->kind == ExpressionKind::Global);
        return isCertain && std::ranges::count(kPlainFunctions, builtin) == 0 ? builtin
                                                                              : Builtin::None;
    }

    void call(const Call& call, bool givesOne = false) {
        const Expressions arguments = call.arguments;
        const Builtin builtin = builtinOf(call);
        call.method.empty() ? value(*call.callee) : operand(*call.callee);
        if (builtin == Builtin::Select) {
            const bool picksOne =
                givesOne && arguments.size() == 2 && arguments[1]->kind == ExpressionKind::Vararg;
            return picksOne ? operand(*arguments[0]) : all(arguments);
        }
        if (builtin == Builtin::None || arguments.empty() ||
            arguments.size() > kMostLooseArguments || canGiveSeveral(*arguments.back()))
            return all(arguments);
        const bool hasConstants = arguments.size() == 2
                                      ? constant(*arguments[1]) != nullptr
                                      : builtin == Builtin::Extract && arguments.size() == 3 &&
                                            constantAs<double>(*arguments[1]) &&
                                            constantAs<double>(*arguments[2]);
        for (const Expression* argument : arguments.first(hasConstants ? 1 : arguments.size()))
            operand(*argument);
    }

    void table(const Table& table) {
        const std::span<const Table::Entry> entries = table.entries;
        const bool isCopied = entries.size() <= kLargestTemplate &&
                              std::ranges::all_of(entries, &Table::Entry::isNamed);
        const auto isInCopy = [&](const Table::Entry& entry) {
            return std::ranges::all_of(entries, [&](const Table::Entry& other) {
                return *literalOf<std::string_view>(*other.key) !=
                           *literalOf<std::string_view>(*entry.key) ||
                       constant(*other.value);
            });
        };
        for (const Table::Entry& entry : entries) {
            if (isCopied && isInCopy(entry))
                continue;
            count(*entry.value, entry.key ? *entry.key : *entry.value);
            if (entry.key) {
                key(*entry.key);
                operand(*entry.value);
            } else {
                &entry == &entries.back() ? several(*entry.value) : value(*entry.value);
            }
        }
    }

    void comparison(const Binary& comparison) {
        const Expression* left = comparison.left;
        const Expression* right = comparison.right;
        if (isEquality(&comparison) && !constant(*right) && constant(*left))
            std::swap(left, right);
        operand(*left);
        if (!isEquality(&comparison) || !constant(*right) || constantAs<int64_t>(*right) ||
            constantAs<bytecode::Vector>(*right))
            operand(*right);
    }

    void logical(const Binary& binary) {
        const auto* left = withoutParentheses(*binary.left).tryAs<Binary>();
        if (constant(*binary.left)) // and does not decide, or the whole would be a constant
            return value(*binary.right);
        if (!isComparison(left) && !isLogical(left) && isAtHand(*binary.right))
            return operand(*binary.left);
        condition(*binary.left, binary.op == BinaryOperator::Or);
        value(*binary.right);
    }

    /// What is on the right of a `..`, whose own parts are all joined at once.
    void joined(const Expression& rest, const Expression* folded = nullptr) {
        folded = !folded && state_.folder.constantOf(rest) ? &rest : folded;
        const auto part = [&](const Expression& one) { folded ? count(one, *folded) : value(one); };
        const auto* more = rest.tryAs<Binary>();
        if (!more || more->op != BinaryOperator::Concat)
            return part(rest);
        part(*more->left);
        joined(*more->right, folded);
    }

    void rightOperand(const Binary& binary) {
        if (binary.op == BinaryOperator::Concat)
            joined(*binary.right);
        else if (!constantAs<double>(*binary.right))
            operand(*binary.right);
    }

    void binary(const Binary& binary) {
        if (isLogical(&binary))
            return logical(binary);
        if (isComparison(&binary))
            return comparison(binary);
        const bool isReversed =
            (binary.op == BinaryOperator::Sub || binary.op == BinaryOperator::Div) &&
            constantAs<double>(*binary.left);
        if (binary.op == BinaryOperator::Concat)
            value(*binary.left);
        else if (!isReversed)
            operand(*binary.left);
        rightOperand(binary);
    }

    void conditional(const Conditional& choice) {
        if (const Known* known = constant(*choice.condition))
            return value(isTruthy(*known) ? *choice.whenTrue : *choice.whenFalse);
        // `if a then a else b` is taken for `a or b`, and `if a then b else a` for `a and b`.
        if (const Variable* tested = local(*choice.condition);
            tested && ((local(*choice.whenTrue) == tested && isAtHand(*choice.whenFalse)) ||
                       (local(*choice.whenFalse) == tested && isAtHand(*choice.whenTrue))))
            return;
        condition(*choice.condition);
        value(*choice.whenTrue);
        value(*choice.whenFalse);
    }

    void declaration(const Declaration& declaration) {
        const Variables variables = declaration.variables;
        const Expressions values = declaration.values;
        if (declaration.isRecursive)
            return;
        if (state_.context.options.optimizationLevel > 0 && values.size() == variables.size()) {
            const Variable* original = local(*values[0]);
            const bool isAlias = variables.size() == 1 && !variables[0]->isAssigned && original &&
                                 !original->isAssigned && !original->isExported &&
                                 !variables[0]->isExported;
            if (isAlias || std::ranges::all_of(variables, [&](const Variable* variable) {
                    return state_.context.coverageFolder->constantOf(*variable) != nullptr;
                }))
                return;
        }
        exactly(values, variables.size());
    }

    void update(const Binary& operation) {
        place(*operation.left);
        rightOperand(operation);
    }

    void assignment(const Assignment& assignment) {
        const Expressions targets = assignment.targets;
        const Expressions values = assignment.values;
        if (assignment.isDeclaration)
            return exactly(values, targets.size());
        if (const auto* operation = values[0]->tryAs<Binary>();
            operation && operation->left == targets[0])
            return update(*operation);
        for (const Expression* target : targets)
            place(*target);
        for (size_t index = 0; index < values.size(); ++index)
            if (index >= targets.size())
                effects(*values[index]);
            else if (index + 1 == values.size() && values.size() < targets.size())
                several(*values[index]);
            else
                local(*targets[index]) ? value(*values[index]) : operand(*values[index]);
    }

    /// Locals that lie side by side are returned from where they are.
    void results(Expressions values) {
        const auto registerOf = [&](const Expression* one) {
            return state_.context.variables[local(*one)->id].reg;
        };
        for (size_t index = 0; index < values.size(); ++index)
            if (!local(*values[index]) ||
                registerOf(values[index]) != registerOf(values[0]) + static_cast<int>(index))
                return all(values);
    }

    FunctionState& state_;
};

bool countsExpressions(const FunctionState& state) {
    return state.context.options.coverageLevel > 1;
}

} // namespace

const Known* foldedValueOf(FunctionState& state, const Expression& expression) {
    ChunkContext& context = state.context;
    Folder& folder = context.coverageFolder ? *context.coverageFolder : context.folder;
    return context.options.optimizationLevel > 0 ? folder.constantOf(expression) : nullptr;
}

void chooseCounters(FunctionState& state, const Statement& statement) {
    if (countsExpressions(state))
        Chooser(state).statement(statement);
}

void chooseCountersOfCondition(FunctionState& state, const Expression& condition) {
    if (countsExpressions(state))
        Chooser(state).condition(condition);
}

void chooseCountersOfEffects(FunctionState& state, const Expression& expression) {
    if (countsExpressions(state))
        Chooser(state).effects(expression);
}

} // namespace kalua::vm::compiler
