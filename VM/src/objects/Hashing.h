// Hash functions. Those for keys take the state's seed, so that a script cannot make keys collide.
#pragma once

#include <cstdint>
#include <cstring>
#include <string_view>

namespace kalua::vm {

inline constexpr uint64_t kGoldenRatio = 0x9E37'79B9'7F4A'7C15;

/// Both halves of the full product, so that every bit of either factor reaches every bit.
inline uint64_t foldedProduct(uint64_t a, uint64_t b) {
    const auto product = static_cast<__uint128_t>(a) * b;
    return static_cast<uint64_t>(product) ^ static_cast<uint64_t>(product >> 64);
}

inline uint32_t hashWord(uint64_t word, uint64_t seed) {
    return static_cast<uint32_t>(foldedProduct(word ^ seed, kGoldenRatio) * kGoldenRatio >> 32);
}

template <typename T>
T loadUnaligned(const char* bytes) {
    T value;
    std::memcpy(&value, bytes, sizeof value);
    return value;
}

inline constexpr size_t kHashStride = 64;

/// In four chains, so that the multiplications overlap.
[[gnu::noinline]] inline uint64_t hashStrides(std::string_view text, uint64_t seed,
                                              uint64_t state) {
    uint64_t a = state;
    uint64_t b = state + kGoldenRatio;
    uint64_t c = b + kGoldenRatio;
    uint64_t d = c + kGoldenRatio;
    const auto mix = [seed](uint64_t& chain, const char* bytes) {
        chain = foldedProduct(loadUnaligned<uint64_t>(bytes) ^ seed,
                              loadUnaligned<uint64_t>(bytes + 8) ^ chain);
    };
    for (size_t at = 0; at < text.size(); at += kHashStride) {
        mix(a, text.data() + at);
        mix(b, text.data() + at + 16);
        mix(c, text.data() + at + 32);
        mix(d, text.data() + at + 48);
    }
    return foldedProduct(a ^ seed, b) ^ foldedProduct(c, d ^ seed);
}

/// Never 0.
inline uint32_t hashBytes(std::string_view text, uint64_t seed) {
    const char* bytes = text.data();
    const size_t size = text.size();
    uint64_t state = seed * kGoldenRatio + size;
    uint64_t first = 0;
    uint64_t last = 0;
    if (size >= 8) {
        size_t at = 0;
        if (size > kHashStride) [[unlikely]] {
            at = (size - 1) / kHashStride * kHashStride;
            state = hashStrides(text.substr(0, at), seed, state);
        }
        for (; at + 16 < size; at += 16)
            state = foldedProduct(loadUnaligned<uint64_t>(bytes + at) ^ seed,
                                  loadUnaligned<uint64_t>(bytes + at + 8) ^ state);
        first = loadUnaligned<uint64_t>(bytes + (size >= 16 ? size - 16 : 0));
        last = loadUnaligned<uint64_t>(bytes + size - 8);
    } else if (size >= 4) {
        first = loadUnaligned<uint32_t>(bytes);
        last = loadUnaligned<uint32_t>(bytes + size - 4);
    } else if (size > 0) {
        const auto at = [&](size_t index) { return uint64_t{static_cast<uint8_t>(bytes[index])}; };
        first = at(0) | at(size / 2) << 8 | at(size - 1) << 16;
    }
    const uint64_t mixed = foldedProduct(first ^ seed, last ^ state) * kGoldenRatio;
    return static_cast<uint32_t>(mixed >> 32) | 1U << 31;
}

/// For caches keyed by two addresses.
inline size_t hashAddresses(const void* a, const void* b) {
    const auto first = reinterpret_cast<uintptr_t>(a);
    const auto second = reinterpret_cast<uintptr_t>(b);
    return (first ^ first >> 8 ^ second) >> 4;
}

} // namespace kalua::vm
