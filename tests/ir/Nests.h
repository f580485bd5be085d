#pragma once

#include "Expressions.h"

#include <functional>

namespace kalua::backend::test {

/// Adds a nest of counted loops over arrays that may overlap. `site` names a new safepoint or exit.
void writeAffineNest(Expressions& expressions, const std::function<CallInfo()>& site);

} // namespace kalua::backend::test
