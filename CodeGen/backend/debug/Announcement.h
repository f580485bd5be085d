// Tells GDB and Linux `perf` of code that has been installed. Any thread may.
//
// What fails here throws `std::runtime_error`, with the reason.
#pragma once

#include "debug/Description.h"

#include <memory>
#include <span>

namespace kalua::backend {

struct Audience {
    bool gdb = false;
    bool perf = false;

    explicit operator bool() const { return gdb || perf; }
    /// Fails if this system has no such tool, or if the files for `perf` cannot be made.
    void prepare() const;
    /// Lengthens code that ends with the function of `frames`, as far as `perf` needs.
    void leaveRoom(std::vector<uint8_t>& code, const Frames& frames) const;
};

/// GDB knows the code for as long as this lives, so it must end before the code does. What `perf`
/// is told has a time, and is never taken back.
using Announcement = std::shared_ptr<const void>;

Announcement announce(Audience audience, std::span<const uint8_t> code,
                      std::span<const Description> functions);

} // namespace kalua::backend
