#pragma once

#include "Tree.h"

#include <chrono>
#include <functional>

namespace mutation {

using Clock = std::chrono::steady_clock;

/// Cuts a program down, large parts first, for as long as `stillFails` holds of its text.
Node shrink(Node program, const std::function<bool(const std::string&)>& stillFails,
            Clock::time_point deadline);

} // namespace mutation
