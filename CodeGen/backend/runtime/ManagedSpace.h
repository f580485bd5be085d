// The addresses of all the managed code of a process.
//
// One row describes any managed code, so a large region is announced to the unwinder once, and the
// heaps take their chunks from it. An unwinder's work then does not grow with the number of heaps.
#pragma once

#include <cstddef>
#include <cstdint>
#include <system_error>

namespace kalua::backend {

inline constexpr size_t kManagedChunkUnit = size_t{256} * 1024;

/// Reserved pages, for a multiple of the unit; null, with the reason, if refused. Any thread may
/// call these two.
uint8_t* takeManagedChunk(size_t size, bool isAnnounced, std::error_code& error);
void giveBackManagedChunk(uint8_t* start, size_t size) noexcept;

} // namespace kalua::backend
