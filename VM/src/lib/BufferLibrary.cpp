#include "lib/BufferAccess.h"
#include "lib/Library.h"
#include "lib/Text.h"

namespace kalua::vm::lib {
namespace {

/// A count of bytes that defaults to the rest of the buffer.
int64_t countArgument(lua_State* L, int position, const Buffer* buffer, int64_t offset) {
    return hasArgument(L, position) ? intArgument(L, position) : buffer->size - offset;
}

int create(lua_State* L) {
    const int size = intArgument(L, 1);
    luaL_argcheck(L, size >= 0, 1, "size");
    return results(L, Value::of(newBuffer(L, size)));
}

int fromString(lua_State* L) {
    const String* text = stringArgument(L, 1);
    Buffer* buffer = newBuffer(L, text->size);
    std::memcpy(buffer->data(), text->bytes, text->size);
    return results(L, Value::of(buffer));
}

int toString(lua_State* L) {
    Buffer* buffer = bufferArgument(L, 1);
    return results(L, makeString(L, {buffer->data(), buffer->size}));
}

int readString(lua_State* L) {
    Buffer* buffer = bufferArgument(L, 1);
    const int offset = intArgument(L, 2);
    const int size = intArgument(L, 3);
    luaL_argcheck(L, size >= 0, 3, "size");
    return results(L, makeString(L, {bytesAt(L, buffer, offset, size), static_cast<size_t>(size)}));
}

int writeString(lua_State* L) {
    Buffer* buffer = bufferArgument(L, 1);
    const int offset = intArgument(L, 2);
    const String* text = stringArgument(L, 3);
    const int count = intArgument(L, 4, static_cast<int>(text->size));
    luaL_argcheck(L, count >= 0, 4, "count");
    if (static_cast<uint32_t>(count) > text->size)
        luaL_error(L, "string length overflow");
    std::memcpy(bytesAt(L, buffer, offset, count), text->bytes, count);
    return 0;
}

int copy(lua_State* L) {
    Buffer* target = bufferArgument(L, 1);
    const int targetOffset = intArgument(L, 2);
    Buffer* source = bufferArgument(L, 3);
    const int sourceOffset = intArgument(L, 4, 0);
    const int64_t count = countArgument(L, 5, source, sourceOffset);
    const char* from = bytesAt(L, source, sourceOffset, count);
    std::memmove(bytesAt(L, target, targetOffset, count), from, count);
    return 0;
}

int fill(lua_State* L) {
    Buffer* buffer = bufferArgument(L, 1);
    const int offset = intArgument(L, 2);
    const auto byte = static_cast<uint8_t>(Parameter<uint32_t>::check(L, 3));
    const int64_t count = countArgument(L, 4, buffer, offset);
    std::memset(bytesAt(L, buffer, offset, count), byte, count);
    return 0;
}

/// The up to five bytes that hold a run of bits, as one word.
class BitWindow {
public:
    BitWindow(lua_State* L, Buffer* buffer, int64_t firstBit, int count)
        : shift_(static_cast<int>(firstBit & 7)) {
        if (firstBit < 0)
            raiseOutOfBounds(L);
        if (count < 0 || count > 32)
            luaL_error(L, "bit count is out of range of [0; 32]");
        size_ = (shift_ + count + 7) / 8;
        bytes_ = bytesAt(L, buffer, firstBit / 8, size_);
        mask_ = ((uint64_t{1} << count) - 1) << shift_;
        for (int i = 0; i < size_; ++i)
            word_ |= uint64_t{static_cast<uint8_t>(bytes_[i])} << 8 * i;
    }

    [[nodiscard]] uint32_t read() const { return static_cast<uint32_t>((word_ & mask_) >> shift_); }
    void write(uint64_t value) {
        word_ = (word_ & ~mask_) | (value << shift_ & mask_);
        for (int i = 0; i < size_; ++i)
            bytes_[i] = static_cast<char>(word_ >> 8 * i);
    }

private:
    int shift_;
    int size_;
    char* bytes_;
    uint64_t mask_;
    uint64_t word_ = 0;
};

int readBits(lua_State* L) {
    Buffer* buffer = bufferArgument(L, 1);
    const int64_t firstBit = toInt64(numberArgument(L, 2));
    return results(L, numberOf(BitWindow(L, buffer, firstBit, intArgument(L, 3)).read()));
}

int writeBits(lua_State* L) {
    Buffer* buffer = bufferArgument(L, 1);
    const int64_t firstBit = toInt64(numberArgument(L, 2));
    const int count = intArgument(L, 3);
    const uint32_t value = Parameter<uint32_t>::check(L, 4);
    BitWindow(L, buffer, firstBit, count).write(value);
    return 0;
}

constexpr Export kExports[] = {
    {"create", makingRoom<create>},
    {"fromstring", makingRoom<fromString>},
    {"tostring", makingRoom<toString>},
    {"copy", copy},
    {"fill", fill},
    {"readstring", makingRoom<readString>},
    {"readbits", readBits},
    {"writestring", writeString},
    {"writebits", writeBits},
};

} // namespace
} // namespace kalua::vm::lib

int luaopen_buffer(lua_State* L) {
    kalua::vm::lib::openLibrary(L, LUA_BUFFERLIBNAME, kalua::vm::lib::kExports);
    return 1;
}
