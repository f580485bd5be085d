// A growing string of bytes, for writing binary formats. Numbers are little-endian.
#pragma once

#include <algorithm>
#include <cstdint>
#include <initializer_list>
#include <span>
#include <string_view>
#include <vector>

namespace kalua::backend {

class Bytes {
public:
    /// An integer or an enumerator, as wide as its type.
    template <class Number>
    Bytes& put(Number number) {
        for (size_t index = 0; index < sizeof number; ++index)
            bytes_.push_back(byteOf(number, index));
        return *this;
    }
    template <class Number>
    void patch(size_t offset, Number number) {
        for (size_t index = 0; index < sizeof number; ++index)
            bytes_[offset + index] = byteOf(number, index);
    }

    // DWARF's varints, in base 128.
    Bytes& putUnsigned(uint64_t number) {
        for (; number >= 0x80; number >>= 7)
            put(static_cast<uint8_t>(number | 0x80));
        return put(static_cast<uint8_t>(number));
    }
    Bytes& putSigned(int64_t number) {
        for (; number < -0x40 || number >= 0x40; number >>= 7)
            put(static_cast<uint8_t>(number | 0x80));
        return put(static_cast<uint8_t>(number & 0x7f));
    }

    /// With a zero after it.
    Bytes& putString(std::string_view text) {
        bytes_.insert(bytes_.end(), text.begin(), text.end());
        return put('\0');
    }
    Bytes& append(std::span<const uint8_t> more) {
        bytes_.insert(bytes_.end(), more.begin(), more.end());
        return *this;
    }
    Bytes& append(std::initializer_list<uint8_t> more) {
        return append(std::span(more.begin(), more.size()));
    }
    void overwrite(size_t offset, std::span<const uint8_t> with) {
        std::copy(with.begin(), with.end(), &bytes_[offset]);
    }

    // These pad with zeros.
    void padTo(size_t total) { bytes_.resize(total); }
    void align(size_t multiple) { padTo((size() + multiple - 1) / multiple * multiple); }

    void reserve(size_t total) { bytes_.reserve(total); }
    void clear() { bytes_.clear(); }

    size_t size() const { return bytes_.size(); }
    std::span<const uint8_t> view() const { return bytes_; }
    std::vector<uint8_t> take() && { return std::move(bytes_); }

private:
    template <class Number>
    static uint8_t byteOf(Number number, size_t index) {
        return static_cast<uint8_t>(static_cast<uint64_t>(number) >> 8 * index);
    }

    std::vector<uint8_t> bytes_;
};

} // namespace kalua::backend
