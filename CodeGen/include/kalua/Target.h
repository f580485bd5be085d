// What code is generated for.
#pragma once

#include <cstdint>

#ifdef __GNUC__
#pragma GCC visibility push(default)
#endif

namespace kalua {

/// An instruction set, and the convention by which C functions are called there.
enum class Target : uint8_t {
    X64,      ///< System V, as on Linux.
    A64,      ///< Arm's standard, as on Linux.
    X64Ms,    ///< Microsoft's, as on Windows.
    A64Apple, ///< Apple's, as on macOS.
};

constexpr bool isX64(Target target) {
    return target == Target::X64 || target == Target::X64Ms;
}

/// On arm64 all three mean ARMv8.0 with NEON.
enum class Cpu : uint8_t {
    Baseline, ///< SSE4.1.
    Modern,   ///< AVX2, BMI1, BMI2, LZCNT and POPCNT.
    Native,   ///< Modern if this machine can run it, or if the target is not this machine's.
};

#if defined(__aarch64__) && defined(__APPLE__)
inline constexpr Target kHostTarget = Target::A64Apple;
#elif defined(__aarch64__)
inline constexpr Target kHostTarget = Target::A64;
#elif defined(_WIN32)
inline constexpr Target kHostTarget = Target::X64Ms;
#else
inline constexpr Target kHostTarget = Target::X64;
#endif

} // namespace kalua

#ifdef __GNUC__
#pragma GCC visibility pop
#endif
