// Copying and comparing text. Most is a few bytes long, so that a call into the C library would
// cost more than the work. Instead two words, which may overlap, cover it from both ends.
#pragma once

#include "objects/Hashing.h"
#include "objects/gc/Heap.h"

namespace kalua::vm {

/// Gives the end of the copy.
inline char* copyBytes(char* to, std::string_view text) {
    const char* from = text.data();
    const size_t size = text.size();
    const auto copyBothEnds = [&]<size_t width>() {
        std::memcpy(to, from, width);
        std::memcpy(to + size - width, from + size - width, width);
    };
    if (size > 16) {
        std::memcpy(to, from, size);
    } else if (size >= 8) {
        copyBothEnds.operator()<8>();
    } else if (size >= 4) {
        copyBothEnds.operator()<4>();
    } else if (size != 0) {
        copyBothEnds.operator()<1>();
        to[size / 2] = from[size / 2];
    }
    return to + size;
}

/// Negative, zero or positive. Any string has eight bytes that can be read, be they its own or the
/// rest of its cell.
inline int compareStrings(const String* a, const String* b) {
    constexpr uint32_t width = sizeof(uint64_t);
    static_assert(sizeof(String) + width == kCellAlignment * 2 && String::kMaxShort >= width);
    const uint32_t common = std::min({a->size, b->size, width});
    const auto head = [&](const String* string) {
        // In two steps, since all of it may have to go.
        const uint32_t half = (width - common) * 4;
        return __builtin_bswap64(loadUnaligned<uint64_t>(string->bytes)) >> half >> half;
    };
    const uint64_t x = head(a);
    const uint64_t y = head(b);
    if (x != y)
        return static_cast<int>(x > y) - static_cast<int>(x < y);
    return common < width ? static_cast<int>(a->size) - static_cast<int>(b->size)
                          : a->view().compare(b->view());
}

inline bool haveSameBytes(std::string_view a, std::string_view b) {
    const size_t size = a.size();
    const auto agreeAt = [&]<typename Word>(Word, size_t offset) {
        return loadUnaligned<Word>(a.data() + offset) == loadUnaligned<Word>(b.data() + offset);
    };
    if (size != b.size())
        return false;
    if (size > 48)
        return a == b;
    if (size >= 8) {
        for (size_t offset = 0; offset + 8 < size; offset += 8)
            if (!agreeAt(uint64_t{}, offset))
                return false;
        return agreeAt(uint64_t{}, size - 8);
    }
    if (size >= 4)
        return agreeAt(uint32_t{}, 0) && agreeAt(uint32_t{}, size - 4);
    return size == 0 || (a[0] == b[0] && a[size / 2] == b[size / 2] && a.back() == b.back());
}

} // namespace kalua::vm
