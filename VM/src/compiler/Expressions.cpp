#include "compiler/FunctionCompiler.h"

#include <algorithm>

namespace kalua::vm::compiler {

using namespace syntax;

namespace {

struct ArithmeticForms {
    BinaryOperator op;
    Opcode registers;
    Opcode constantRight;
    std::optional<Opcode> constantLeft{};
};

constexpr auto kArithmetic = std::to_array<ArithmeticForms>({
    {BinaryOperator::Add, Opcode::Add, Opcode::AddK, Opcode::KAdd},
    {BinaryOperator::Sub, Opcode::Sub, Opcode::SubK, Opcode::KSub},
    {BinaryOperator::Mul, Opcode::Mul, Opcode::MulK, Opcode::KMul},
    {BinaryOperator::Div, Opcode::Div, Opcode::DivK, Opcode::KDiv},
    {BinaryOperator::FloorDiv, Opcode::FloorDiv, Opcode::FloorDivK},
    {BinaryOperator::Mod, Opcode::Mod, Opcode::ModK},
    {BinaryOperator::Pow, Opcode::Pow, Opcode::PowK},
});

const ArithmeticForms* formsOf(BinaryOperator op) {
    const auto* found = std::ranges::find(kArithmetic, op, &ArithmeticForms::op);
    return found == kArithmetic.end() ? nullptr : found;
}

/// A longer interpolation is joined in stages.
constexpr int kMaxInterpolatedParts = 48;

} // namespace

void FunctionCompiler::compileInto(const Expression& expression, int target) {
    const Temporaries temporaries(*this);
    code.position = expression.position;
    if (context.options.coverageLevel > 1)
        code.emit(Opcode::Coverage, 0);
    const uint32_t start = code.size();

    if (const Known* value = folder.constantOf(expression))
        loadConstant(*value, target);
    else
        compileComputed(expression, target);
    code.hintResult(start, target, context.hints.of(expression));
}

void FunctionCompiler::compileComputed(const Expression& expression, int target) {
    switch (expression.kind) {
    case ExpressionKind::Literal: break; // always a constant
    case ExpressionKind::Vararg: code.emit(Opcode::Vararg, target, 1); break;
    case ExpressionKind::Local:
    case ExpressionKind::Global:
    case ExpressionKind::Index: compileRead(expression, target); break;
    case ExpressionKind::Group: compileInto(*expression.as<Group>().inner, target); break;
    case ExpressionKind::Function: compileClosure(expression.as<Function>(), target); break;
    case ExpressionKind::Table: compileTable(expression.as<Table>(), target); break;
    case ExpressionKind::Unary: compileUnary(expression.as<Unary>(), target); break;
    case ExpressionKind::Binary: compileBinary(expression.as<Binary>(), target); break;
    case ExpressionKind::Conditional:
        compileConditional(expression.as<Conditional>(), target);
        break;
    case ExpressionKind::Interpolation:
        compileInterpolation(expression.as<Interpolation>(), target);
        break;
    case ExpressionKind::Call: {
        const int base = startList(target);
        pushCall(expression.as<Call>(), 1);
        move(target, base);
        break;
    }
    }
}

/// Gives the register of the value: its own if it is a local, else `spare`, else a new temporary.
int FunctionCompiler::compileAnywhere(const Expression& expression, int spare) {
    if (const int reg = registerOf(expression); reg != kNone)
        return reg;
    const int reg = spare == kNone ? reserve(1) : spare;
    compileInto(expression, reg);
    return reg;
}

FunctionCompiler::Pending FunctionCompiler::prepare(const Expression& expression, int spare) {
    if (const Variable* variable = ownVariable(expression); variable && isCell(*variable))
        return {spare == kNone ? reserve(1) : spare, variable};
    return {compileAnywhere(expression, spare)};
}

int FunctionCompiler::use(Pending value) {
    if (value.cell) {
        code.emit(Opcode::GetCell, value.reg, context.variables[value.cell->id].reg);
        code.hintResult(code.size() - 1, value.reg, context.hints.of(*value.cell));
    }
    return value.reg;
}

void FunctionCompiler::loadConstant(const Known& value, int target) {
    if (std::holds_alternative<std::monostate>(value))
        code.emit(Opcode::LoadNil, target);
    else if (std::holds_alternative<bool>(value))
        code.emit(Opcode::LoadBool, target, isTruthy(value) ? 1 : 0);
    else
        code.emit(Opcode::LoadK, target, 0, 0, code.constant(value));
}

void FunctionCompiler::compileRead(const Expression& expression, int target) {
    if (const std::optional<Import> import = folder.importOf(expression))
        code.emit(Opcode::GetImport, target, 0, 0, code.importSite(*import));
    else
        load(placeOf(expression, scratch(target)), target);
}

void FunctionCompiler::compileUnary(const Unary& unary, int target) {
    const int operand = compileAnywhere(*unary.operand, scratch(target));
    code.position = unary.position;
    switch (unary.op) {
    case UnaryOperator::Negate: code.emit(Opcode::Negate, target, operand); break;
    case UnaryOperator::Not: code.emit(Opcode::Not, target, operand); break;
    case UnaryOperator::Length: code.emit(Opcode::Length, target, operand); break;
    }
}

void FunctionCompiler::compileBinary(const Binary& binary, int target) {
    if (formsOf(binary.op)) {
        compileArithmetic(binary, target);
    } else if (binary.op == BinaryOperator::Concat) {
        const int first = startList(target);
        compileInto(*binary.left, reserve(1));
        finishConcat(binary, first, target);
    } else if (binary.op == BinaryOperator::And || binary.op == BinaryOperator::Or) {
        compileLogical(binary, target);
    } else {
        compileComparison(binary, target);
    }
}

void FunctionCompiler::compileArithmetic(const Binary& binary, int target) {
    const std::optional<Opcode> op = formsOf(binary.op)->constantLeft;
    const auto* number = folder.constantAs<double>(*binary.left);
    if (!op || !number) {
        applyOperator(binary, prepare(*binary.left, scratch(target)), target);
        return;
    }
    const int right = compileAnywhere(*binary.right, scratch(target));
    code.position = binary.position;
    code.emit(*op, target, right, 0, code.constant(*number));
}

/// The rest of an arithmetic operation, once its left operand has been evaluated.
void FunctionCompiler::applyOperator(const Binary& binary, Pending left, int target) {
    const ArithmeticForms& forms = *formsOf(binary.op);
    if (const auto* number = folder.constantAs<double>(*binary.right)) {
        code.position = binary.position;
        code.emit(forms.constantRight, target, use(left), 0, code.constant(*number));
        return;
    }
    const int right = compileAnywhere(*binary.right, left.reg == target ? kNone : scratch(target));
    code.position = binary.position;
    code.emit(forms.registers, target, use(left), right);
}

/// The left operand is in `first`, the topmost register. `a .. b .. c` is one instruction.
void FunctionCompiler::finishConcat(const Binary& binary, int first, int target) {
    const Expression* rest = binary.right;
    for (;;) {
        const auto* next = rest->tryAs<Binary>();
        if (!next || next->op != BinaryOperator::Concat || folder.constantOf(*next))
            break;
        compileInto(*next->left, reserve(1));
        rest = next->right;
    }
    compileInto(*rest, reserve(1));
    code.position = binary.position;
    code.emit(Opcode::Concat, target, first, top - first);
}

void FunctionCompiler::compileInterpolation(const Interpolation& interpolation, int target) {
    const int first = startList(target);
    for (const Expression* part : interpolation.parts) {
        if (top - first == kMaxInterpolatedParts) {
            code.emit(Opcode::Interpolate, first, first, top - first);
            top = first + 1;
        }
        compileInto(*part, reserve(1));
    }
    code.position = interpolation.position;
    code.emit(Opcode::Interpolate, target, first, top - first);
}

} // namespace kalua::vm::compiler
