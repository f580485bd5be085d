#include "KernelsInC.h"

#include <bit>

namespace kalua::bench::c {

int64_t matrixMultiply(void* data, int64_t n) {
    auto* a = static_cast<double*>(data);
    double* b = a + n * n;
    double* c = b + n * n;
    for (int64_t i = 0; i < 2 * n * n; ++i)
        a[i] = static_cast<double>(i & 15);
    for (int64_t i = 0; i < n; ++i) {
        for (int64_t j = 0; j < n; ++j) {
            double sum = 0;
            for (int64_t k = 0; k < n; ++k)
                sum += a[i * n + k] * b[k * n + j];
            c[i * n + j] = sum;
        }
    }
    return static_cast<int64_t>(c[n + 2]);
}

int64_t sieve(void* data, int64_t n) {
    auto* isComposite = static_cast<uint8_t*>(data);
    int64_t count = 0;
    for (int64_t i = 2; i < n; ++i) {
        if (isComposite[i] == 0) {
            ++count;
            for (int64_t multiple = i * i; multiple < n; multiple += i)
                isComposite[multiple] = 1;
        }
    }
    return count;
}

int64_t fnvHash(void* data, int64_t n) {
    const auto* bytes = static_cast<const uint8_t*>(data);
    uint64_t hash = 1;
    for (int64_t i = 0; i < n; ++i)
        hash = (hash ^ bytes[i]) * kFnvPrime;
    return static_cast<int64_t>(hash);
}

int64_t mixRounds(void* data, int64_t n) {
    auto* words = static_cast<uint64_t*>(data);
    uint64_t state[16];
#pragma GCC unroll 16
    for (int i = 0; i < 16; ++i)
        state[i] = words[i];
    const auto step = [&](int sum, int addend, int mixed, int count) {
        state[sum] += state[addend];
        state[mixed] = std::rotl(state[mixed] ^ state[sum], count);
    };
    for (int64_t round = 0; round < n; ++round) {
        doubleRound(
            [&](int a, int b, int c, int d) __attribute__((always_inline)) {
                step(a, b, d, 32);
                step(c, d, b, 40);
                step(a, b, d, 48);
                step(c, d, b, 1);
            });
    }
#pragma GCC unroll 16
    for (int i = 0; i < 16; ++i)
        words[i] = state[i];
    return static_cast<int64_t>(state[0]);
}

int64_t mandelbrot(void* /*data*/, int64_t n) {
    const double scale = 2.5 / static_cast<double>(n);
    int64_t total = 0;
    for (int64_t row = 0; row < n; ++row) {
        for (int64_t column = 0; column < n; ++column) {
            const double startX = static_cast<double>(column) * scale - 2;
            const double startY = static_cast<double>(row) * scale - 1.25;
            double x = 0;
            double y = 0;
            int64_t steps = 0;
            for (; steps < kMandelbrotLimit && x * x + y * y < 4; ++steps) {
                const double nextX = x * x - y * y + startX;
                y = (x + x) * y + startY;
                x = nextX;
            }
            total += steps;
        }
    }
    return total;
}

int64_t insertionSort(void* data, int64_t n) {
    auto* items = static_cast<int64_t*>(data);
    for (int64_t i = 0; i < n; ++i) {
        const int64_t item = (i * 40503) & 0xffff;
        int64_t gap = i;
        for (; gap > 0 && items[gap - 1] > item; --gap)
            items[gap] = items[gap - 1];
        items[gap] = item;
    }
    return items[n >> 1];
}

int64_t queens(void* data, int64_t row) {
    if (row == kQueens)
        return 1;
    auto* columns = static_cast<int64_t*>(data);
    int64_t count = 0;
    for (int64_t column = 0; column < kQueens; ++column) {
        int64_t other = 0;
        for (; other < row; ++other) {
            const int64_t across = columns[other] - column;
            if (across == 0 || across == row - other || across == other - row)
                break;
        }
        if (other == row) {
            columns[row] = column;
            count += queens(data, row + 1);
        }
    }
    return count;
}

int64_t fibonacci(void* data, int64_t n) {
    if (n < 2)
        return n;
    const int64_t previous = fibonacci(data, n - 1);
    return previous + fibonacci(data, n - 2);
}

} // namespace kalua::bench::c
