// Pages of the system's, as the heaps of code hold and fill them.
#pragma once

#include "system/Memory.h"

#include <memory>
#include <span>

namespace kalua::backend {

struct ReleasePages {
    size_t size;

    void operator()(uint8_t* start) const { system::releasePages(start, size); }
};
using Pages = std::unique_ptr<uint8_t, ReleasePages>;

/// Copies code to `start`, and leaves its pages executable. No other thread may be running them.
std::error_code writePages(uint8_t* start, std::span<const uint8_t> code);

} // namespace kalua::backend
