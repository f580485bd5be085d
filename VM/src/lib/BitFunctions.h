// The functions that `bit32` (T is `uint32_t`) and `integer` (`int64_t`) have in common and that
// `Bound` cannot make.
#pragma once

#include "lib/Numerics.h"

namespace kalua::vm::lib {

/// Reads a first bit and an optional width.
template <typename T>
BitField<T> fieldArguments(lua_State* L, int position) {
    using Index = Parameter<Signed<T>>;
    const BitField<T> field{Index::check(L, position),
                            hasArgument(L, position + 1) ? Index::check(L, position + 1) : 1};
    // Luau's `integer` gives this message for a bit past the top as well.
    const bool isPastTop = std::is_signed_v<T> && field.first >= kWidth<T>;
    luaL_argcheck(L, field.first >= 0 && !isPastTop, position, "field cannot be negative");
    luaL_argcheck(L, field.width > 0, position + 1, "width must be positive");
    if (!field.isValid())
        luaL_error(L, "trying to access non-existent bits");
    return field;
}

template <typename T>
int extractBits(lua_State* L) {
    const T value = Parameter<T>::check(L, 1);
    return results(L, box(L, fieldArguments<T>(L, 2).extract(value)));
}

template <typename T>
int replaceBits(lua_State* L) {
    const T value = Parameter<T>::check(L, 1);
    const T replacement = Parameter<T>::check(L, 2);
    return results(L, box(L, fieldArguments<T>(L, 3).replace(value, replacement)));
}

template <typename T>
int testBits(lua_State* L) {
    return results(L, Value::boolean(AllAnd<T>::fold(L) != 0));
}

} // namespace kalua::vm::lib
