// Copying and filling runs of values. Most are short, so that a call into the C library, or a
// string instruction, would cost more than the work. Pairs, of which the last may overlap, cover
// those.
#pragma once

#include "objects/Value.h"

#include <algorithm>
#include <array>
#include <cstring>

namespace kalua::vm {

inline constexpr size_t kShortRun = 32;

/// Calls `visit(index)` for the start of each pair in a run of at least two.
template <typename Visit>
void forEachPair(size_t count, Visit visit) {
    for (size_t index = 0; index + 2 < count; index += 2) {
        asm("" : "+r"(index)); // or the compiler makes a `memset` or a `memcpy` of the loop
        visit(index);
    }
    visit(count - 2);
}

inline void fillValues(Value* to, size_t count, Value value) {
    const std::array pair{value, value};
    if (count > kShortRun)
        std::fill_n(to, count, value);
    else if (count >= 2)
        forEachPair(count, [&](size_t index) { std::memcpy(to + index, &pair, sizeof pair); });
    else if (count != 0)
        *to = value;
}

/// The runs must not overlap.
inline void copyValues(const Value* from, size_t count, Value* to) {
    if (count > kShortRun)
        std::copy_n(from, count, to);
    else if (count >= 2)
        forEachPair(count,
                    [&](size_t index) { std::memcpy(to + index, from + index, 2 * sizeof *to); });
    else if (count != 0)
        *to = *from;
}

} // namespace kalua::vm
