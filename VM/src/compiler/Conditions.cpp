// Conditions become jumps. A boolean is made only where a program keeps one.
#include "compiler/FunctionCompiler.h"

#include <algorithm>

namespace kalua::vm::compiler {

using namespace syntax;

namespace {

constexpr uint32_t kLastComparedConstant = 0xFFFF;

struct Jumps {
    Opcode ifTrue;
    Opcode ifFalse;

    [[nodiscard]] Opcode on(bool truth) const { return truth ? ifTrue : ifFalse; }
};

struct ComparisonForms {
    BinaryOperator op;
    Jumps registers;
    Jumps constantRight;
    Jumps constantLeft;
    bool swapsRegisters = false;
};

constexpr Jumps kEqualK{Opcode::JumpEqK, Opcode::JumpNotEqK};
constexpr Jumps kNotEqualK{Opcode::JumpNotEqK, Opcode::JumpEqK};
constexpr Jumps kLess{Opcode::JumpLt, Opcode::JumpNotLt};
constexpr Jumps kLessEqual{Opcode::JumpLe, Opcode::JumpNotLe};
constexpr Jumps kLessK{Opcode::JumpLtK, Opcode::JumpNotLtK};
constexpr Jumps kLessEqualK{Opcode::JumpLeK, Opcode::JumpNotLeK};
constexpr Jumps kGreaterK{Opcode::JumpGtK, Opcode::JumpNotGtK};
constexpr Jumps kGreaterEqualK{Opcode::JumpGeK, Opcode::JumpNotGeK};

constexpr auto kComparisons = std::to_array<ComparisonForms>({
    {BinaryOperator::Equal, {Opcode::JumpEq, Opcode::JumpNotEq}, kEqualK, kEqualK},
    {BinaryOperator::NotEqual, {Opcode::JumpNotEq, Opcode::JumpEq}, kNotEqualK, kNotEqualK},
    {BinaryOperator::Less, kLess, kLessK, kGreaterK},
    {BinaryOperator::LessEqual, kLessEqual, kLessEqualK, kGreaterEqualK},
    {BinaryOperator::Greater, kLess, kGreaterK, kLessK, true},
    {BinaryOperator::GreaterEqual, kLessEqual, kGreaterEqualK, kLessEqualK, true},
});

const ComparisonForms* formsOf(BinaryOperator op) {
    const auto* found = std::ranges::find(kComparisons, op, &ComparisonForms::op);
    return found == kComparisons.end() ? nullptr : found;
}

} // namespace

/// Jumps if the condition's truth is `truth`. With a `target`, the condition's value is there after
/// the jump, and anything may be there otherwise.
void FunctionCompiler::jumpIf(const Expression& condition, bool truth, Label label, int target) {
    const Expression& bare = ungrouped(condition);
    code.position = bare.position;
    if (const Known* value = folder.constantOf(bare)) {
        if (isTruthy(*value) != truth)
            return;
        if (target != kNone)
            loadConstant(*value, target);
        code.emitJump(Opcode::Jump, label);
        return;
    }

    const auto* binary = bare.tryAs<Binary>();
    if (binary && (binary->op == BinaryOperator::And || binary->op == BinaryOperator::Or)) {
        const bool decisive = binary->op == BinaryOperator::Or;
        const Label after = code.newLabel();
        if (decisive == truth)
            jumpIf(*binary->left, decisive, label, target);
        else
            jumpIf(*binary->left, decisive, after);
        jumpIf(*binary->right, truth, label, target);
        code.bind(after);
        return;
    }

    const auto* unary = bare.tryAs<Unary>();
    const bool isNegation = unary && unary->op == UnaryOperator::Not;
    if (!isNegation && !(binary && formsOf(binary->op))) {
        const Temporaries temporaries(*this);
        if (target != kNone)
            compileInto(condition, target);
        const int value = target != kNone ? target : compileAnywhere(condition);
        code.emitJump(truth ? Opcode::JumpIf : Opcode::JumpIfNot, label, value);
    } else if (target != kNone) {
        const Label after = code.newLabel();
        jumpIf(bare, !truth, after);
        loadConstant(truth, target);
        code.emitJump(Opcode::Jump, label);
        code.bind(after);
    } else if (isNegation) {
        jumpIf(*unary->operand, !truth, label);
    } else {
        jumpIfCompares(*binary, truth, label);
    }
}

void FunctionCompiler::jumpIfCompares(const Binary& comparison, bool truth, Label label) {
    const Temporaries temporaries(*this);
    const ComparisonForms& forms = *formsOf(comparison.op);
    const bool isEquality =
        comparison.op == BinaryOperator::Equal || comparison.op == BinaryOperator::NotEqual;

    for (const bool onRight : {true, false}) {
        const std::optional<uint32_t> constant =
            comparableConstant(onRight ? *comparison.right : *comparison.left, isEquality);
        if (!constant)
            continue;
        const int other = compileAnywhere(onRight ? *comparison.left : *comparison.right);
        code.position = comparison.position;
        code.emitJump((onRight ? forms.constantRight : forms.constantLeft).on(truth), label, other,
                      static_cast<int>(*constant & 0xFF), static_cast<int>(*constant >> 8));
        return;
    }

    const Pending pending = prepare(*comparison.left);
    int right = compileAnywhere(*comparison.right);
    code.position = comparison.position;
    int left = use(pending);
    if (forms.swapsRegisters)
        std::swap(left, right);
    code.emitJump(forms.registers.on(truth), label, left, right);
}

/// The index of the expression's value, if it is a constant that a jump can compare with.
std::optional<uint32_t> FunctionCompiler::comparableConstant(const Expression& expression,
                                                             bool isEquality) {
    const Known* value = folder.constantOf(expression);
    if (!value)
        return std::nullopt;
    const auto* string = std::get_if<std::string_view>(value);
    const bool hasIdentity = string ? string->size() <= kLongestInterned
                                    : std::holds_alternative<bool>(*value) || *value == Known{};
    if (!std::holds_alternative<double>(*value) && !(isEquality && hasIdentity))
        return std::nullopt;
    const uint32_t index = code.constant(*value);
    return index <= kLastComparedConstant ? std::optional(index) : std::nullopt;
}

void FunctionCompiler::compileComparison(const Binary& comparison, int target) {
    const Label otherwise = code.newLabel();
    const Label end = code.newLabel();
    startList(target);
    jumpIfCompares(comparison, false, otherwise);
    loadConstant(true, target);
    code.emitJump(Opcode::Jump, end);
    code.bind(otherwise);
    loadConstant(false, target);
    code.bind(end);
}

void FunctionCompiler::compileLogical(const Binary& binary, int target) {
    // The left value lands in the target before the right side runs, which must not see that.
    const bool isSafe =
        scratch(target) != kNone || registerOf(*binary.left) == target || !reads(binary, target);
    const int reg = isSafe ? target : reserve(1);
    const Label end = code.newLabel();
    jumpIf(*binary.left, binary.op == BinaryOperator::Or, end, reg);
    compileInto(*binary.right, reg);
    code.bind(end);
    move(target, reg);
}

void FunctionCompiler::compileConditional(const Conditional& choice, int target) {
    const Label otherwise = code.newLabel();
    const Label end = code.newLabel();
    jumpIf(*choice.condition, false, otherwise);
    compileInto(*choice.whenTrue, target);
    code.emitJump(Opcode::Jump, end);
    code.bind(otherwise);
    compileInto(*choice.whenFalse, target);
    code.bind(end);
}

} // namespace kalua::vm::compiler
