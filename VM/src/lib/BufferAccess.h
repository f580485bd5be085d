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

inline Value bufferOf(lua_State* L, std::string_view bytes) {
    Buffer* buffer = newBuffer(L, bytes.size());
    std::memcpy(buffer->data(), bytes.data(), bytes.size());
    return Value::of(buffer);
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

inline Buffer* bufferArgument(lua_State* L, int position) {
    return Parameter<Buffer*>::check(L, position);
}

[[noreturn]] inline void raiseOutOfBounds(lua_State* L) {
    luaL_error(L, "buffer access out of bounds");
}

inline char* bytesAt(lua_State* L, Buffer* buffer, int64_t offset, int64_t size) {
    if (!isWithin(buffer, offset, size))
        raiseOutOfBounds(L);
    return buffer->data() + offset;
}

template <typename T>
int readBuffer(lua_State* L) {
    Buffer* buffer = bufferArgument(L, 1);
    return results(L, loadAs<T>(L, bytesAt(L, buffer, intArgument(L, 2), sizeof(T))));
}

template <typename T>
int writeBuffer(lua_State* L) {
    Buffer* buffer = bufferArgument(L, 1);
    const int offset = intArgument(L, 2);
    const Written<T> value = Parameter<Written<T>>::check(L, 3);
    storeAs<T>(bytesAt(L, buffer, offset, sizeof(T)), value);
    return 0;
}

} // namespace kalua::vm::lib
