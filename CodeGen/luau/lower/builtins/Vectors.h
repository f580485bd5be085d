// `vector`, step for step as lib/Numerics.h defines it.
#pragma once

#include "lib/Numerics.h"
#include "lower/builtins/Lowering.h"

namespace kalua::jit::builtins {

inline Ssa multiply(VmBuilder& ir, Ssa a, Ssa b) {
    return ir.vectorBinary(Op::VectorMul, kVectorLanes, a, b);
}

/// An F32.
inline Ssa sumOfProducts(VmBuilder& ir, Ssa a, Ssa b, uint32_t count = vm::kLaneCount) {
    const Ssa products = multiply(ir, a, b);
    Ssa sum = ir.extractLane(kVectorLanes, products, 0);
    for (uint32_t lane = 1; lane < count; ++lane)
        sum = ir.binary(Op::FloatAdd, sum, ir.extractLane(kVectorLanes, products, lane));
    return sum;
}

inline std::optional<Operand> createVector(Graph& g, Arguments arguments) {
    VmBuilder& ir = g.ir;
    if (arguments.size() < 2 || arguments.size() > vm::kLaneCount)
        return std::nullopt;
    const auto lane = [&](size_t index) {
        return index < arguments.size()
                   ? ir.unary(Op::FloatConvert, Type::F32, guardNumber(g, arguments[index]))
                   : ir.f32(0);
    };
    const Ssa three = ir.joinLanes({lane(0), lane(1), lane(2)});
    return Operand::lanes(arguments.size() == 4 ? ir.insertLane(kVectorLanes, three, 3, lane(3))
                                                : three);
}

inline Operand dotOf(Graph& g, const Operand& left, const Operand& right, uint32_t lanes) {
    const Ssa a = vectorArgument(g, left);
    const Ssa sum = sumOfProducts(g.ir, a, vectorArgument(g, right), lanes);
    return Operand::number(g.ir.unary(Op::FloatConvert, Type::F64, sum));
}

inline Operand dot(Graph& g, const Operand& left, const Operand& right) {
    return dotOf(g, left, right, vm::kLaneCount);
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
    return Operand::lanes(
        ir.withoutFourthLane(ir.vectorBinary(Op::VectorSub, kVectorLanes, first, term(zxy, yzx))));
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

inline std::optional<Operand> angle(Graph& g, Arguments arguments) {
    VmBuilder& ir = g.ir;
    if (arguments.size() < 2 || arguments.size() > 3)
        return std::nullopt;
    const Operand normal = cross(g, arguments[0], arguments[1]);
    const std::array sides{magnitude(g, normal).ssa,
                           dotOf(g, arguments[0], arguments[1], lib::kSpatialLanes).ssa};
    const Ssa size = ir.callPure(Type::F64, ir.address(lib::arcTangent2), sides);
    if (arguments.size() == 2)
        return Operand::number(size);
    const Ssa isClockwise = ir.holds(
        Condition::Less, dotOf(g, normal, arguments[2], lib::kSpatialLanes).ssa, ir.f64(0));
    return Operand::number(ir.select(isClockwise, ir.unary(Op::FloatNeg, size), size));
}

template <Op op>
Operand eachLane(Graph& g, const Operand& vector) {
    return Operand::lanes(g.ir.vectorUnary(op, kVectorLanes, vectorArgument(g, vector)));
}

template <Op op>
Operand foldLanes(Graph& g, Arguments arguments) {
    Ssa lanes = vectorArgument(g, arguments[0]);
    for (const Operand& next : arguments.subspan(1))
        lanes = g.ir.vectorBinary(op, kVectorLanes, lanes, vectorArgument(g, next));
    return Operand::lanes(lanes);
}

inline Operand signOfLanes(Graph& g, const Operand& vector) {
    VmBuilder& ir = g.ir;
    const Ssa a = vectorArgument(g, vector);
    const Ssa zero = ir.splat(kVectorLanes, ir.f32(0));
    const auto where = [&](Condition condition, float sign) {
        backend::Instruction compare{.op = Op::VectorCompare, .type = Type::V128};
        compare.condition = condition;
        compare.lanes = kVectorLanes;
        const Ssa mask = ir.Builder::add(compare, {a, zero});
        return ir.vectorBinary(Op::VectorAnd, kVectorLanes, mask,
                               ir.splat(kVectorLanes, ir.f32(sign)));
    };
    const Ssa above = where(Condition::Greater, 1);
    return Operand::lanes(
        ir.vectorBinary(Op::VectorOr, kVectorLanes, above, where(Condition::Less, -1)));
}

inline Operand clampLanes(Graph& g, const Operand& value, const Operand& least,
                          const Operand& most) {
    VmBuilder& ir = g.ir;
    const Ssa a = vectorArgument(g, value);
    const Ssa low = vectorArgument(g, least);
    const Ssa high = vectorArgument(g, most);
    g.exits.guard(ir.holdsInLanes(Condition::LessEqual, low, high, lib::kSpatialLanes),
                  Reason::Bounds);
    const Ssa raised = ir.vectorBinary(Op::VectorMax, kVectorLanes, a, low);
    return Operand::lanes(ir.vectorBinary(Op::VectorMin, kVectorLanes, raised, high));
}

inline Operand interpolateLanes(Graph& g, const Operand& start, const Operand& end,
                                const Operand& share) {
    VmBuilder& ir = g.ir;
    const Ssa from = vectorArgument(g, start);
    const Ssa to = vectorArgument(g, end);
    const Ssa t = ir.unary(Op::FloatConvert, Type::F32, guardNumber(g, share));
    Join join(g);
    const BlockId atEnd = ir.split(ir.holds(Condition::NotEqual, t, ir.f32(1)));
    const Ssa way = ir.vectorBinary(Op::VectorSub, kVectorLanes, to, from);
    const Ssa step = multiply(ir, way, ir.splat(kVectorLanes, t));
    join.add(Operand::lanes(ir.vectorBinary(Op::VectorAdd, kVectorLanes, from, step)));
    ir.setBlock(atEnd);
    join.add(Operand::lanes(to));
    return join.close();
}

} // namespace kalua::jit::builtins
