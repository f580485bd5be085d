#include "compiler/Coverage.h"

#include "compiler/CountedExpressions.h"

#include <algorithm>
#include <utility>

namespace kalua::vm::compiler {

using namespace syntax;

namespace {

bool isCovered(const FunctionState& state) {
    return state.context.options.coverageLevel > 0;
}

void emitCounter(Assembler& code, Position position) {
    const Position before = std::exchange(code.position, position);
    code.emit(Opcode::Coverage, 0);
    code.position = before;
}

std::optional<bool> truthOf(FunctionState& state, const Expression& condition) {
    const Known* value = foldedValueOf(state, condition);
    return value ? std::optional(isTruthy(*value)) : std::nullopt;
}

/// The attributes of a function statement come before its keyword.
Position startOf(const Statement& statement) {
    const auto* declaration = statement.tryAs<Declaration>();
    const auto* assignment = statement.tryAs<Assignment>();
    const Expressions values = declaration  ? declaration->values
                               : assignment ? assignment->values
                                            : Expressions{};
    const Function* function = values.empty() ? nullptr : values[0]->tryAs<Function>();
    return function && function->position.line < statement.position.line ? function->position
                                                                         : statement.position;
}

bool alwaysLeaves(FunctionState& state, const Statement& statement);

bool alwaysLeaves(FunctionState& state, Block block) {
    return std::ranges::any_of(
        block, [&](const Statement* statement) { return alwaysLeaves(state, *statement); });
}

bool alwaysLeaves(FunctionState& state, const Statement& statement) {
    switch (statement.kind) {
    case StatementKind::Return:
    case StatementKind::Break:
    case StatementKind::Continue: return true;
    case StatementKind::Do: return alwaysLeaves(state, statement.as<Do>().body);
    case StatementKind::If:
        for (const If::Arm& arm : statement.as<If>().arms) {
            const std::optional<bool> truth = truthOf(state, *arm.condition);
            if (truth != false && !alwaysLeaves(state, arm.body))
                return false;
            if (truth == true)
                return true;
        }
        return alwaysLeaves(state, statement.as<If>().otherwise);
    default: return false;
    }
}

} // namespace

void countStatement(FunctionState& state, const Statement& statement) {
    if (!isCovered(state) || !statement.isCounted)
        return;
    emitCounter(state.code, startOf(statement));
    chooseCounters(state, statement);
}

std::optional<bool> countArm(FunctionState& state, const If& statement, size_t index) {
    if (!isCovered(state))
        return std::nullopt;
    const If::Arm& arm = statement.arms[index];
    if (index > 0)
        emitCounter(state.code, arm.position);
    if (const std::optional<bool> truth = truthOf(state, *arm.condition))
        return truth;
    // `x and false`, or `x or true`.
    if (const auto* binary = arm.condition->tryAs<Binary>();
        binary && (binary->op == BinaryOperator::And || binary->op == BinaryOperator::Or) &&
        truthOf(state, *binary->right) == (binary->op == BinaryOperator::Or)) {
        chooseCountersOfEffects(state, *binary->left);
        return binary->op == BinaryOperator::Or;
    }
    chooseCountersOfCondition(state, *arm.condition);
    return std::nullopt;
}

void countExpression(FunctionState& state, const Expression& expression) {
    if (state.waitingCounters.empty())
        return;
    if (const auto waiting = state.waitingCounters.extract(&ungrouped(expression)))
        for (const Position position : waiting.mapped())
            emitCounter(state.code, position);
}

Block reportedPartOf(FunctionState& state, Block block) {
    for (size_t count = 1; isCovered(state) && count < block.size(); ++count)
        if (alwaysLeaves(state, *block[count - 1]))
            return block.first(count);
    return block;
}

bool isBodyReported(FunctionState& state, const While& loop) {
    return !isCovered(state) || truthOf(state, *loop.condition) != false;
}

bool isSurplusReported(const FunctionState& state, const Expression& value) {
    return !isCovered(state) || value.kind != ExpressionKind::Function;
}

// Upstream makes it one jump, unless there is an `else` or a captured variable to close.
bool countsExitOf(FunctionState& state, const If& statement, size_t index) {
    const LoopLabels& loop = state.loops.innermost();
    const bool breaks = statement.arms[index].body[0]->kind == StatementKind::Break;
    return index + 1 < statement.arms.size() || statement.hasElse ||
           state.scopes.hasCellsAfter(breaks ? loop.localsAtEnd : loop.localsAtNext);
}

} // namespace kalua::vm::compiler
