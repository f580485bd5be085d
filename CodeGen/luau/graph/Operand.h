// What the translator knows about a Luau value: which types it may have, and in what form it is.
#pragma once

#include "ir/Types.h"
#include "objects/Function.h"

#include <optional>

namespace kalua::jit {

using Ssa = backend::Value;

/// A set of types.
using Types = uint16_t;
namespace types {
inline constexpr Types kNil = 1 << 0;
inline constexpr Types kFalse = 1 << 1;
inline constexpr Types kTrue = 1 << 2;
inline constexpr Types kNumber = 1 << 3;
inline constexpr Types kString = 1 << 4;
inline constexpr Types kTable = 1 << 5;
inline constexpr Types kFunction = 1 << 6;
inline constexpr Types kVector = 1 << 7;
inline constexpr Types kInteger = 1 << 8;
inline constexpr Types kBuffer = 1 << 9;
inline constexpr Types kCell = 1 << 10;
inline constexpr Types kUserdata = 1 << 11;
inline constexpr Types kOther = 1 << 12;
/// Bits that no program sees: an iteration's cursor, or a word of a frame's header.
inline constexpr Types kRawWord = 1 << 13;

inline constexpr Types kFalsy = kNil | kFalse;
inline constexpr Types kBoolean = kFalse | kTrue;
inline constexpr Types kAny = kRawWord - 1;
inline constexpr Types kNeverObject = kNil | kBoolean | kNumber | kRawWord;

Types of(vm::Value value);
/// The tag of a type whose values are all pointers.
vm::Tag tagOf(Types type);
} // namespace types

enum class Form : uint8_t {
    None, ///< the register holds nothing
    Constant,
    Boxed,   ///< a Tagged
    Float,   ///< the same bits as an F64; unless `types` says so, it need not be a number
    Whole,   ///< a number as an I64 within `range`, so never -0
    Pointer, ///< a Ref, without the tag that its one type implies
    Lanes,   ///< a vector as a V128, whose last lane repeats the third
    Integer, ///< an `integer` as an I64
    Virtual, ///< a table, closure or cell that has not been allocated; see VirtualObjects.h
};

struct Range {
    /// Up to here, whole numbers add, multiply and divide in doubles exactly as in integers.
    static constexpr int64_t kExact = int64_t{1} << 53;

    int64_t low = 0;
    int64_t high = 0;

    [[nodiscard]] bool contains(Range other) const {
        return low <= other.low && other.high <= high;
    }
    [[nodiscard]] Range with(Range other) const {
        return {std::min(low, other.low), std::max(high, other.high)};
    }
    bool operator==(const Range&) const = default;
};
inline constexpr Range kInt32{INT32_MIN, INT32_MAX};
inline constexpr Range kUint32{0, UINT32_MAX};
inline constexpr Range kSize{0, int64_t{1} << 30};

struct Operand {
    Form form = Form::None;
    Types types = 0;
    Ssa ssa{};
    union {
        Range range{}; ///< of a Whole; empty in the other forms that have an `ssa`
        uint64_t bits; ///< of a Constant
        uint32_t id;   ///< of a Virtual
    };

    static Operand constant(vm::Value value) { return word(value.bits, types::of(value)); }
    /// A constant that need be no value, such as a word of a frame's header.
    static Operand word(uint64_t bits, Types types = types::kRawWord) {
        return {.form = Form::Constant, .types = types, .bits = bits};
    }
    static Operand virtualObject(uint32_t id, Types type) {
        return {.form = Form::Virtual, .types = type, .id = id};
    }
    static Operand of(Form form, Types types, Ssa ssa = {}) { return {form, types, ssa, {}}; }
    static Operand constant(double number) { return constant(vm::Value::number(number)); }
    static Operand nil() { return constant(vm::Value::nil()); }
    static Operand boxed(Ssa ssa, Types types = types::kAny) { return of(Form::Boxed, types, ssa); }
    static Operand number(Ssa ssa) { return of(Form::Float, types::kNumber, ssa); }
    static Operand whole(Ssa ssa, Range range) {
        return {Form::Whole, types::kNumber, ssa, {range}};
    }
    static Operand pointer(Ssa ssa, Types type) { return of(Form::Pointer, type, ssa); }
    static Operand lanes(Ssa ssa) { return of(Form::Lanes, types::kVector, ssa); }
    static Operand integer(Ssa ssa) { return of(Form::Integer, types::kInteger, ssa); }

    [[nodiscard]] bool is(Types set) const { return (types & ~set) == 0; }
    [[nodiscard]] bool mayBe(Types set) const { return (types & set) != 0; }
    [[nodiscard]] bool isConstant() const { return form == Form::Constant; }
    [[nodiscard]] bool isVirtual() const { return form == Form::Virtual; }
    /// Whether it has the bits of a value only once something is allocated.
    [[nodiscard]] bool needsAllocation() const {
        return form == Form::Lanes || form == Form::Integer || form == Form::Virtual;
    }
    [[nodiscard]] vm::Value value() const { return {bits}; }
    [[nodiscard]] uint32_t object() const { return id; }
    [[nodiscard]] vm::Table* constantTable() const {
        return isConstant() && is(types::kTable) ? value().asTable() : nullptr;
    }
    [[nodiscard]] vm::Closure* constantClosure() const {
        return isConstant() && is(types::kFunction) ? value().asClosure() : nullptr;
    }
    /// Its range, if it is Whole or a constant that could be.
    [[nodiscard]] std::optional<Range> wholeRange() const;
    /// Whether both are the very same value in the same form.
    [[nodiscard]] bool isSame(const Operand& other) const {
        if (form != other.form)
            return false;
        if (isConstant())
            return bits == other.bits;
        return isVirtual() ? id == other.id : ssa.index == other.ssa.index;
    }
};

/// The form, types and range that can hold either. Its `ssa` means nothing, and it is a Constant
/// only if both are that constant.
Operand widest(const Operand& a, const Operand& b);

backend::Type machineType(Form form);

} // namespace kalua::jit
