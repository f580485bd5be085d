// What code is generated for.
#pragma once

#include <cstdint>

#pragma GCC visibility push(default)

namespace kalua {

enum class Target : uint8_t { X64, A64 };

/// On arm64 all three mean ARMv8.0 with NEON.
enum class Cpu : uint8_t {
    Baseline, ///< SSE4.1.
    Modern,   ///< AVX2, BMI1, BMI2, LZCNT and POPCNT.
    Native,   ///< Modern if this machine can run it, or if the target is not this machine's.
};

#if defined(__aarch64__)
inline constexpr Target kHostTarget = Target::A64;
#else
inline constexpr Target kHostTarget = Target::X64;
#endif

} // namespace kalua

#pragma GCC visibility pop
