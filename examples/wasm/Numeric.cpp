#include "Numeric.h"

#include "Traps.h"

#include <algorithm>

namespace wasm {
namespace {

using enum ValueType;
using ir::Binary;
using ir::Condition;
using ir::Conversion;
using ir::Unary;

enum class Form : uint8_t {
    None,
    Unary,
    Binary,
    Compare,
    Convert,
    IsZero,
    Divide,
    /// From a float to an integer, with a trap if it does not fit.
    Truncate,
    SignExtend32,
};

struct Row {
    Form form = Form::None;
    ValueType operand = Any;
    ValueType result = Any;
    /// The one that the form uses.
    Unary unary{};
    Binary binary{};
    Condition condition{};
    Conversion conversion{};
};

constexpr Row unary(ValueType type, Unary operation) {
    return {.form = Form::Unary, .operand = type, .result = type, .unary = operation};
}
constexpr Row binary(ValueType type, Binary operation, Form form = Form::Binary) {
    return {.form = form, .operand = type, .result = type, .binary = operation};
}
constexpr Row compare(ValueType type, Condition condition) {
    return {.form = Form::Compare, .operand = type, .result = I32, .condition = condition};
}
constexpr Row convert(ValueType to, ValueType from, Conversion how, Form form = Form::Convert) {
    return {.form = form, .operand = from, .result = to, .conversion = how};
}

// Each of these is a run of opcodes, in their order.

constexpr auto integerComparisons(ValueType type) {
    return std::to_array<Row>({
        {Form::IsZero, type, I32},
        compare(type, Condition::Equal),
        compare(type, Condition::NotEqual),
        compare(type, Condition::Less),
        compare(type, Condition::Below),
        compare(type, Condition::Greater),
        compare(type, Condition::Above),
        compare(type, Condition::LessEqual),
        compare(type, Condition::BelowEqual),
        compare(type, Condition::GreaterEqual),
        compare(type, Condition::AboveEqual),
    });
}

constexpr auto floatComparisons(ValueType type) {
    return std::to_array<Row>({
        compare(type, Condition::Equal),
        compare(type, Condition::NotEqual),
        compare(type, Condition::Less),
        compare(type, Condition::Greater),
        compare(type, Condition::LessEqual),
        compare(type, Condition::GreaterEqual),
    });
}

constexpr auto integerArithmetic(ValueType type) {
    return std::to_array<Row>({
        unary(type, Unary::CountLeadingZeros),
        unary(type, Unary::CountTrailingZeros),
        unary(type, Unary::PopCount),
        binary(type, Binary::Add),
        binary(type, Binary::Sub),
        binary(type, Binary::Mul),
        binary(type, Binary::Div, Form::Divide),
        binary(type, Binary::DivUnsigned, Form::Divide),
        binary(type, Binary::Rem, Form::Divide),
        binary(type, Binary::RemUnsigned, Form::Divide),
        binary(type, Binary::And),
        binary(type, Binary::Or),
        binary(type, Binary::Xor),
        binary(type, Binary::ShiftLeft),
        binary(type, Binary::ShiftRightSigned),
        binary(type, Binary::ShiftRight),
        binary(type, Binary::RotateLeft),
        binary(type, Binary::RotateRight),
    });
}

constexpr auto floatArithmetic(ValueType type) {
    return std::to_array<Row>({
        unary(type, Unary::Abs),
        unary(type, Unary::Neg),
        unary(type, Unary::Ceil),
        unary(type, Unary::Floor),
        unary(type, Unary::Trunc),
        unary(type, Unary::Nearest),
        unary(type, Unary::Sqrt),
        binary(type, Binary::Add),
        binary(type, Binary::Sub),
        binary(type, Binary::Mul),
        binary(type, Binary::Div),
        binary(type, Binary::Minimum),
        binary(type, Binary::Maximum),
        binary(type, Binary::CopySign),
    });
}

constexpr auto truncations(ValueType type) {
    return std::to_array<Row>({
        convert(type, F32, Conversion::FloatToInt, Form::Truncate),
        convert(type, F32, Conversion::FloatToUnsignedSaturating, Form::Truncate),
        convert(type, F64, Conversion::FloatToInt, Form::Truncate),
        convert(type, F64, Conversion::FloatToUnsignedSaturating, Form::Truncate),
    });
}

constexpr auto saturations(ValueType type) {
    return std::to_array<Row>({
        convert(type, F32, Conversion::FloatToIntSaturating),
        convert(type, F32, Conversion::FloatToUnsignedSaturating),
        convert(type, F64, Conversion::FloatToIntSaturating),
        convert(type, F64, Conversion::FloatToUnsignedSaturating),
    });
}

constexpr auto conversionsToFloat(ValueType type) {
    return std::to_array<Row>({
        convert(type, I32, Conversion::IntToFloat),
        convert(type, I32, Conversion::UnsignedToFloat),
        convert(type, I64, Conversion::IntToFloat),
        convert(type, I64, Conversion::UnsignedToFloat),
        convert(type, type == F32 ? F64 : F32, Conversion::FloatConvert),
    });
}

/// Opcodes with the prefix come after all of one byte.
constexpr size_t rowOf(uint16_t opcode) {
    return opcode > 0xff ? 0x100 + (opcode & 0xff) : opcode;
}

constexpr auto kRows = [] {
    std::array<Row, 0x200> rows{};
    const auto put = [&](uint16_t first, const auto& run) {
        std::ranges::copy(run, &rows[rowOf(first)]);
    };
    put(0x45, integerComparisons(I32));
    put(0x50, integerComparisons(I64));
    put(0x5b, floatComparisons(F32));
    put(0x61, floatComparisons(F64));
    put(0x67, integerArithmetic(I32));
    put(0x79, integerArithmetic(I64));
    put(0x8b, floatArithmetic(F32));
    put(0x99, floatArithmetic(F64));
    rows[0xa7] = convert(I32, I64, Conversion::Truncate);
    put(0xa8, truncations(I32));
    rows[0xac] = convert(I64, I32, Conversion::SignExtend);
    rows[0xad] = convert(I64, I32, Conversion::ZeroExtend);
    put(0xae, truncations(I64));
    put(0xb2, conversionsToFloat(F32));
    put(0xb7, conversionsToFloat(F64));
    rows[0xbc] = convert(I32, F32, Conversion::Bitcast);
    rows[0xbd] = convert(I64, F64, Conversion::Bitcast);
    rows[0xbe] = convert(F32, I32, Conversion::Bitcast);
    rows[0xbf] = convert(F64, I64, Conversion::Bitcast);
    rows[0xc0] = unary(I32, Unary::SignExtend8);
    rows[0xc1] = unary(I32, Unary::SignExtend16);
    rows[0xc2] = unary(I64, Unary::SignExtend8);
    rows[0xc3] = unary(I64, Unary::SignExtend16);
    rows[0xc4] = {Form::SignExtend32, I64, I64};
    put(0xfc00, saturations(I32));
    put(0xfc04, saturations(I64));
    return rows;
}();

ir::Value divide(ir::Builder& ir, const Row& row, ir::Value a, ir::Value b) {
    const auto differs = [&](ir::Value value, int64_t number) {
        return ir.compare(Condition::NotEqual, value, constantOf(ir, row.operand, number));
    };
    ir.trapUnless(differs(b, 0), idOf(TrapKind::DivisionByZero));
    if (row.binary == Binary::Div) {
        const ir::Value isNotSmallest = differs(a, row.operand == I32 ? INT32_MIN : INT64_MIN);
        ir.trapUnless(ir.binary(Binary::Or, isNotSmallest, differs(b, -1)),
                      idOf(TrapKind::IntegerOverflow));
    }
    return ir.binary(row.binary, a, b);
}

ir::Value truncate(ir::Builder& ir, const Row& row, ir::Value a) {
    const auto require = [&](Condition condition, double bound) {
        const ir::Value b = row.operand == F32 ? ir.f32(static_cast<float>(bound)) : ir.f64(bound);
        ir.trapUnless(ir.compare(condition, a, b), idOf(TrapKind::IntegerOverflow));
    };
    ir.trapUnless(ir.compare(Condition::Ordered, a, a), idOf(TrapKind::NanToInteger));
    const bool isSigned = row.conversion == Conversion::FloatToInt;
    const double half = row.result == I32 ? 0x1p31 : 0x1p63;
    require(Condition::Less, isSigned ? half : 2 * half);
    if (!isSigned)
        require(Condition::Greater, -1);
    else if (row.operand == F64 && row.result == I32)
        require(Condition::Greater, -half - 1);
    else // The float has no number between `-half - 1` and `-half`.
        require(Condition::GreaterEqual, -half);
    return ir.convert(row.conversion, machineType(row.result), a);
}

ir::Value compute(ir::Builder& ir, const Row& row, Operands& stack) {
    const ir::Value last = stack.pop(row.operand);
    switch (row.form) {
    case Form::Unary: return ir.unary(row.unary, last);
    case Form::Binary: return ir.binary(row.binary, stack.pop(row.operand), last);
    case Form::Compare: return ir.compare(row.condition, stack.pop(row.operand), last);
    case Form::Convert: return ir.convert(row.conversion, machineType(row.result), last);
    case Form::IsZero: return ir.compare(Condition::Equal, last, constantOf(ir, row.operand, 0));
    case Form::Divide: return divide(ir, row, stack.pop(row.operand), last);
    case Form::Truncate: return truncate(ir, row, last);
    case Form::SignExtend32:
        return ir.convert(Conversion::SignExtend, ir::Type::I64,
                          ir.convert(Conversion::Truncate, ir::Type::I32, last));
    case Form::None: break;
    }
    return {};
}

} // namespace

bool translateNumeric(Opcode opcode, ir::Builder& ir, Operands& stack) {
    const Row& row = kRows[rowOf(static_cast<uint16_t>(opcode))];
    if (row.form == Form::None)
        return false;
    stack.push(row.result, compute(ir, row, stack));
    return true;
}

} // namespace wasm
