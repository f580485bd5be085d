// What the `integer` library shares with the fast forms of its builtins.
#pragma once

#include "lib/Numerics.h"

#include <functional>

namespace kalua::vm::lib {

/// Nil unless the number is a whole one in range.
inline Value exactInteger(lua_State* L, double number) {
    const int64_t truncated = toInt64(number);
    return static_cast<double>(truncated) == number ? newInteger(L, truncated) : Value::nil();
}

inline double integerToNumber(int64_t value) {
    return static_cast<double>(value);
}

inline int64_t wrappingNegate(int64_t value) {
    return wrappingSubtract(0, value);
}

inline int64_t lesser(int64_t a, int64_t b) {
    return b < a ? b : a;
}

inline int64_t greater(int64_t a, int64_t b) {
    return b > a ? b : a;
}

inline std::optional<int64_t> tryClampInteger(int64_t value, int64_t low, int64_t high) {
    return low <= high ? std::optional(clamp(value, low, high)) : std::nullopt;
}

/// The quotient and the remainder, truncated, floored and unsigned.
enum class Division : uint8_t { Div, Rem, Idiv, Mod, Udiv, Urem };

/// Refuses a division by zero, and a quotient that overflows.
template <Division kind>
std::optional<int64_t> tryDivide(int64_t a, int64_t b) {
    using enum Division;
    if (b == 0)
        return std::nullopt;
    if (kind == Udiv || kind == Urem) {
        const auto x = static_cast<uint64_t>(a);
        const auto y = static_cast<uint64_t>(b);
        return static_cast<int64_t>(kind == Udiv ? x / y : x % y);
    }
    const bool isQuotient = kind == Div || kind == Idiv;
    if (a == INT64_MIN && b == -1)
        return isQuotient ? std::nullopt : std::optional<int64_t>(0);
    const bool roundsDown = (kind == Idiv || kind == Mod) && a % b != 0 && (a ^ b) < 0;
    return isQuotient ? a / b - int{roundsDown} : a % b + (roundsDown ? b : 0);
}

/// Nil unless the text is an integer. Decimal text is signed and saturates. In any other base it
/// gives the 64 bits.
Value parseInteger(lua_State* L, String* text, int base);

template <typename As, template <typename> class Compare>
bool compareAs(int64_t a, int64_t b) {
    return Compare<As>{}(static_cast<As>(a), static_cast<As>(b));
}

} // namespace kalua::vm::lib
