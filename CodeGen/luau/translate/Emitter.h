// Short names for the IR that Luau values need: loads of the VM's fields, tests of types, and the
// changes of form that allocate nothing.
#pragma once

#include "Layout.h"
#include "NativeCode.h"
#include "ir/Builder.h"
#include "translate/Operand.h"

#include <functional>
#include <stdexcept>

namespace kalua::jit {

using backend::Access;
using backend::BlockId;
using backend::Condition;
using backend::Op;
using backend::Type;

inline constexpr int32_t kSlotBytes = sizeof(vm::Value);

/// What sends the addition of a key to the slow path.
inline constexpr uint8_t kBlocksNewKeys =
    vm::flag::kReadOnly | vm::flag::kWatched | vm::flag::kClean;

/// For the translator's own rules. A function that breaks one is reported, and stays interpreted.
inline void expect(bool holds, const char* fault) {
    if (!holds) [[unlikely]]
        throw std::logic_error(fault);
}

class Emitter {
protected:
    Emitter(backend::Function& function, NativeCode& native) : ir(function), code(native) {}

    // Words.

    Ssa word(uint64_t bits) { return ir.constant(Type::I64, bits); }
    Ssa tagged(vm::Value value);
    /// The address of an object, which the code then refers to; see `NativeCode::weakReferences`.
    Ssa reference(vm::Object* object);
    Ssa add(Ssa a, Ssa b) { return ir.binary(Op::Add, a, b); }
    Ssa plus(Ssa a, int64_t b) { return add(a, like(a, b)); }
    Ssa apply(Op op, Ssa a, int64_t b) { return ir.binary(op, a, like(a, b)); }
    Ssa widen(Ssa narrow) { return ir.unary(Op::ZeroExtend, Type::I64, narrow); }
    Ssa narrow(Ssa wide) { return ir.unary(Op::Truncate, Type::I32, wide); }
    /// An integer constant of the same width as `a`.
    Ssa like(Ssa a, int64_t b) {
        return ir.typeOf(a) == Type::I32 ? ir.i32(static_cast<int32_t>(b)) : ir.i64(b);
    }

    // Conditions, which are I32 values.

    Ssa holds(Condition condition, Ssa a, Ssa b) { return ir.compare(condition, a, b); }
    Ssa holdsFor(Condition condition, Ssa a, int64_t b) { return holds(condition, a, like(a, b)); }
    Ssa equal(Ssa a, Ssa b) { return holds(Condition::Equal, a, b); }
    Ssa isNull(Ssa a) { return holdsFor(Condition::Equal, a, 0); }
    Ssa isSet(Ssa a) { return holdsFor(Condition::NotEqual, a, 0); }
    Ssa truth(bool value) { return ir.i32(value ? 1 : 0); }
    [[nodiscard]] std::optional<bool> knownTruth(Ssa condition) const;
    Ssa opposite(Ssa condition);

    // Memory.

    Ssa load(Type type, Ssa base, int32_t offset, backend::AliasClass alias,
             Access access = Access::Full) {
        return ir.load(type, {.base = base, .offset = offset, .alias = alias, .access = access});
    }
    void store(Ssa base, int32_t offset, backend::AliasClass alias, Ssa value,
               Access access = Access::Full) {
        ir.store({.base = base, .offset = offset, .alias = alias, .access = access}, value);
    }
    Ssa fixed(Type type, Ssa base, int32_t offset, Access access = Access::Full) {
        return load(type, base, offset, backend::kImmutable, access);
    }
    static backend::Memory slotAt(Ssa base, Ssa index, backend::AliasClass alias,
                                  int32_t offset = 0) {
        return {.base = base, .offset = offset, .alias = alias, .index = index, .scale = 3};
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
    Ssa lacksHoles(Ssa table) { return lacksFlags(table, vm::flag::kHoles, alias::kItems); }
    /// As Table::lastItem.
    Ssa lastItemOf(Ssa table) {
        const Ssa end = arrayEndOf(table);
        return ir.select(isNull(end), end, plus(end, -1));
    }
    Ssa lacksMetamethods(Ssa metatable, uint16_t bits) {
        return holdsFor(Condition::TestZero,
                        fixed(Type::I32, shapeOf(metatable), offset::kMetamethods, Access::U16),
                        bits);
    }

    // Steps that inline code and routines have in common. `require` takes each of their conditions.

    using Require = std::function<void(Ssa)>;
    /// Nonzero if a poll has work to do.
    Ssa isPollDue(bool collects);
    /// For a poll that is due: whether it has no credit left to be skipped on.
    Ssa spendsLastCredit();
    /// Puts a cold helper's operands in the mailbox.
    void postOperands(std::initializer_list<Ssa> operands);
    /// As vm::sharedLoadOf.
    Ssa sharedLoadOf(Ssa shape, Ssa name);
    /// For a new key whose slot is `place` bytes into the table's slots.
    void requireRoomForKey(Ssa table, Ssa place, const Require& require);
    /// As vm::canAppend; then moves the end of the array past `end`.
    void extendArray(Ssa table, Ssa end, const Operand& item, const Require& require);

    // Forms. None of these takes a Virtual, and each but `bitsOf` trusts the operand's type.

    /// The boxed value of anything but Lanes and Integer, whose boxes must be allocated.
    Ssa bitsOf(const Operand& operand);
    /// The same bits as an F64, which is a NaN if the operand is no number.
    Ssa floatOf(const Operand& operand);
    /// Of an operand that has a `wholeRange`.
    Ssa wholeOf(const Operand& operand);
    Ssa pointerOf(const Operand& operand, Types type);
    Ssa lanesOf(const Operand& operand);
    Ssa tag(Ssa pointer, vm::Tag tag) {
        return ir.binary(Op::Add, Type::Tagged, pointer, word(vm::tagBits(tag)));
    }
    Ssa hasTag(Ssa bits, vm::Tag tag);

    /// For nil, falsy, a number, or one of the types that has a tag to itself.
    Ssa hasType(const Operand& operand, Types type);
    Operand booleanOf(Ssa condition);

    backend::Builder ir;
    NativeCode& code;
};

} // namespace kalua::jit
