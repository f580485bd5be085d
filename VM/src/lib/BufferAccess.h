// Reading and writing numbers in a buffer. T is the type stored there.
#pragma once

#include "lib/Binding.h"

#include <cstring>

namespace kalua::vm::lib {

static_assert(std::endian::native == std::endian::little, "buffers are little-endian");

inline bool isWithin(const Buffer* buffer, int64_t offset, int64_t size) {
    return offset >= 0 && size >= 0 && offset + size <= buffer->size;
}

inline uint32_t bufferLength(Buffer* buffer) {
    return buffer->size;
}

/// What a value is converted to on its way to being stored as a T.
template <typename T>
using Written = std::conditional_t<std::is_floating_point_v<T>, double,
                                   std::conditional_t<sizeof(T) == 8, int64_t, uint32_t>>;

template <typename T>
Value loadAs([[maybe_unused]] lua_State* L, const char* bytes) {
    T value;
    std::memcpy(&value, bytes, sizeof value);
    if constexpr (std::is_floating_point_v<T>)
        return Value::canonical(value);
    else
        return box(L, value);
}

template <typename T>
void storeAs(char* bytes, Written<T> value) {
    const auto narrowed = static_cast<T>(value);
    std::memcpy(bytes, &narrowed, sizeof narrowed);
}

} // namespace kalua::vm::lib
