// The backend's builder, with short names for the IR that Luau values need: loads of the VM's
// fields, tests of types, and the changes of form that allocate nothing.
#pragma once

#include "code/Helpers.h"
#include "code/NativeCode.h"
#include "code/Routines.h"
#include "graph/Operand.h"
#include "ir/Builder.h"

#include <functional>
#include <stdexcept>

namespace kalua::jit {

using backend::Access;
using backend::BlockId;
using backend::Condition;
using backend::Op;
using backend::Type;

inline constexpr auto kVectorLanes = backend::Lanes::F32x4;

/// For the translator's own rules. A function that breaks one is reported, and stays interpreted.
inline void expect(bool holds, const char* fault) {
    if (!holds) [[unlikely]]
        throw std::logic_error(fault);
}

inline backend::Memory slotAt(Ssa base, Ssa index, backend::AliasClass alias, int32_t offset = 0) {
    return {.base = base, .offset = offset, .alias = alias, .index = index, .scale = 3};
}

class VmBuilder : public backend::Builder {
public:
    VmBuilder(backend::Function& function, NativeCode& code) : Builder(function), code_(code) {}

    // Words.

    Ssa word(uint64_t bits) { return constant(Type::I64, bits); }
    Ssa tagged(vm::Value value);
    /// The address of an object, which the code then refers to; see `NativeCode::weakReferences`.
    Ssa reference(vm::Object* object);
    Ssa add(Ssa a, Ssa b) { return binary(Op::Add, a, b); }
    Ssa plus(Ssa a, int64_t b) { return add(a, like(a, b)); }
    Ssa apply(Op op, Ssa a, int64_t b) { return binary(op, a, like(a, b)); }
    Ssa widen(Ssa narrow) { return unary(Op::ZeroExtend, Type::I64, narrow); }
    Ssa narrow(Ssa wide) { return unary(Op::Truncate, Type::I32, wide); }
    /// An integer constant of the same width as `a`.
    Ssa like(Ssa a, int64_t b) {
        return typeOf(a) == Type::I32 ? i32(static_cast<int32_t>(b)) : i64(b);
    }

    // Conditions, which are I32 values.

    Ssa holds(Condition condition, Ssa a, Ssa b) { return compare(condition, a, b); }
    Ssa holdsFor(Condition condition, Ssa a, int64_t b) { return holds(condition, a, like(a, b)); }
    Ssa equal(Ssa a, Ssa b) { return holds(Condition::Equal, a, b); }
    Ssa isNull(Ssa a) { return holdsFor(Condition::Equal, a, 0); }
    Ssa isSet(Ssa a) { return holdsFor(Condition::NotEqual, a, 0); }
    Ssa truth(bool value) { return i32(value ? 1 : 0); }
    [[nodiscard]] std::optional<bool> knownTruth(Ssa condition) const;
    Ssa opposite(Ssa condition);

    // Memory.

    using Builder::load;
    using Builder::store;
    Ssa load(Type type, Ssa base, int32_t offset, backend::AliasClass alias,
             Access access = Access::Full) {
        return load(type, {.base = base, .offset = offset, .alias = alias, .access = access});
    }
    void store(Ssa base, int32_t offset, backend::AliasClass alias, Ssa value,
               Access access = Access::Full) {
        store({.base = base, .offset = offset, .alias = alias, .access = access}, value);
    }
    Ssa fixed(Type type, Ssa base, int32_t offset, Access access = Access::Full) {
        return load(type, base, offset, backend::kImmutable, access);
    }
    Ssa shapeOf(Ssa table) { return load(Type::I64, table, offset::kShape, alias::kShape); }
    Ssa layoutOf(Ssa table) { return fixed(Type::I64, shapeOf(table), offset::kLayout); }
    Ssa slotsOf(Ssa table) { return load(Type::I64, table, offset::kSlots, alias::kSlotsPointer); }
    Ssa arrayOf(Ssa table) { return load(Type::I64, table, offset::kArray, alias::kArrayPointer); }
    Ssa arrayEndOf(Ssa table) {
        return widen(load(Type::I32, table, offset::kArrayEnd, alias::kArrayEnd));
    }
    Ssa metatableOf(Ssa table) {
        return load(Type::Ref, table, offset::kMetatable, alias::kMetatable);
    }
    Ssa hashPartOf(Ssa table) { return load(Type::I64, table, offset::kHash, alias::kSettled); }
    Ssa lacksFlags(Ssa object, uint8_t flags, backend::AliasClass alias) {
        return holdsFor(Condition::TestZero,
                        load(Type::I32, object, offset::kFlags, alias, Access::U8), flags);
    }
    Ssa isWritable(Ssa table) { return lacksFlags(table, vm::flag::kReadOnly, alias::kReadOnly); }
    Ssa sizeOfString(Ssa string) { return fixed(Type::I32, string, offset::kStringSize); }
    Ssa lacksHoles(Ssa table) { return lacksFlags(table, vm::flag::kHoles, alias::kItems); }
    /// As Table::lastItem.
    Ssa lastItemOf(Ssa table) {
        const Ssa end = arrayEndOf(table);
        return select(isNull(end), end, plus(end, -1));
    }
    Ssa hasKind(Ssa object, vm::Kind kind) {
        return holdsFor(Condition::Equal, fixed(Type::I32, object, offset::kKind, Access::U8),
                        static_cast<int>(kind));
    }
    /// That of the native frame itself.
    Ssa frameClosure() {
        const Ssa bits = load(Type::Tagged, frame(), vm::kClosureSlot * kSlotBytes, alias::kStack);
        return binary(Op::And, Type::Ref, bits, word(vm::kPayloadMask));
    }
    Ssa lacksMetamethods(Ssa metatable, uint16_t bits) {
        return holdsFor(Condition::TestZero,
                        fixed(Type::I32, shapeOf(metatable), offset::kMetamethods, Access::U16),
                        bits);
    }

    // Forms. None of these takes a Virtual, and each but `bitsOf` relies on the operand's type.

    /// The boxed value of anything but Lanes and Integer, whose boxes must be allocated.
    Ssa bitsOf(const Operand& operand);
    /// The same bits as an F64, which is a NaN if the operand is no number.
    Ssa floatOf(const Operand& operand);
    /// Of an operand that has a `wholeRange`.
    Ssa wholeOf(const Operand& operand);
    Ssa pointerOf(const Operand& operand, Types type);
    Ssa lanesOf(const Operand& operand);
    /// Of three F32. A fourth lane, if vectors have one, is zero.
    Ssa joinLanes(const std::array<Ssa, 3>& lanes) {
        const Ssa withX = insertLane(kVectorLanes, splat(kVectorLanes, lanes[2]), 0, lanes[0]);
        return withoutFourthLane(insertLane(kVectorLanes, withX, 1, lanes[1]));
    }
    Ssa withoutFourthLane(Ssa lanes) {
        return vm::kLaneCount == 4 ? insertLane(kVectorLanes, lanes, 3, f32(0)) : lanes;
    }
    /// Whether `condition` holds in each of the first `count` lanes.
    Ssa holdsInLanes(Condition condition, Ssa a, Ssa b, uint32_t count = vm::kLaneCount);
    Ssa tag(Ssa pointer, vm::Tag tag) {
        return binary(Op::Add, Type::Tagged, pointer, word(vm::tagBits(tag)));
    }
    Ssa hasTag(Ssa bits, vm::Tag tag);

    /// For nil, falsy, a number, or one of the types that has a tag to itself.
    Ssa hasType(const Operand& operand, Types type);
    /// That it is not nil. In a float register that is a test for any NaN, so a number stays there.
    Ssa isPresent(const Operand& operand) {
        return operand.form == Form::Float ? holds(Condition::Ordered, operand.ssa, operand.ssa)
                                           : opposite(hasType(operand, types::kNil));
    }
    Operand booleanOf(Ssa condition);

    // Blocks.

    [[nodiscard]] bool isCold(BlockId of) const { return function()[of].cold; }
    /// A new block that is as cold as the current one.
    BlockId nextBlock() { return function().addBlock(isCold(block())); }
    /// Continues where `condition` holds, and gives the block where it does not.
    BlockId split(Ssa condition, bool isRestCold = false);
    void inColdBlockIf(Ssa condition, const std::function<void()>& body);
    /// A new block for paths to meet in, which is cold if they all are.
    BlockId meetingOf(std::span<const BlockId> paths);
    /// Ends each of the paths with a jump to `meeting`, and continues there.
    void meetAt(BlockId meeting, std::span<const BlockId> paths);
    void meet(std::span<const BlockId> paths) { meetAt(meetingOf(paths), paths); }

    // The thread and the frame.

    /// For a function of DirectCalls.h, or one that is as harmless.
    template <typename Function>
    Ssa callDirect(Type result, Function* function, std::initializer_list<Ssa> arguments,
                   alias::Set writes) {
        return callC(result, address(function), arguments, writes);
    }
    /// Puts a cold helper's operands in the helper slots.
    void postOperands(std::initializer_list<Ssa> operands);
    /// The address of `count` slots of the outgoing area, for which the frame then has room.
    Ssa outgoingSlots(int slot, int count);
    /// Gives how many are left then.
    Ssa changeCallsLeft(int change);
    void changeHostCalls(int change);

private:
    NativeCode& code_;
};

} // namespace kalua::jit
