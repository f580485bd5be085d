// The one definition of each numeric operation that has a choice in it. The constant folder, the
// interpreter and the libraries call these, and the JIT emits the same steps.
#pragma once

#include "bytecode/Metamethods.h"

#include "system/Elementary.h"

#include <cmath>
#include <cstdint>

#if defined(__x86_64__)
#include <emmintrin.h>
#endif

namespace kalua::vm {

inline double floorDivide(double a, double b) {
    return std::floor(a / b);
}

inline double modulo(double a, double b) {
    return a - std::floor(a / b) * b;
}

inline double power(double base, double exponent) {
    return exponent == 2.0 ? base * base : system::pow(base, exponent);
}

/// Whether `powerOfConstant` may differ from `power`.
inline bool roundsAsConstant(double exponent) {
    return exponent == 0.5 || exponent == 3.0;
}

/// `base ^ exponent` where the exponent is a constant in the source.
inline double powerOfConstant(double base, double exponent) {
    if (exponent == 0.5)
        return std::sqrt(base);
    return exponent == 3.0 ? base * base * base : power(base, exponent);
}

/// An arithmetic operator, on numbers or on the lanes of vectors.
template <typename Number>
Number apply(Metamethod method, Number a, Number b) {
    switch (method) {
    case Metamethod::Add: return a + b;
    case Metamethod::Sub: return a - b;
    case Metamethod::Mul: return a * b;
    case Metamethod::Div: return a / b;
    case Metamethod::FloorDiv: return static_cast<Number>(floorDivide(a, b));
    case Metamethod::Mod: return static_cast<Number>(modulo(a, b));
    case Metamethod::Pow: return static_cast<Number>(power(a, b));
    default: return -a;
    }
}

inline double minimum(double a, double b) {
    return b < a ? b : a;
}

inline double maximum(double a, double b) {
    return b > a ? b : a;
}

inline constexpr double kJustUnderHalf = 0.49999999999999994;

/// Halves round away from zero.
inline double roundToNearest(double x) {
    return std::trunc(x + std::copysign(kJustUnderHalf, x));
}

/// Whether a key can be the operand of GetIndexN.
inline bool isItemNumber(double key) {
    return !std::signbit(key) && key < 0x1p24 && key == std::floor(key);
}

/// Truncates. NaN and values out of range give INT64_MIN.
inline int64_t toInt64(double x) {
    return std::fabs(x) < 0x1p63 ? static_cast<int64_t>(x) : INT64_MIN;
}

/// Truncates. NaN and values out of range give INT32_MIN.
inline int32_t toInt32(double x) {
    return std::fabs(x) < 0x1p31 ? static_cast<int32_t>(x) : INT32_MIN;
}

/// The same as `toInt64` in range. Out of range, whatever the machine gives.
inline int64_t truncateUnchecked(double x) {
#if defined(__x86_64__)
    return _mm_cvttsd_si64(_mm_set_sd(x));
#else
    return toInt64(x);
#endif
}

/// The low 32 bits, as `bit32` and `buffer` take them.
inline uint32_t toUint32(double x) {
    return static_cast<uint32_t>(toInt64(x));
}

} // namespace kalua::vm
