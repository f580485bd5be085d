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

template <typename As, template <typename> class Compare>
bool compareAs(int64_t a, int64_t b) {
    return Compare<As>{}(static_cast<As>(a), static_cast<As>(b));
}

} // namespace kalua::vm::lib
