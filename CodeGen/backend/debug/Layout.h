// The private fields that a debugger's script reads, to place an address in a managed function.
#pragma once

#include "runtime/CodeHeap.h"
#include "runtime/Safepoints.h"

namespace kalua::backend {

#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Winvalid-offsetof"
struct Layout {
    static constexpr int64_t kCodeStart = offsetof(InstalledCode, start_);
    static constexpr int64_t kCodeSize = offsetof(InstalledCode, size_);
    static constexpr int64_t kSafepointBytes = offsetof(SafepointTable, bytes_);
    static constexpr int64_t kSafepointColumns = offsetof(SafepointTable, columnStart_);
    static constexpr int64_t kSafepointCount = offsetof(SafepointTable, count_);
};
#pragma GCC diagnostic pop

} // namespace kalua::backend
