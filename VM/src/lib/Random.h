// The generator behind `math.random`.
#pragma once

#include "lib/LibraryState.h"

namespace kalua::vm::lib {

/// O'Neill's PCG32 (XSH RR), on the stream that makes a seed give Luau's usual sequence.
inline uint32_t nextRandom(Global& global) {
    const uint64_t state = librariesOf(global).random;
    librariesOf(global).random = state * 6364136223846793005U + 105;
    return std::rotr(static_cast<uint32_t>((state ^ state >> 18) >> 27),
                     static_cast<int>(state >> 59));
}

inline void seedRandom(Global& global, uint64_t seed) {
    librariesOf(global).random = 0;
    nextRandom(global);
    librariesOf(global).random += seed;
    nextRandom(global);
}

inline double randomFraction(Global& global) {
    const uint64_t low = nextRandom(global);
    const uint64_t high = nextRandom(global);
    return static_cast<double>(high << 32 | low) * 0x1p-64;
}

/// `choices` must fit 32 bits.
inline int64_t randomBelow(Global& global, uint64_t choices) {
    return static_cast<int64_t>(choices * nextRandom(global) >> 32);
}

} // namespace kalua::vm::lib
