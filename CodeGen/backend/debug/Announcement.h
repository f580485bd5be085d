// Tells GDB and Linux `perf` of code that has been installed. Any thread may.
#pragma once

#include "debug/Description.h"
#include "runtime/CodeHeap.h"

#include <memory>
#include <span>

namespace kalua::backend {

struct Audience {
    bool gdb = false;
    bool perf = false;

    explicit operator bool() const { return gdb || perf; }
    /// Throws `std::runtime_error` if the system has no such tool, or its files cannot be made.
    void prepare() const;
    /// Lengthens code that ends with the function of `frames`, as far as `perf` needs.
    void leaveRoom(std::vector<uint8_t>& code, const Frames& frames) const;
};

/// GDB knows the code for as long as this lives, so it must end before the code does. What `perf`
/// is told has a time, and is never taken back.
using Announcement = std::shared_ptr<const void>;

/// If a tool cannot be told, the code is freed and `error` says why, as if it had been refused.
Announcement announce(Audience audience, InstalledCode& code,
                      std::span<const Description> functions, std::string& error);

} // namespace kalua::backend
