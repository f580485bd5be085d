#pragma once

#include <cstddef>
#include <functional>

namespace kalua::backend {

using Work = std::function<void(size_t index)>;

/// Does the work for each index below `count`, on up to `threads` threads, this one among them.
/// Each calls `start` once for its own Work, and recycles the memory of its arenas. After an
/// exception none starts more, and that of the lowest index is thrown.
void forEachInParallel(size_t count, size_t threads, const std::function<Work()>& start);

} // namespace kalua::backend
