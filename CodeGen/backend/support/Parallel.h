#pragma once

#include <cstddef>
#include <functional>

namespace kalua::backend {

/// Calls `work` for each index below `count`, on up to `threads` threads, this one among them.
/// After an exception it starts no more, and throws that of the lowest index. Each thread recycles
/// the memory of its arenas.
void forEachInParallel(size_t count, size_t threads, const std::function<void(size_t)>& work);

} // namespace kalua::backend
