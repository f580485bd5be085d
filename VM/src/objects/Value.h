// A Luau value in 8 bytes.
//
// A number is its own IEEE bits. Everything else is a NaN that no arithmetic produces: a tag from
// 0xFFF9 up in the top 16 bits, and a 48-bit payload. Two things follow, and the JIT lives on both.
// Any value can sit in a floating-point register. And arithmetic on a value that is no number gives
// a NaN, so one test of a result checks all the operands that led to it.
//
// A double from outside (a buffer, `string.unpack`, the host) may be any NaN, and must come in
// through `Value::canonical`.
#pragma once

#include <bit>
#include <cstdint>

struct lua_State;

namespace kalua::vm {

struct Object;
struct String;
struct Table;
struct Closure;
struct Vector;

enum class Tag : uint16_t {
    SmallInteger = 0xFFF9, ///< an `integer` that fits the payload; one that fits is never boxed
    Vector = 0xFFFA,
    Other = 0xFFFB, ///< any other heap object; its header says which
    String = 0xFFFC,
    Function = 0xFFFD,
    Table = 0xFFFE,
    /// nil and the booleans at the very top, where they fit an 8-bit immediate. With payload bit 47
    /// clear, an untagged light userdata.
    Immediate = 0xFFFF,
};

inline constexpr int kTagShift = 48;
inline constexpr uint64_t kPayloadMask = (uint64_t{1} << kTagShift) - 1;

constexpr uint64_t tagBits(Tag tag) {
    return static_cast<uint64_t>(tag) << kTagShift;
}

struct Value {
    static constexpr uint64_t kNil = ~uint64_t{0};
    static constexpr uint64_t kFalse = ~uint64_t{1};
    static constexpr uint64_t kTrue = ~uint64_t{2};
    /// No program can make this one. It marks a removed key, among other things.
    static constexpr uint64_t kAbsent = ~uint64_t{3};
    static constexpr uint64_t kFirstNonNumber = tagBits(Tag::SmallInteger);
    static constexpr uint64_t kCanonicalNan = 0x7FF8'0000'0000'0000;
    static constexpr uint64_t kLightLimit = uint64_t{1} << 47;

    uint64_t bits;

    static constexpr Value nil() { return {kNil}; }
    static constexpr Value absent() { return {kAbsent}; }
    static constexpr Value boolean(bool value) { return {value ? kTrue : kFalse}; }
    static constexpr Value number(double value) { return {std::bit_cast<uint64_t>(value)}; }
    static constexpr Value canonical(double value) {
        const Value raw = number(value);
        constexpr uint64_t sign = uint64_t{1} << 63;
        return value == value ? raw : Value{(raw.bits & sign) | kCanonicalNan};
    }
    static Value tagged(Tag tag, const void* pointer) {
        return {tagBits(tag) | reinterpret_cast<uintptr_t>(pointer)};
    }
    /// Any heap object, tagged as its type says.
    template <typename T>
    static Value of(const T* object) {
        return tagged(T::kTag, object);
    }

    [[nodiscard]] constexpr bool has(Tag tag) const {
        return bits >> kTagShift == static_cast<uint64_t>(tag);
    }
    [[nodiscard]] constexpr bool isNil() const { return bits == kNil; }
    [[nodiscard]] constexpr bool isFalsy() const { return bits >= kFalse; }
    [[nodiscard]] constexpr bool isBoolean() const { return bits == kTrue || bits == kFalse; }
    [[nodiscard]] constexpr bool isNumber() const { return bits < kFirstNonNumber; }
    [[nodiscard]] constexpr bool isString() const { return has(Tag::String); }
    [[nodiscard]] constexpr bool isTable() const { return has(Tag::Table); }
    [[nodiscard]] constexpr bool isFunction() const { return has(Tag::Function); }
    [[nodiscard]] constexpr bool isVector() const { return has(Tag::Vector); }
    [[nodiscard]] constexpr bool isObject() const {
        return bits - tagBits(Tag::Vector) < tagBits(Tag::Immediate) - tagBits(Tag::Vector);
    }
    [[nodiscard]] constexpr bool isSmallLight() const {
        return bits - tagBits(Tag::Immediate) < kLightLimit;
    }

    [[nodiscard]] constexpr double asNumber() const { return std::bit_cast<double>(bits); }
    template <typename T>
    [[nodiscard]] T* as() const {
        return reinterpret_cast<T*>(bits & kPayloadMask);
    }
    [[nodiscard]] Object* asObject() const { return as<Object>(); }
    [[nodiscard]] String* asString() const { return as<String>(); }
    [[nodiscard]] Table* asTable() const { return as<Table>(); }
    [[nodiscard]] Closure* asClosure() const { return as<Closure>(); }
    [[nodiscard]] Vector* asVector() const { return as<Vector>(); }

    /// The same bits. For Luau's equality, see `rawEqual`.
    constexpr bool operator==(const Value&) const = default;
};

} // namespace kalua::vm
