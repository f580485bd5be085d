// The kernels of Kernels.cpp, statement for statement, for the C compiler.
#pragma once

#include <cstdint>

namespace kalua::bench::c {

int64_t matrixMultiply(void* data, int64_t n);
int64_t sieve(void* data, int64_t n);
int64_t fnvHash(void* data, int64_t n);
int64_t mixRounds(void* data, int64_t n);
int64_t mandelbrot(void* data, int64_t n);
int64_t insertionSort(void* data, int64_t n);
int64_t queens(void* data, int64_t row);
int64_t fibonacci(void* data, int64_t n);

inline constexpr int64_t kQueens = 9;
inline constexpr int64_t kMandelbrotLimit = 100;
inline constexpr int64_t kFnvPrime = 0x100000001b3;

/// A quarter round of ChaCha, for each column and then each diagonal of a 4x4 state.
template <class QuarterRound>
[[gnu::always_inline]] inline void doubleRound(QuarterRound quarter) {
    quarter(0, 4, 8, 12);
    quarter(1, 5, 9, 13);
    quarter(2, 6, 10, 14);
    quarter(3, 7, 11, 15);
    quarter(0, 5, 10, 15);
    quarter(1, 6, 11, 12);
    quarter(2, 7, 8, 13);
    quarter(3, 4, 9, 14);
}

} // namespace kalua::bench::c
