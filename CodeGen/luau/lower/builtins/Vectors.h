// `vector`, step for step as lib/Numerics.h defines it.
#pragma once

#include "lower/builtins/Lowering.h"

namespace kalua::jit::builtins {

inline Ssa vectorArgument(Graph& g, const Operand& operand) {
    Attempt attempt(g, OnFailure::Exit);
    return requireLanes(g, attempt, operand);
}

inline Ssa multiply(VmBuilder& ir, Ssa a, Ssa b) {
    return ir.vectorBinary(Op::VectorMul, kVectorLanes, a, b);
}

/// An F32.
inline Ssa sumOfProducts(VmBuilder& ir, Ssa a, Ssa b) {
    const Ssa products = multiply(ir, a, b);
    Ssa sum = ir.extractLane(kVectorLanes, products, 0);
    for (const uint32_t lane : {1, 2})
        sum = ir.binary(Op::FloatAdd, sum, ir.extractLane(kVectorLanes, products, lane));
    return sum;
}

inline std::optional<Operand> createVector(Graph& g, Arguments arguments) {
    VmBuilder& ir = g.ir;
    if (arguments.size() < 2 || arguments.size() > 3)
        return std::nullopt;
    const auto lane = [&](size_t index) {
        return index < arguments.size()
                   ? ir.unary(Op::FloatConvert, Type::F32, guardNumber(g, arguments[index]))
                   : ir.f32(0);
    };
    const std::array values{lane(0), lane(1), lane(2)};
    const Ssa withX = ir.insertLane(kVectorLanes, ir.splat(kVectorLanes, values[2]), 0, values[0]);
    return Operand::lanes(ir.insertLane(kVectorLanes, withX, 1, values[1]));
}

inline Operand dot(Graph& g, const Operand& left, const Operand& right) {
    const Ssa a = vectorArgument(g, left);
    const Ssa sum = sumOfProducts(g.ir, a, vectorArgument(g, right));
    return Operand::number(g.ir.unary(Op::FloatConvert, Type::F64, sum));
}

inline Operand cross(Graph& g, const Operand& left, const Operand& right) {
    VmBuilder& ir = g.ir;
    constexpr uint8_t yzx = 0b00'00'10'01;
    constexpr uint8_t zxy = 0b01'01'00'10;
    const Ssa a = vectorArgument(g, left);
    const Ssa b = vectorArgument(g, right);
    const auto term = [&](uint8_t ofA, uint8_t ofB) {
        const Ssa x = ir.shuffle(a, ofA);
        return multiply(ir, x, ir.shuffle(b, ofB));
    };
    const Ssa first = term(yzx, zxy);
    return Operand::lanes(ir.vectorBinary(Op::VectorSub, kVectorLanes, first, term(zxy, yzx)));
}

inline Operand magnitude(Graph& g, const Operand& vector) {
    const Ssa a = vectorArgument(g, vector);
    const Ssa length = g.ir.unary(Op::FloatSqrt, sumOfProducts(g.ir, a, a));
    return Operand::number(g.ir.unary(Op::FloatConvert, Type::F64, length));
}

inline Operand normalize(Graph& g, const Operand& vector) {
    VmBuilder& ir = g.ir;
    const Ssa a = vectorArgument(g, vector);
    const Ssa length = ir.unary(Op::FloatSqrt, sumOfProducts(ir, a, a));
    return Operand::lanes(
        multiply(ir, a, ir.splat(kVectorLanes, ir.binary(Op::FloatDiv, ir.f32(1), length))));
}

} // namespace kalua::jit::builtins
