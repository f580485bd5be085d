// The small vocabularies of the IR: ids, value types, conditions, lanes and memory accesses.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace kalua::backend {

/// An index into one of a function's tables. It converts to an integer, so it indexes side tables
/// directly, but never from one. The default is "none".
template <class Tag>
struct Id {
    static constexpr uint32_t kNone = UINT32_MAX;
    uint32_t index = kNone;

    constexpr Id() = default;
    constexpr explicit Id(uint32_t position) : index(position) {}
    constexpr operator uint32_t() const { return index; } // NOLINT(google-explicit-constructor)
    explicit operator bool() const = delete;              // Say `valid()`: index 0 is a real id.
    constexpr bool valid() const { return index != kNone; }
};

/// An instruction, and the value it defines if it has one.
using Value = Id<struct ValueTag>;
using BlockId = Id<struct BlockTag>;
using StateId = Id<struct StateTag>;
using NameId = Id<struct NameTag>;

enum class Type : uint8_t {
    Void,
    I32,
    I64,
    Tagged, ///< An I64 that safepoints report: a NaN-boxed value.
    Ref,    ///< An I64 that safepoints report: a pointer to a heap object.
    F32,
    F64, ///< Reported by safepoints too, since it may hold a NaN-boxed value.
    V128,
    /// Twice the lanes of a V128, with AVX2 only. It is never a constant or in a frame state, and
    /// lives across no call.
    V256,
};
/// The types that a constant or a frame state can have.
inline constexpr std::array<std::string_view, 8> kTypeNames = {"void", "i32", "i64", "tagged",
                                                               "ref",  "f32", "f64", "v128"};

/// The three 64-bit integer types, which every operation accepts interchangeably.
constexpr bool isWord(Type type) {
    return type == Type::I64 || type == Type::Tagged || type == Type::Ref;
}
constexpr bool isInteger(Type type) {
    return type == Type::I32 || isWord(type);
}
constexpr bool isFloat(Type type) {
    return type == Type::F32 || type == Type::F64;
}
constexpr bool hasLanes(Type type) {
    return type == Type::V128 || type == Type::V256;
}
constexpr bool isRoot(Type type) {
    return type == Type::Tagged || type == Type::Ref || type == Type::F64;
}
constexpr bool interchangeable(Type a, Type b) {
    return a == b || (isWord(a) && isWord(b));
}

constexpr uint32_t byteSize(Type type) {
    switch (type) {
    case Type::Void: return 0;
    case Type::I32:
    case Type::F32: return 4;
    case Type::V128: return 16;
    case Type::V256: return 32;
    default: return 8;
    }
}

/// On floats, Equal and the four orderings are false if either side is NaN, and each `Not` form is
/// the exact negation, so true for NaN.
enum class Condition : uint8_t {
    // Integers (signed) and floats.
    Equal,
    NotEqual,
    Less,
    LessEqual,
    Greater,
    GreaterEqual,
    // Integers only: unsigned order, and tests of `a & b`.
    Below,
    BelowEqual,
    Above,
    AboveEqual,
    TestZero,
    TestNonZero,
    // Floats only.
    NotLess,
    NotLessEqual,
    NotGreater,
    NotGreaterEqual,
    Ordered,
    Unordered,
};

struct ConditionInfo {
    Condition condition;
    std::string_view name;
    bool onIntegers;
    bool onFloats;
    Condition swapped;
    Condition integerNegation;
    Condition floatNegation;
};

inline constexpr auto kConditions = [] {
    using enum Condition;
    return std::to_array<ConditionInfo>({
        {Equal, "eq", true, true, Equal, NotEqual, NotEqual},
        {NotEqual, "ne", true, true, NotEqual, Equal, Equal},
        {Less, "lt", true, true, Greater, GreaterEqual, NotLess},
        {LessEqual, "le", true, true, GreaterEqual, Greater, NotLessEqual},
        {Greater, "gt", true, true, Less, LessEqual, NotGreater},
        {GreaterEqual, "ge", true, true, LessEqual, Less, NotGreaterEqual},
        {Below, "ult", true, false, Above, AboveEqual, {}},
        {BelowEqual, "ule", true, false, AboveEqual, Above, {}},
        {Above, "ugt", true, false, Below, BelowEqual, {}},
        {AboveEqual, "uge", true, false, BelowEqual, Below, {}},
        {TestZero, "testzero", true, false, TestZero, TestNonZero, {}},
        {TestNonZero, "testnonzero", true, false, TestNonZero, TestZero, {}},
        {NotLess, "notlt", false, true, NotGreater, {}, Less},
        {NotLessEqual, "notle", false, true, NotGreaterEqual, {}, LessEqual},
        {NotGreater, "notgt", false, true, NotLess, {}, Greater},
        {NotGreaterEqual, "notge", false, true, NotLessEqual, {}, GreaterEqual},
        {Ordered, "ordered", false, true, Ordered, {}, Unordered},
        {Unordered, "unordered", false, true, Unordered, {}, Ordered},
    });
}();

constexpr const ConditionInfo& info(Condition condition) {
    return kConditions[static_cast<size_t>(condition)];
}
/// The condition that gives the same answer with the operands exchanged.
constexpr Condition swapped(Condition condition) {
    return info(condition).swapped;
}
/// The condition that gives the opposite answer on operands of the given type.
constexpr Condition negated(Condition condition, Type operands) {
    return isFloat(operands) ? info(condition).floatNegation : info(condition).integerNegation;
}

/// How a vector operation reads a V128, or each half of a V256.
enum class Lanes : uint8_t { F32x4, F64x2, I32x4 };
inline constexpr std::array<std::string_view, 3> kLanesNames = {"f32x4", "f64x2", "i32x4"};

constexpr uint32_t laneCount(Lanes lanes, Type vector = Type::V128) {
    return byteSize(vector) / (lanes == Lanes::F64x2 ? 8 : 4);
}
constexpr Type laneType(Lanes lanes) {
    if (lanes == Lanes::I32x4)
        return Type::I32;
    return lanes == Lanes::F32x4 ? Type::F32 : Type::F64;
}

/// The width of a load or store. The narrow ones load and store a wider integer, or each 32-bit
/// lane of a vector, packed in memory; stores ignore the sign.
enum class Access : uint8_t { Full, U8, S8, U16, S16, U32, S32 };
inline constexpr std::array<std::string_view, 7> kAccessNames = {"full", "u8",  "s8", "u16",
                                                                 "s16",  "u32", "s32"};

constexpr bool extendsSign(Access access) {
    return access == Access::S8 || access == Access::S16 || access == Access::S32;
}

constexpr uint32_t byteSize(Access access, Type type) {
    if (access == Access::Full)
        return byteSize(type);
    if (access == Access::U32 || access == Access::S32)
        return 4;
    const uint32_t each = access == Access::U8 || access == Access::S8 ? 1 : 2;
    return hasLanes(type) ? each * laneCount(Lanes::I32x4, type) : each;
}

/// Accesses of different classes never overlap. The client numbers them from 0 to 31.
using AliasClass = uint8_t;
/// Bit `n` stands for alias class `n`.
using AliasSet = uint32_t;
inline constexpr AliasClass kAliasClassCount = 32;
/// Memory that nothing changes while it can be loaded; no store or call disturbs such a load.
inline constexpr AliasClass kImmutable = kAliasClassCount;
inline constexpr AliasSet kAllAliases = UINT32_MAX;

constexpr AliasSet aliasSet(AliasClass alias) {
    return alias == kImmutable ? 0 : 1U << alias;
}

constexpr std::string_view name(Type type) {
    return type == Type::V256 ? "v256" : kTypeNames[static_cast<size_t>(type)];
}
constexpr std::string_view name(Condition condition) {
    return info(condition).name;
}
constexpr std::string_view name(Lanes lanes) {
    return kLanesNames[static_cast<size_t>(lanes)];
}
constexpr std::string_view name(Access access) {
    return kAccessNames[static_cast<size_t>(access)];
}

} // namespace kalua::backend
