// The order in which a call's arguments are evaluated differs between compilers, so no call here
// has two that draw random numbers.
#include "Expressions.h"

#include "Sandbox.h"
#include "ir/Semantics.h"

#include <cmath>

namespace kalua::backend::test {
namespace {

constexpr uint64_t kPayload = (uint64_t{1} << 48) - 1;

Op pickOperation(Random& random, Signature signature) {
    while (true) {
        const OpInfo& row = kOperations[random.below(kOperations.size())];
        if (row.signature == signature)
            return row.op;
    }
}

uint64_t tag(Random& random) {
    return uint64_t{0xfffc + random.below(4)} << 48;
}

} // namespace

uint64_t Random::bits(Type type) {
    const uint64_t mask = type == Type::Ref     ? kPayload
                          : byteSize(type) == 4 ? UINT32_MAX
                                                : UINT64_MAX;
    if (oneIn(8))
        return next() & mask;
    if (isFloat(type) && !oneIn(12)) {
        const double number =
            oneIn(2) ? static_cast<double>(below(12)) - 3
                     : pick<double>({-0.0,     0.5,       -2.5,       0.25,   1e-40,      1e30,
                                     0x1p31,   -0x1p31,   0x1p31 - 1, 0x1p32, 0x1p32 - 1, 0x1p64,
                                     0x1.8p63, 1.5,       -0.5,       0x1p63, -0x1p63,    0x1p53,
                                     INFINITY, -INFINITY, NAN});
        return type == Type::F32 ? std::bit_cast<uint32_t>(static_cast<float>(number))
                                 : std::bit_cast<uint64_t>(number);
    }
    const uint64_t power = uint64_t{1} << (oneIn(2) ? below(64) : pick({8, 16, 31, 32, 48, 63}));
    const uint64_t small = below(10);
    return pick<uint64_t>({small, small, small, small - 5, power, power - 1, 0 - power,
                           power + small, tag(*this), kPayload, 16, 48, below(5000)}) &
           mask;
}

StateId Expressions::state() {
    std::vector<Value> values(random.below(5));
    std::ranges::generate(values, [&] { return get(anyVariable()); });
    const StateId parent = random.oneIn(4) ? state() : StateId();
    return builder.state(values, parent);
}

Value Expressions::leaf(Type type) {
    if (type == Type::I64 && builder.function().pinnedRegisters == 2 && random.oneIn(6))
        return builder.global();
    const size_t start = random.below(pool.size());
    if (!random.oneIn(6)) {
        for (size_t step = 0; step < pool.size(); ++step) {
            const VariableId variable = pool[(start + step) % pool.size()];
            if (variables.typeOf(variable) == type)
                return get(variable);
        }
    }
    return random.oneIn(2) || type == Type::Ref ? constant(type) : load(type);
}

Value Expressions::memoryBase() {
    return builder.function().pinnedRegisters != 0 && random.oneIn(2) ? builder.context()
                                                                      : builder.parameter(0);
}

Value Expressions::rareCondition() {
    const Value bits = builder.binary(Op::And, get(pool[0]), builder.i32(15));
    return builder.compare(Condition::Equal, bits, builder.constant(Type::I32, random.below(16)));
}

Memory Expressions::place(Type type, bool isWritten) {
    Memory memory = mayRepeat(places_, [&] {
        Memory chosen{.base = memoryBase()};
        if (random.oneIn(8) && usesFrame)
            return Memory{builder.frame(), random.pick({0, 4, 8, 16}), kFrameClass};
        chosen.alias = static_cast<AliasClass>(random.below(kRegionCount - 1));
        chosen.offset = chosen.alias * kRegionBytes + random.pick({0, 0, 8, 8, 16, 4, 3, 64});
        if (random.oneIn(6) && !isWritten) {
            chosen.offset = chosen.offset % kRegionBytes + kImmutableRegion;
            chosen.alias = kImmutable;
        }
        chosen.mayTrap = traps && random.oneIn(2);
        if (chosen.mayTrap && random.oneIn(2)) {
            // A load must fault even if only its last byte is protected, and it is not used.
            const int32_t before = random.pick({0, 1, 1, 3, 7});
            const Value bad =
                builder.address(protectedAddress() - chosen.offset - (isWritten ? 0 : before));
            chosen.base = builder.select(rareCondition(), bad, chosen.base);
        }
        if (random.oneIn(4)) {
            const int32_t shift = random.pick({8, -24, 5000, 1 << 30});
            chosen.base = builder.binary(Op::Add, chosen.base, builder.i64(shift));
            chosen.offset -= shift;
        }
        if (random.oneIn(2))
            return chosen;
        const Type indexType = random.pick({Type::I32, Type::I64});
        const VariableId variable = pool[indexType == Type::I32 ? 0 : 1];
        Value index = builder.binary(Op::And, get(variable), builder.constant(indexType, 7));
        chosen.scale = static_cast<uint8_t>(random.below(4));
        if (random.oneIn(2)) {
            chosen.index = index;
            return chosen;
        }
        index = indexType == Type::I32 ? builder.unary(Op::ZeroExtend, Type::I64, index) : index;
        index = builder.binary(Op::Add, index, builder.i64(random.below(2)));
        index = builder.binary(Op::ShiftLeft, index, builder.i32(chosen.scale));
        chosen.base = random.oneIn(2) ? builder.binary(Op::Add, chosen.base, index)
                                      : builder.binary(Op::Add, index, chosen.base);
        return chosen;
    });
    if (type == Type::I32 && random.oneIn(3))
        memory.access = random.pick({Access::U8, Access::S8, Access::U16, Access::S16});
    if ((isWritten ? isWord(type) : type == Type::I64) && random.oneIn(3)) {
        memory.access = random.pick(
            {Access::U8, Access::S8, Access::U16, Access::S16, Access::U32, Access::S32});
    }
    memory.isVolatile = random.oneIn(24);
    if (memory.mayTrap)
        startLine();
    return memory;
}

Value Expressions::load(Type type) {
    return builder.load(type, place(type, false));
}

Value Expressions::make(Type type, int depth) {
    if (depth <= 0 || random.oneIn(5))
        return leaf(type);
    if (type != Type::Ref && random.oneIn(6))
        return load(type);
    if (random.oneIn(12)) {
        const Value test = condition(depth - 1);
        const Value ifTrue = random.oneIn(3) ? constant(type) : make(type, depth - 1);
        return builder.select(test, ifTrue, random.oneIn(2) ? constant(type) : leaf(type));
    }
    switch (type) {
    case Type::I32:
    case Type::I64: return integer(type, depth - 1);
    case Type::F32:
    case Type::F64: return exactFloat(type, depth - 1);
    case Type::V128: return vector(depth - 1);
    default: return root(type, depth - 1);
    }
}

Value Expressions::integer(Type type, int depth) {
    if (random.oneIn(4))
        return conversionToInteger(type, depth);
    const Type first = type == Type::I64 && random.oneIn(5) ? Type::Tagged : type;
    const Value a = make(first, depth);
    if (random.oneIn(7))
        return builder.unary(pickOperation(random, Signature::IntegerUnary), a);
    const bool shifts = random.oneIn(4);
    Op op = random.pick({Op::Add, Op::Add, Op::Sub, Op::And, Op::Or, Op::Xor, Op::Mul});
    if (shifts || random.oneIn(3))
        op = pickOperation(random, shifts ? Signature::Shift : Signature::IntegerBinary);
    const Type second = shifts ? random.pick({Type::I32, Type::I64}) : type;
    return builder.binary(op, a, random.oneIn(2) ? constant(second) : make(second, depth));
}

Value Expressions::conversionToInteger(Type type, int depth) {
    const bool isNarrow = type == Type::I32;
    switch (random.below(6)) {
    case 0:
    case 1: {
        const Op op =
            random.oneIn(3) ? Op::FloatToInt : pickOperation(random, Signature::FloatToInt);
        return builder.unary(op, type,
                             random.oneIn(2)
                                 ? wholeNumber(depth)
                                 : looseFloat(random.pick({Type::F32, Type::F64}), depth));
    }
    case 2: {
        const Type source =
            isNarrow ? Type::F32 : random.pick({Type::F64, Type::Tagged, Type::Ref});
        return builder.unary(Op::Bitcast, type, make(source, depth));
    }
    case 3:
        if (isNarrow && random.oneIn(3)) {
            const Value source = make(Type::V128, depth);
            return builder.extractLane(Lanes::I32x4, source, random.below(4));
        }
        if (isNarrow)
            return condition(depth);
        [[fallthrough]];
    default: {
        const Op op = isNarrow ? Op::Truncate : random.pick({Op::SignExtend, Op::ZeroExtend});
        return builder.unary(op, type, make(isNarrow ? Type::I64 : Type::I32, depth));
    }
    }
}

Value Expressions::root(Type type, int depth) {
    if (type == Type::Ref) {
        const Value box = make(Type::Tagged, depth);
        if (random.oneIn(2))
            return builder.binary(Op::And, type, box, builder.i64(kPayload));
        const Value raised = builder.binary(Op::ShiftLeft, box, builder.i32(16));
        return builder.binary(Op::ShiftRight, type, raised, builder.i32(16));
    }
    if (random.oneIn(2))
        return builder.unary(Op::Bitcast, type, make(random.pick({Type::F64, Type::I64}), depth));
    const Op op = random.pick({Op::Or, Op::Or, Op::Xor, Op::Add});
    const Value pointer = make(Type::Ref, depth);
    return builder.binary(op, type, pointer, builder.constant(Type::I64, tag(random)));
}

Value Expressions::wholeNumber(int depth) {
    if (depth > 0 && random.oneIn(2)) {
        const Value a = wholeNumber(depth - 1);
        const Value b = random.oneIn(2) ? constant(Type::F64) : wholeNumber(depth - 1);
        return builder.binary(random.pick({Op::FloatAdd, Op::FloatSub}), a, b);
    }
    const Op op = random.oneIn(4) ? Op::UnsignedToFloat : Op::IntToFloat;
    return builder.unary(op, Type::F64, make(Type::I32, depth - 1));
}

Value Expressions::looseFloat(Type type, int depth) {
    if (depth <= 0 || random.oneIn(4))
        return make(type, depth - 1);
    if (type == Type::F64 && random.oneIn(8))
        return wholeNumber(depth);
    if (random.oneIn(10)) {
        const Type other = type == Type::F32 ? Type::F64 : Type::F32;
        return builder.unary(Op::FloatConvert, type, looseFloat(other, depth - 1));
    }
    const Value a = looseFloat(type, depth - 1);
    if (random.oneIn(4))
        return builder.unary(pickOperation(random, Signature::FloatUnary), a);
    const Value b = random.oneIn(3) ? constant(type) : looseFloat(type, depth - 1);
    return builder.binary(random.pick({Op::FloatAdd, Op::FloatSub, Op::FloatMul, Op::FloatDiv,
                                       Op::FloatMinimum, Op::FloatMaximum}),
                          a, b);
}

Value Expressions::canonical(Value value) {
    const Condition test = random.pick({Condition::Equal, Condition::Ordered});
    return builder.select(builder.compare(test, value, value), value,
                          constant(builder.typeOf(value)));
}

Value Expressions::exactFloat(Type type, int depth) {
    switch (random.below(8)) {
    case 0: {
        const Op op = pickOperation(random, Signature::IntToFloat);
        return builder.unary(op, type, make(random.pick({Type::I32, Type::I64}), depth));
    }
    case 1:
        return builder.unary(Op::Bitcast, type,
                             make(type == Type::F32 ? Type::I32 : Type::Tagged, depth));
    case 2: {
        const Value a = make(type, depth);
        return builder.unary(random.pick({Op::FloatAbs, Op::FloatNeg}), a);
    }
    case 3: {
        const Value a = make(type, depth);
        const Value b = make(type, depth);
        return builder.binary(random.pick({Op::FloatMin, Op::FloatMax, Op::FloatCopySign}), a, b);
    }
    case 4: {
        const Lanes lanes = type == Type::F32 ? Lanes::F32x4 : Lanes::F64x2;
        const Value source = make(Type::V128, depth);
        return builder.extractLane(lanes, source, random.below(laneCount(lanes)));
    }
    default: return canonical(looseFloat(type, depth + 1));
    }
}

Value Expressions::vector(int depth) {
    const Lanes lanes = random.pick({Lanes::F32x4, Lanes::F64x2, Lanes::I32x4});
    if (random.oneIn(5))
        return builder.splat(lanes, make(laneType(lanes), depth));
    if (random.oneIn(8))
        return mask(depth);
    const Value a = make(Type::V128, depth);
    if (random.oneIn(8)) {
        const Op op =
            random.pick({Op::VectorShiftLeft, Op::VectorShiftRight, Op::VectorShiftRightSigned});
        return builder.add({.op = op, .type = Type::V128, .immediate = 1 + random.below(31)}, {a});
    }
    if (random.oneIn(6))
        return builder.shuffle(a, static_cast<uint8_t>(random.next()));
    if (random.oneIn(4)) {
        const Value scalar = make(laneType(lanes), depth);
        return builder.insertLane(lanes, a, random.below(laneCount(lanes)), scalar);
    }
    const Signature signature =
        lanes == Lanes::I32x4 ? Signature::VectorBinary
                              : random.pick({Signature::VectorBinary, Signature::FloatVectorBinary,
                                             Signature::FloatVectorUnary});
    const Op op = pickOperation(random, signature);
    Value result = signature == Signature::FloatVectorUnary
                       ? builder.vectorUnary(op, lanes, a)
                       : builder.vectorBinary(op, lanes, a, make(Type::V128, depth));
    for (uint32_t lane = 0; lanes != Lanes::I32x4 && choosesNan(op) && lane < laneCount(lanes);
         ++lane) {
        result = builder.insertLane(lanes, result, lane,
                                    canonical(builder.extractLane(lanes, result, lane)));
    }
    return result;
}

Condition Expressions::conditionOn(Type type) {
    while (true) {
        const ConditionInfo& row = kConditions[random.below(kConditions.size())];
        if (isFloat(type) ? row.onFloats : row.onIntegers)
            return row.condition;
    }
}

Value Expressions::mask(int depth) {
    const Lanes lanes = random.pick({Lanes::F32x4, Lanes::F64x2, Lanes::I32x4});
    const Condition test =
        lanes == Lanes::I32x4 ? random.pick({Condition::Equal, Condition::Less, Condition::Greater})
                              : conditionOn(laneType(lanes));
    const Value a = make(Type::V128, depth);
    const Value b = make(Type::V128, depth);
    return builder.add(
        {.op = Op::VectorCompare, .type = Type::V128, .condition = test, .lanes = lanes}, {a, b});
}

Value Expressions::comparison(int depth) {
    // The same subject with another condition or constant is what exercises implications.
    const auto [a, other] = mayRepeat(subjects_, [&] {
        const Type type = random.pick({Type::I32, Type::I32, Type::I64, Type::Tagged, Type::Tagged,
                                       Type::F64, Type::F64, Type::F32});
        const auto one = [&] {
            return isFloat(type) ? looseFloat(type, depth) : make(type, depth);
        };
        return std::array{one(), one()};
    });
    const Type type = builder.typeOf(a);
    if (type == Type::Tagged && random.oneIn(2)) {
        const Value top = builder.binary(Op::ShiftRight, a, builder.i32(48));
        const Value expected = builder.constant(Type::I64, random.oneIn(2) ? 0 : tag(random) >> 48);
        return builder.compare(
            random.pick({Condition::Equal, Condition::NotEqual, Condition::Below}), top, expected);
    }
    const Condition test = conditionOn(type);
    const Value b = random.oneIn(8) ? a : random.oneIn(2) ? constant(type) : other;
    return random.oneIn(5) ? builder.compare(test, b, a) : builder.compare(test, a, b);
}

Value Expressions::condition(int depth) {
    if (random.oneIn(12))
        return make(Type::I32, depth - 1);
    if (random.oneIn(30)) {
        const Value any = builder.unary(Op::VectorAny, Type::I32, mask(depth - 1));
        return builder.compare(random.pick({Condition::Equal, Condition::NotEqual}), any,
                               builder.i32(0));
    }
    const Value test = mayRepeat(conditions_, [&] { return comparison(depth); });
    if (random.oneIn(10)) {
        const Value second = comparison(depth - 1);
        return builder.binary(random.pick({Op::And, Op::Or}), test, second);
    }
    return test;
}

} // namespace kalua::backend::test
