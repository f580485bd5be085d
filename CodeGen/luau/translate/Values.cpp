// Checking types, changing forms, and storing values.
#include "engine/Helpers.h"
#include "translate/Translator.h"

namespace kalua::jit {

namespace {

constexpr int kPayloadShift = 64 - vm::kTagShift;

} // namespace

Ssa Translator::boxed(const Operand& operand) {
    if (operand.form == Form::Lanes) {
        constexpr uint8_t makeRoomForHeader = 0b10'01'00'00;
        const Ssa cell = takeCell(sizeof(vm::Vector));
        const Ssa header = ir.bitcast(Type::F32, headerWord(vm::Kind::Vector, ir.i32(0)));
        store(cell, 0, alias::kFresh,
              ir.insertLane(backend::Lanes::F32x4, ir.shuffle(operand.ssa, makeRoomForHeader), 0,
                            header));
        return tag(cell, vm::Tag::Vector);
    }
    if (operand.form != Form::Integer)
        return bitsOf(operand);

    Join join(*this);
    const Ssa shifted = apply(Op::ShiftLeft, operand.ssa, kPayloadShift);
    const BlockId wide =
        split(equal(apply(Op::ShiftRightSigned, shifted, kPayloadShift), operand.ssa));
    join.add(
        Operand::boxed(tag(apply(Op::ShiftRight, shifted, kPayloadShift), vm::Tag::SmallInteger)));
    ir.setBlock(wide);
    const Ssa box = allocate(vm::Kind::Integer, sizeof(vm::IntegerBox));
    store(box, offset::kIntegerValue, alias::kFresh, operand.ssa);
    join.add(Operand::boxed(tag(box, vm::Tag::Other)));
    return join.close().ssa;
}

Ssa Translator::storable(const Operand& operand) {
    return operand.form == Form::Float || operand.form == Form::Whole ? floatOf(operand)
                                                                      : boxed(operand);
}

Ssa Translator::integerOf(const Operand& operand) {
    if (operand.form == Form::Integer)
        return operand.ssa;
    if (!operand.mayBe(types::kInteger))
        return ir.i64(0);
    if (operand.isConstant())
        return ir.i64(vm::asInteger(operand.value()));
    Join join(*this);
    const Ssa bits = bitsOf(operand);
    const BlockId wide = split(hasTag(bits, vm::Tag::SmallInteger));
    join.add(Operand::integer(
        apply(Op::ShiftRightSigned, apply(Op::ShiftLeft, bits, kPayloadShift), kPayloadShift)));
    ir.setBlock(wide);
    join.add(Operand::integer(
        fixed(Type::I64, pointerOf(operand, types::kInteger), offset::kIntegerValue)));
    return join.close().ssa;
}

Ssa Translator::convert(const Operand& operand, const Operand& to) {
    switch (to.form) {
    case Form::Float:
        // `floatOf` is for arithmetic, where any NaN may stand for what has no box yet.
        return operand.form == Form::Lanes || operand.form == Form::Integer
                   ? ir.bitcast(Type::F64, boxed(operand))
                   : floatOf(operand);
    case Form::Whole: return wholeOf(operand);
    case Form::Pointer: return pointerOf(operand, to.types);
    case Form::Lanes: return lanesOf(operand);
    case Form::Integer: return integerOf(operand);
    default: return boxed(operand);
    }
}

Ssa Translator::requirePointer(Attempt& attempt, const Operand& operand, Types type) {
    attempt.require(hasType(operand, type), Reason::Type);
    const Ssa pointer = pointerOf(operand, type);
    if (type == types::kBuffer && !operand.is(type) && operand.mayBe(type))
        attempt.require(holdsFor(Condition::Equal,
                                 fixed(Type::I32, pointer, offset::kKind, Access::U8),
                                 static_cast<int>(vm::Kind::Buffer)),
                        Reason::Type);
    if (attempt.speculates && !operand.isConstant() && operand.mayBe(type))
        learn(operand, Operand::pointer(pointer, type));
    return pointer;
}

Ssa Translator::guardPointer(const Operand& operand, Types type) {
    Attempt attempt(*this, true);
    return requirePointer(attempt, operand, type);
}

// In a float register the test is for a NaN, so a number that is one fails it too.
Ssa Translator::requireNumber(Attempt& attempt, const Operand& operand) {
    const Ssa number = floatOf(operand);
    if (operand.is(types::kNumber))
        return number;
    attempt.require(operand.form == Form::Float ? holds(Condition::Ordered, number, number)
                                                : hasType(operand, types::kNumber),
                    Reason::Type);
    if (attempt.speculates && operand.mayBe(types::kNumber))
        learn(operand, Operand::number(number));
    return number;
}

Ssa Translator::requireLanes(Attempt& attempt, const Operand& operand) {
    if (operand.form == Form::Lanes)
        return operand.ssa;
    return lanesOf(
        Operand::pointer(requirePointer(attempt, operand, types::kVector), types::kVector));
}

Ssa Translator::requireInteger(Attempt& attempt, const Operand& operand) {
    if (!operand.mayBe(types::kInteger)) {
        attempt.require(truth(false), Reason::Type);
    } else if (!operand.is(types::kInteger)) {
        const Ssa bits = bitsOf(operand);
        Join join(*this);
        const BlockId wide = split(hasTag(bits, vm::Tag::SmallInteger));
        join.add(Operand::integer(
            apply(Op::ShiftRightSigned, apply(Op::ShiftLeft, bits, kPayloadShift), kPayloadShift)));
        ir.setBlock(wide);
        attempt.require(hasTag(bits, vm::Tag::Other), Reason::Type);
        const Ssa box = pointerOf(operand, types::kInteger);
        attempt.require(holdsFor(Condition::Equal, fixed(Type::I32, box, offset::kKind, Access::U8),
                                 static_cast<int>(vm::Kind::Integer)),
                        Reason::Type);
        join.add(Operand::integer(fixed(Type::I64, box, offset::kIntegerValue)));
        return join.close().ssa;
    }
    return integerOf(operand);
}

Ssa Translator::requireIndex(Attempt& attempt, const Operand& operand) {
    if (operand.wholeRange())
        return wholeOf(operand);
    const Ssa number = floatOf(operand);
    const Ssa index = ir.unary(Op::FloatToInt, Type::I64, number);
    attempt.require(equal(ir.unary(Op::IntToFloat, Type::F64, index), number), Reason::Range);
    if (attempt.speculates && operand.mayBe(types::kNumber) && !operand.isConstant())
        learn(operand, Operand::number(number));
    return index;
}

Operand Translator::guardInt32(const Operand& operand) {
    if (const std::optional<Range> range = operand.wholeRange()) {
        if (kInt32.contains(*range))
            return operand;
        const Ssa whole = wholeOf(operand);
        guard(equal(ir.unary(Op::SignExtend, Type::I64, narrow(whole)), whole), Reason::Range);
        return Operand::whole(whole, {std::clamp(range->low, kInt32.low, kInt32.high),
                                      std::clamp(range->high, kInt32.low, kInt32.high)});
    }
    const Ssa whole = ir.unary(Op::FloatToInt, Type::I32, floatOf(operand));
    // Comparing bits refuses -0.
    guard(equal(ir.bitcast(Type::I64, ir.unary(Op::IntToFloat, Type::F64, whole)),
                ir.bitcast(Type::I64, floatOf(operand))),
          Reason::Range);
    return Operand::whole(ir.unary(Op::SignExtend, Type::I64, whole), kInt32);
}

void Translator::requireNoMetamethod(Attempt& attempt, Ssa table, vm::Metamethod method) {
    if (attempt.speculates && assumeUnused(vm::bitOf(method)))
        return;
    const Ssa metatable = metatableOf(table);
    Join join(*this);
    const BlockId hasOne = split(isNull(metatable));
    join.add();
    ir.setBlock(hasOne);
    attempt.require(lacksMetamethods(metatable, vm::bitOf(method)), Reason::Metatable);
    join.add();
    join.close();
}

void Translator::storeValue(const backend::Memory& memory, Ssa owner, const Operand& value,
                            Ssa bits) {
    ir.store(memory, bits);
    if (value.is(types::kNeverObject) || std::ranges::find(young, owner) != young.end())
        return;
    inColdBlockIf(opposite(lacksFlags(owner, vm::flag::kClean, alias::kBarrier)), [&] {
        const Ssa stored = ir.bitcast(Type::Tagged, bits);
        // An old table of numbers stays clean, and so comes here for every store.
        inColdBlockIf(holds(Condition::AboveEqual, stored, word(vm::tagBits(vm::Tag::Vector))),
                      [&] {
                          callC(Type::Void, direct::writeBarrier, {ir.context(), owner, stored},
                                alias::of(alias::kBarrier));
                      });
    });
}

} // namespace kalua::jit
