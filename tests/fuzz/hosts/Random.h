// Choices that depend on the seed alone, and not on the standard library's distributions.
#pragma once

#include <cstdint>
#include <iterator>
#include <random>

class Random {
public:
    /// The engine's first outputs are alike for seeds that are close, so the seed is spread first.
    explicit Random(uint32_t seed) : engine_((seed + uint64_t{1}) * 0x9E3779B97F4A7C15 >> 33) {}

    uint32_t next() { return engine_(); }
    int below(size_t count) { return static_cast<int>((next() >> 4) % count); }
    int between(int low, int high) { return low + below(high - low + 1); }
    bool oneIn(int count) { return below(count) == 0; }

    template <typename Items>
    const auto& among(const Items& items) {
        return std::data(items)[below(std::size(items))];
    }

private:
    std::minstd_rand engine_;
};
