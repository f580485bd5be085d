#pragma once

#include <cstdint>
#include <string_view>

namespace kalua::backend {

/// Why a loop stays as it is, in the terms of whoever wrote it. Nothing changes in a function until
/// a version of a loop is complete, so whatever plans one gives up by throwing this.
struct Obstacle {
    std::string_view reason;
    /// Of the statement at fault; 0 stands for the loop.
    uint32_t line = 0;
    std::string_view advice{};

    bool exists() const { return !reason.empty(); }
};

inline Obstacle sharedPlace(uint32_t line) {
    return {"every iteration updates the same place, so they must take turns", line,
            "make the index of the result change in the innermost loop"};
}

} // namespace kalua::backend
