#pragma once

#include <iterator>
#include <random>

namespace mutation {

/// The standard distributions are avoided, since they differ between libraries.
class Random {
public:
    explicit Random(uint64_t seed) : engine_(seed) {}

    size_t below(size_t bound) { return engine_() % bound; }
    bool oneIn(size_t odds) { return below(odds) == 0; }

    template <typename Items>
    auto& pick(Items& items) {
        return items[below(std::size(items))];
    }

private:
    std::mt19937_64 engine_;
};

} // namespace mutation
