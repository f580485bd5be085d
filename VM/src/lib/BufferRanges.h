// The functions of `buffer` that work on a range of bytes or bits, for arguments that are right.
#pragma once

#include "lib/BufferAccess.h"

namespace kalua::vm::lib {

/// `count` defaults to the rest of the source, and `from` to its start.
template <typename... Range>
Done tryCopy(Buffer* target, int32_t to, Buffer* source, Range... range) {
    const std::array<int64_t, 3> given{range...};
    const int64_t from = given[0];
    const int64_t count = sizeof...(range) > 1 ? given[1] : source->size - from;
    if (!isWithin(source, from, count) || !isWithin(target, to, count))
        return Done::Refused;
    std::memmove(target->data() + to, source->data() + from, count);
    return Done::Yes;
}

template <typename... Count>
Done tryFill(Buffer* buffer, int32_t offset, uint32_t byte, Count... given) {
    const int64_t count =
        sizeof...(given) != 0 ? (0 + ... + given) : buffer->size - int64_t{offset};
    if (!isWithin(buffer, offset, count))
        return Done::Refused;
    std::memset(buffer->data() + offset, static_cast<uint8_t>(byte), count);
    return Done::Yes;
}

template <typename... Count>
Done tryWriteText(Buffer* buffer, int32_t offset, String* text, Count... given) {
    const int64_t count = sizeof...(given) != 0 ? int64_t{(0 + ... + given)} : int64_t{text->size};
    if (count > text->size || !isWithin(buffer, offset, count))
        return Done::Refused;
    std::memcpy(buffer->data() + offset, text->bytes, count);
    return Done::Yes;
}

/// The up to five bytes that hold a run of bits, as one word.
class BitWindow {
public:
    static constexpr int32_t kMostBits = 32;

    static std::optional<BitWindow> open(Buffer* buffer, double position, int32_t count) {
        const int64_t first = toInt64(position);
        if (first < 0 || count < 0 || count > kMostBits)
            return std::nullopt;
        BitWindow window;
        window.shift_ = static_cast<int>(first & 7);
        window.size_ = (window.shift_ + count + 7) / 8;
        if (!isWithin(buffer, first / 8, window.size_))
            return std::nullopt;
        window.bytes_ = buffer->data() + first / 8;
        window.mask_ = ((uint64_t{1} << count) - 1) << window.shift_;
        for (int i = 0; i < window.size_; ++i)
            window.word_ |= uint64_t{static_cast<uint8_t>(window.bytes_[i])} << 8 * i;
        return window;
    }

    [[nodiscard]] uint32_t read() const { return static_cast<uint32_t>((word_ & mask_) >> shift_); }
    void write(uint64_t value) const {
        const uint64_t word = (word_ & ~mask_) | (value << shift_ & mask_);
        for (int i = 0; i < size_; ++i)
            bytes_[i] = static_cast<char>(word >> 8 * i);
    }

private:
    int shift_ = 0;
    int size_ = 0;
    char* bytes_ = nullptr;
    uint64_t mask_ = 0;
    uint64_t word_ = 0;
};

inline Bits tryReadBits(Buffer* buffer, double position, int32_t count) {
    const std::optional<BitWindow> window = BitWindow::open(buffer, position, count);
    return window ? Bits{window->read()} : Bits::Refused;
}

inline Done tryWriteBits(Buffer* buffer, double position, int32_t count, uint32_t value) {
    const std::optional<BitWindow> window = BitWindow::open(buffer, position, count);
    if (!window)
        return Done::Refused;
    window->write(value);
    return Done::Yes;
}

using Copies = Overloads<&tryCopy<>, &tryCopy<int32_t>, &tryCopy<int32_t, int32_t>>;
using Fills = Overloads<&tryFill<>, &tryFill<int32_t>>;
using TextWrites = Overloads<&tryWriteText<>, &tryWriteText<int32_t>>;
using BitReads = Overloads<tryReadBits>;
using BitWrites = Overloads<tryWriteBits>;

} // namespace kalua::vm::lib
