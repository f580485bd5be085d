#pragma once

#include "ir/Function.h"

#include <string_view>

namespace kalua::backend {

/// Why a loop stays as it is, in the terms of whoever wrote it. Nothing changes in a function until
/// a version of a loop is complete, so whatever plans one gives up by throwing this.
struct Obstacle {
    std::string_view reason;
    /// Of the statement at fault; none stands for the loop.
    Origin origin{};
    std::string_view advice{};

    bool exists() const { return !reason.empty(); }
};

inline Obstacle sharedPlace(Origin origin) {
    return {"every iteration updates the same place, so they must take turns", origin,
            "make the index of the result change in the innermost loop"};
}

} // namespace kalua::backend
