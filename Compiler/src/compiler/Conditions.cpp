#include "compiler/Conditions.h"

#include "compiler/CountedExpressions.h"
#include "compiler/Coverage.h"
#include "compiler/Expressions.h"
#include "compiler/Places.h"

#include <algorithm>
#include <array>
#include <utility>

namespace kalua::vm::compiler {

using namespace syntax;

namespace {

struct Comparison {
    BinaryOperator op;
    Metamethod method;
    bool isNegated = false;
    bool isSwapped = false;
};

constexpr auto kComparisons = std::to_array<Comparison>({
    {BinaryOperator::Equal, Metamethod::Eq},
    {BinaryOperator::NotEqual, Metamethod::Eq, true},
    {BinaryOperator::Less, Metamethod::Lt},
    {BinaryOperator::LessEqual, Metamethod::Le},
    {BinaryOperator::Greater, Metamethod::Lt, false, true},
    {BinaryOperator::GreaterEqual, Metamethod::Le, false, true},
});

const Comparison* comparisonOf(BinaryOperator op) {
    const auto found = std::ranges::find(kComparisons, op, &Comparison::op);
    return found == kComparisons.end() ? nullptr : &*found;
}

/// The index of the expression's value, if it is a constant that a jump can compare with.
std::optional<uint32_t> comparableConstant(FunctionState& state, const Expression& expression,
                                           bool isEquality) {
    const Known* value = state.folder.constantOf(expression);
    if (!value)
        return std::nullopt;
    const auto* string = std::get_if<std::string_view>(value);
    const bool hasIdentity = string ? string->size() <= kLongestUniqueString
                                    : std::holds_alternative<bool>(*value) || *value == Known{};
    if (!std::holds_alternative<double>(*value) && !(isEquality && hasIdentity))
        return std::nullopt;
    return state.code.constant(*value);
}

void jumpIfCompares(FunctionState& state, const Binary& comparison, bool truth, Label label) {
    Assembler& code = state.code;
    const Temporaries temporaries(state.registers);
    const Comparison& test = *comparisonOf(comparison.op);
    const bool isEquality = test.method == Metamethod::Eq;
    const uint8_t sense = truth == test.isNegated ? trait::kNegated : 0;

    for (const bool onRight : {true, false}) {
        const std::optional<uint32_t> constant =
            comparableConstant(state, onRight ? *comparison.right : *comparison.left, isEquality);
        if (!constant)
            continue;
        countExpression(state, *comparison.left);
        const int other = compileAnywhere(state, onRight ? *comparison.left : *comparison.right);
        countExpression(state, *comparison.right);
        code.position = comparison.position;
        const uint8_t order = !isEquality && onRight == test.isSwapped ? trait::kSwapped : 0;
        code.emitJump(opcodeFor(test.method, Wide::JumpAndConstant, sense | order), label, other);
        code.function.code.back().setComparedConstant(*constant);
        return;
    }

    const Pending pending = prepare(state, *comparison.left);
    int right = compileAnywhere(state, *comparison.right);
    code.position = comparison.position;
    int left = use(state, pending);
    if (test.isSwapped)
        std::swap(left, right);
    code.emitJump(opcodeFor(test.method, Wide::Jump, sense), label, left, right);
}

} // namespace

void jumpIf(FunctionState& state, const Expression& condition, bool truth, Label label,
            int target) {
    Assembler& code = state.code;
    const Expression& bare = ungrouped(condition);
    code.position = bare.position;
    countExpression(state, bare);
    if (const Known* value = state.folder.constantOf(bare)) {
        if (isTruthy(*value) != truth)
            return;
        if (target != kNone)
            loadConstant(code, *value, target);
        code.emitJump(Opcode::Jump, label);
        return;
    }

    const auto* binary = bare.tryAs<Binary>();
    if (binary && (binary->op == BinaryOperator::And || binary->op == BinaryOperator::Or)) {
        const bool decisive = binary->op == BinaryOperator::Or;
        const Label after = code.newLabel();
        if (decisive == truth)
            jumpIf(state, *binary->left, decisive, label, target);
        else
            jumpIf(state, *binary->left, decisive, after);
        jumpIf(state, *binary->right, truth, label, target);
        code.bind(after);
        return;
    }

    const auto* unary = bare.tryAs<Unary>();
    const bool isNegation = unary && unary->op == UnaryOperator::Not;
    if (!isNegation && !(binary && comparisonOf(binary->op))) {
        const Temporaries temporaries(state.registers);
        if (target != kNone)
            compileInto(state, condition, target);
        const int value = target != kNone ? target : compileAnywhere(state, condition);
        code.emitJump(truth ? Opcode::JumpIf : Opcode::JumpIfNot, label, value);
    } else if (target != kNone) {
        const Label after = code.newLabel();
        jumpIf(state, bare, !truth, after);
        loadConstant(code, truth, target);
        code.emitJump(Opcode::Jump, label);
        code.bind(after);
    } else if (isNegation) {
        jumpIf(state, *unary->operand, !truth, label);
    } else {
        jumpIfCompares(state, *binary, truth, label);
    }
}

void compileComparison(FunctionState& state, const Binary& comparison, int target) {
    Assembler& code = state.code;
    const Label otherwise = code.newLabel();
    const Label end = code.newLabel();
    state.registers.startList(target);
    jumpIfCompares(state, comparison, false, otherwise);
    loadConstant(code, true, target);
    code.emitJump(Opcode::Jump, end);
    code.bind(otherwise);
    loadConstant(code, false, target);
    code.bind(end);
}

void compileLogical(FunctionState& state, const Binary& binary, int target) {
    // The left value lands in the target before the right side runs, which must not see that.
    const bool isSafe = state.registers.scratch(target) != kNone ||
                        state.scopes.registerOf(*binary.left) == target ||
                        !state.scopes.reads(binary, target);
    const int reg = isSafe ? target : state.registers.reserve(1);
    const Label end = state.code.newLabel();
    jumpIf(state, *binary.left, binary.op == BinaryOperator::Or, end, reg);
    compileInto(state, *binary.right, reg);
    state.code.bind(end);
    state.registers.move(target, reg);
}

void compileConditional(FunctionState& state, const Conditional& choice, int target) {
    if (const Known* known = foldedValueOf(state, *choice.condition))
        return compileInto(state, isTruthy(*known) ? *choice.whenTrue : *choice.whenFalse, target);
    Assembler& code = state.code;
    const Label otherwise = code.newLabel();
    const Label end = code.newLabel();
    jumpIf(state, *choice.condition, false, otherwise);
    compileInto(state, *choice.whenTrue, target);
    code.emitJump(Opcode::Jump, end);
    code.bind(otherwise);
    compileInto(state, *choice.whenFalse, target);
    code.bind(end);
}

} // namespace kalua::vm::compiler
