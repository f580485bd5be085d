#include "compiler/Expressions.h"

#include "compiler/Calls.h"
#include "compiler/Conditions.h"
#include "compiler/Coverage.h"
#include "compiler/Functions.h"
#include "compiler/Places.h"
#include "compiler/Tables.h"

#include <algorithm>
#include <array>

namespace kalua::vm::compiler {

using namespace syntax;

namespace {

/// None for an operator that is not arithmetic.
Metamethod arithmeticOf(BinaryOperator op) {
    switch (op) {
    case BinaryOperator::Add: return Metamethod::Add;
    case BinaryOperator::Sub: return Metamethod::Sub;
    case BinaryOperator::Mul: return Metamethod::Mul;
    case BinaryOperator::Div: return Metamethod::Div;
    case BinaryOperator::FloorDiv: return Metamethod::FloorDiv;
    case BinaryOperator::Mod: return Metamethod::Mod;
    case BinaryOperator::Pow: return Metamethod::Pow;
    default: return Metamethod::None;
    }
}

/// A longer interpolation is joined in stages.
constexpr int kMaxInterpolatedParts = 48;

void compileRead(FunctionState& state, const Expression& expression, int target) {
    if (const std::optional<Import> import = state.folder.importOf(expression))
        state.code.emit(Opcode::GetImport, target, 0, 0, state.code.importSite(*import));
    else
        load(state, placeOf(state, expression, state.registers.scratch(target)), target);
}

void compileUnary(FunctionState& state, const Unary& unary, int target) {
    Assembler& code = state.code;
    const int operand = compileAnywhere(state, *unary.operand, state.registers.scratch(target));
    code.position = unary.position;
    switch (unary.op) {
    case UnaryOperator::Negate: code.emit(Opcode::Negate, target, operand); break;
    case UnaryOperator::Not: code.emit(Opcode::Not, target, operand); break;
    case UnaryOperator::Length: code.emit(Opcode::Length, target, operand); break;
    }
}

void compileArithmetic(FunctionState& state, const Binary& binary, int target) {
    const std::optional<Opcode> op =
        findOpcode(arithmeticOf(binary.op), Wide::Constant, trait::kSwapped);
    const auto* number = state.folder.constantAs<double>(*binary.left);
    if (!op || !number) {
        applyOperator(state, binary, prepare(state, *binary.left, state.registers.scratch(target)),
                      target);
        return;
    }
    countExpression(state, *binary.left);
    const int right = compileAnywhere(state, *binary.right, state.registers.scratch(target));
    state.code.position = binary.position;
    state.code.emit(*op, target, right, 0, state.code.constant(*number));
}

void compileBinary(FunctionState& state, const Binary& binary, int target) {
    if (arithmeticOf(binary.op) != Metamethod::None) {
        compileArithmetic(state, binary, target);
    } else if (binary.op == BinaryOperator::Concat) {
        const int first = state.registers.startList(target);
        compileInto(state, *binary.left, state.registers.reserve(1));
        finishConcat(state, binary, first, target);
    } else if (binary.op == BinaryOperator::And || binary.op == BinaryOperator::Or) {
        compileLogical(state, binary, target);
    } else {
        compileComparison(state, binary, target);
    }
}

void compileInterpolation(FunctionState& state, const Interpolation& interpolation, int target) {
    RegisterStack& registers = state.registers;
    const int first = registers.startList(target);
    for (const Expression* part : interpolation.parts) {
        if (registers.top() - first == kMaxInterpolatedParts) {
            state.code.emit(Opcode::Interpolate, first, first, registers.top() - first);
            registers.freeFrom(first + 1);
        }
        compileInto(state, *part, registers.reserve(1));
    }
    state.code.position = interpolation.position;
    state.code.emit(Opcode::Interpolate, target, first, registers.top() - first);
}

void compileComputed(FunctionState& state, const Expression& expression, int target) {
    switch (expression.kind) {
    case ExpressionKind::Literal: break; // always a constant
    case ExpressionKind::Vararg: state.code.emit(Opcode::Vararg, target, 1); break;
    case ExpressionKind::Local:
    case ExpressionKind::Global:
    case ExpressionKind::Index: compileRead(state, expression, target); break;
    case ExpressionKind::Group: compileInto(state, *expression.as<Group>().inner, target); break;
    case ExpressionKind::Function: compileClosure(state, expression.as<Function>(), target); break;
    case ExpressionKind::Table: compileTable(state, expression.as<Table>(), target); break;
    case ExpressionKind::Unary: compileUnary(state, expression.as<Unary>(), target); break;
    case ExpressionKind::Binary: compileBinary(state, expression.as<Binary>(), target); break;
    case ExpressionKind::Conditional:
        compileConditional(state, expression.as<Conditional>(), target);
        break;
    case ExpressionKind::Interpolation:
        compileInterpolation(state, expression.as<Interpolation>(), target);
        break;
    case ExpressionKind::Call: {
        const int base = state.registers.startList(target);
        pushCall(state, expression.as<Call>(), 1);
        state.registers.move(target, base);
        break;
    }
    }
}

} // namespace

void compileInto(FunctionState& state, const Expression& expression, int target) {
    Assembler& code = state.code;
    const Temporaries temporaries(state.registers);
    code.position = expression.position;
    countExpression(state, expression);
    const uint32_t start = code.size();

    if (const Known* value = state.folder.constantOf(expression))
        loadConstant(code, *value, target);
    else
        compileComputed(state, expression, target);
    code.hintResult(start, target, state.context.hints.of(expression));
}

int compileAnywhere(FunctionState& state, const Expression& expression, int spare) {
    countExpression(state, expression);
    if (const int reg = state.scopes.registerOf(expression); reg != kNone)
        return reg;
    const int reg = spare == kNone ? state.registers.reserve(1) : spare;
    compileInto(state, expression, reg);
    return reg;
}

void loadConstant(Assembler& code, const Known& value, int target) {
    if (std::holds_alternative<std::monostate>(value))
        code.emit(Opcode::LoadNil, target);
    else if (std::holds_alternative<bool>(value))
        code.emit(Opcode::LoadBool, target, isTruthy(value) ? 1 : 0);
    else
        code.emit(Opcode::LoadK, target, 0, 0, code.constant(value));
}

void applyOperator(FunctionState& state, const Binary& binary, Pending left, int target) {
    Assembler& code = state.code;
    const Metamethod method = arithmeticOf(binary.op);
    if (const auto* number = state.folder.constantAs<double>(*binary.right)) {
        countExpression(state, *binary.right);
        code.position = binary.position;
        code.emit(opcodeFor(method, Wide::Constant), target, use(state, left), 0,
                  code.constant(*number));
        return;
    }
    const int right = compileAnywhere(state, *binary.right,
                                      left.reg == target ? kNone : state.registers.scratch(target));
    code.position = binary.position;
    code.emit(opcodeFor(method, Wide::None), target, use(state, left), right);
}

void finishConcat(FunctionState& state, const Binary& binary, int first, int target) {
    const Expression* rest = binary.right;
    for (;;) {
        const auto* next = rest->tryAs<Binary>();
        if (!next || next->op != BinaryOperator::Concat || state.folder.constantOf(*next))
            break;
        compileInto(state, *next->left, state.registers.reserve(1));
        rest = next->right;
    }
    compileInto(state, *rest, state.registers.reserve(1));
    state.code.position = binary.position;
    state.code.emit(Opcode::Concat, target, first, state.registers.top() - first);
}

} // namespace kalua::vm::compiler
