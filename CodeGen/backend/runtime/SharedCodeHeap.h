// The executable memory that all threads of a process share. CodePool.h says how code shares pages
// without any being writable and executable, and without stopping the threads that run it.
#pragma once

#include "runtime/CodeHeap.h"
#include "unwind/Frames.h"

namespace kalua::backend {

/// Copies position-independent code in, at a multiple of 64 bytes, and tells the unwinder of its
/// frames, which are in order. If the system refuses, the result is empty and `error` says why. Any
/// thread may run or destroy the result, also during static destruction, and after a fork each side
/// has its own.
InstalledCode installShared(std::span<const uint8_t> code, std::string& error,
                            std::span<const Frames> frames = {});

} // namespace kalua::backend
