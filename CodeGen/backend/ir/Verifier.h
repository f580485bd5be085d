#pragma once

#include "ir/Function.h"

#include <optional>
#include <string>

namespace kalua::backend {

/// Checks structure, types and dominance in the reachable blocks. Gives the first fault, naming the
/// instruction. Safe on any contents of the tables.
std::optional<std::string> verify(const Function& function);

} // namespace kalua::backend
