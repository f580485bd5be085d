// What the builtins of `math`, `bit32`, `integer` and `vector` compute. Native code that inlines
// one of these takes the same steps in the same order.
#pragma once

#include "lib/Binding.h"

#include <bit>
#include <limits>
#include <numbers>

namespace kalua::vm::lib {

inline constexpr double kRadiansPerDegree = std::numbers::pi / 180;

// The standard's own functions are overloaded, and their addresses may not be taken.
// clang-format off
inline double absolute(double x) { return std::fabs(x); }
inline double roundDown(double x) { return std::floor(x); }
inline double roundUp(double x) { return std::ceil(x); }
inline double squareRoot(double x) { return std::sqrt(x); }
inline double sine(double x) { return system::sin(x); }
inline double cosine(double x) { return system::cos(x); }
inline double tangent(double x) { return std::tan(x); }
inline double arcSine(double x) { return std::asin(x); }
inline double arcCosine(double x) { return std::acos(x); }
inline double arcTangent(double x) { return std::atan(x); }
inline double arcTangent2(double y, double x) { return std::atan2(y, x); }
inline double exponential(double x) { return std::exp(x); }
inline double naturalLogarithm(double x) { return std::log(x); }
inline double decimalLogarithm(double x) { return std::log10(x); }
inline double hyperbolicSine(double x) { return std::sinh(x); }
inline double hyperbolicCosine(double x) { return std::cosh(x); }
inline double hyperbolicTangent(double x) { return std::tanh(x); }
inline double scale(double x, int32_t exponent) { return std::ldexp(x, exponent); }
inline double toDegrees(double x) { return x / kRadiansPerDegree; }
inline double toRadians(double x) { return x * kRadiansPerDegree; }
inline bool isNan(double x) { return std::isnan(x); }
inline bool isInfinite(double x) { return std::isinf(x); }
inline bool isFinite(double x) { return std::isfinite(x); }
// clang-format on

inline double mantissaOf(double x) {
    int exponent = 0;
    return std::frexp(x, &exponent);
}

inline int32_t exponentOf(double x) {
    int exponent = 0;
    std::frexp(x, &exponent);
    return exponent;
}

inline double fractionOf(double x) {
    return std::copysign(std::isinf(x) ? 0 : x - std::trunc(x), x);
}

inline double mapRange(double x, double fromLow, double fromHigh, double toLow, double toHigh) {
    return toLow + (x - fromLow) * (toHigh - toLow) / (fromHigh - fromLow);
}

/// `fmod` works a bit at a time, so whole numbers take the machine's division.
inline double truncatedModulo(double a, double b) {
    const int64_t dividend = toInt64(a);
    const int64_t divisor = toInt64(b);
    if (divisor > 0 && static_cast<double>(dividend) == a && static_cast<double>(divisor) == b)
        return std::copysign(static_cast<double>(dividend % divisor), a);
    return std::fmod(a, b);
}

inline double logarithm(double x, double base) {
    if (base == 2)
        return std::log2(x);
    return base == 10 ? std::log10(x) : std::log(x) / std::log(base);
}

template <typename T>
T sign(T x) {
    return static_cast<T>(int{x > 0} - int{x < 0});
}

/// A NaN passes through.
template <typename T>
T clamp(T x, T low, T high) {
    const T raised = x < low ? low : x;
    return raised > high ? high : raised;
}

/// Exact at both ends.
inline double interpolateNumbers(double from, double to, double t) {
    return t == 1 ? to : from + (to - from) * t;
}

// Bits. T is `uint32_t` for `bit32` and `int64_t` for `integer`.

template <typename T>
using Unsigned = std::make_unsigned_t<T>;
template <typename T>
using Signed = std::make_signed_t<T>;
template <typename T>
inline constexpr int kWidth = std::numeric_limits<Unsigned<T>>::digits;

// clang-format off
template <typename T> T bitAnd(T a, T b) { return a & b; }
template <typename T> T bitOr(T a, T b) { return a | b; }
template <typename T> T bitXor(T a, T b) { return a ^ b; }
template <typename T> T bitNot(T a) { return ~a; }
template <typename T> T leadingZeros(T a) { return std::countl_zero(static_cast<Unsigned<T>>(a)); }
template <typename T> T trailingZeros(T a) { return std::countr_zero(static_cast<Unsigned<T>>(a)); }
// clang-format on

template <typename T>
using AllAnd = Folded<T, bitAnd<T>, static_cast<T>(-1)>;
template <typename T>
using AllOr = Folded<T, bitOr<T>, T{0}>;
template <typename T>
using AllXor = Folded<T, bitXor<T>, T{0}>;

/// A negative distance shifts the other way.
template <typename T>
T shiftLeft(T value, Signed<T> distance) {
    const auto bits = static_cast<Unsigned<T>>(value);
    if (distance <= -kWidth<T> || distance >= kWidth<T>)
        return 0;
    return static_cast<T>(distance >= 0 ? bits << distance : bits >> -distance);
}

template <typename T>
T shiftRight(T value, Signed<T> distance) {
    return distance <= -kWidth<T> ? 0 : shiftLeft<T>(value, -distance);
}

template <typename T>
T shiftRightSigned(T value, Signed<T> distance) {
    if (distance < 0)
        return shiftRight<T>(value, distance);
    return static_cast<T>(static_cast<Signed<T>>(value) >>
                          (distance < kWidth<T> ? distance : kWidth<T> - 1));
}

template <typename T>
T rotateLeft(T value, Signed<T> distance) {
    return std::rotl(static_cast<Unsigned<T>>(value), static_cast<int>(distance & (kWidth<T> - 1)));
}

template <typename T>
T rotateRight(T value, Signed<T> distance) {
    return std::rotr(static_cast<Unsigned<T>>(value), static_cast<int>(distance & (kWidth<T> - 1)));
}

template <typename T>
T swapBytes(T value) {
    if constexpr (sizeof(T) == 4)
        return __builtin_bswap32(value);
    else
        return static_cast<T>(__builtin_bswap64(static_cast<uint64_t>(value)));
}

/// `width` bits, from bit `first` up.
template <typename T>
struct BitField {
    Signed<T> first;
    Signed<T> width;

    [[nodiscard]] bool isValid() const {
        return first >= 0 && width > 0 && width <= kWidth<T> - first;
    }
    [[nodiscard]] Unsigned<T> mask() const {
        return ~Unsigned<T>{0} >> (kWidth<T> - width) << first;
    }
    [[nodiscard]] T extract(T from) const { return static_cast<T>((from & mask()) >> first); }
    [[nodiscard]] T replace(T in, T with) const {
        return static_cast<T>((in & ~mask()) | (static_cast<Unsigned<T>>(with) << first & mask()));
    }
};

template <typename T, typename... Width>
std::optional<T> tryExtract(T from, Signed<T> first, Width... width) {
    const BitField<T> field{first, (1 * ... * width)};
    return field.isValid() ? std::optional(field.extract(from)) : std::nullopt;
}

template <typename T, typename... Width>
std::optional<T> tryReplace(T in, T with, Signed<T> first, Width... width) {
    const BitField<T> field{first, (1 * ... * width)};
    return field.isValid() ? std::optional(field.replace(in, with)) : std::nullopt;
}

// Integer arithmetic wraps around.
// clang-format off
inline int64_t wrappingAdd(int64_t a, int64_t b) { return int64_t(uint64_t(a) + uint64_t(b)); }
inline int64_t wrappingSubtract(int64_t a, int64_t b) { return int64_t(uint64_t(a) - uint64_t(b)); }
inline int64_t wrappingMultiply(int64_t a, int64_t b) { return int64_t(uint64_t(a) * uint64_t(b)); }
// clang-format on

// Vectors, in single precision throughout.

inline Lanes makeLanes(double x, double y, double z) {
    return {static_cast<float>(x), static_cast<float>(y), static_cast<float>(z)};
}

inline Lanes makeFourLanes(double x, double y, double z, double w) {
    return mapLanes([all = std::array{x, y, z, w}](int lane) { return all[lane]; });
}

inline Lanes makeFlatLanes(double x, double y) {
    return makeLanes(x, y, 0);
}

/// Cross products, angles and the bounds of `clamp` take no notice of a fourth lane.
inline constexpr int kSpatialLanes = 3;

inline float spatialDot(Lanes a, Lanes b) {
    return (a[0] * b[0] + a[1] * b[1]) + a[2] * b[2];
}

inline float dot(Lanes a, Lanes b) {
    return kLaneCount == kSpatialLanes ? spatialDot(a, b) : spatialDot(a, b) + a.back() * b.back();
}

inline Lanes cross(Lanes a, Lanes b) {
    return {a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]};
}

inline float magnitude(Lanes a) {
    return std::sqrt(dot(a, a));
}

inline Lanes normalize(Lanes a) {
    const float scale = 1.0F / magnitude(a);
    return mapLanes([&](int lane) { return a[lane] * scale; });
}

template <double (*operation)(double)>
Lanes eachLane(Lanes a) {
    return mapLanes([&](int lane) { return operation(a[lane]); });
}

template <double (*operation)(double, double)>
Lanes eachPair(Lanes a, Lanes b) {
    return mapLanes([&](int lane) { return operation(a[lane], b[lane]); });
}

inline std::optional<Lanes> tryClampLanes(Lanes value, Lanes low, Lanes high) {
    for (size_t i = 0; i < value.size(); ++i) {
        if (i < kSpatialLanes && !(low[i] <= high[i]))
            return std::nullopt;
        value[i] = clamp(value[i], low[i], high[i]);
    }
    return value;
}

inline Lanes interpolateLanes(Lanes from, Lanes to, double fraction) {
    const auto t = static_cast<float>(fraction);
    for (size_t i = 0; i < from.size(); ++i)
        from[i] = t == 1 ? to[i] : from[i] + (to[i] - from[i]) * t;
    return from;
}

inline double angleBetween(Lanes a, Lanes b) {
    return arcTangent2(magnitude(cross(a, b)), spatialDot(a, b));
}

/// Negative if the turn from `a` to `b` is clockwise about the axis.
inline double angleAbout(Lanes a, Lanes b, Lanes axis) {
    return spatialDot(cross(a, b), axis) < 0 ? -angleBetween(a, b) : angleBetween(a, b);
}

} // namespace kalua::vm::lib
