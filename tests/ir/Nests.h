#pragma once

#include "Expressions.h"

namespace kalua::backend::test {

/// Adds a nest of counted loops over arrays that may overlap.
void writeAffineNest(Expressions& expressions);

} // namespace kalua::backend::test
