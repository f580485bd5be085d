// The IR of the routines.
#pragma once

#include "graph/VmBuilder.h"

namespace kalua::jit {

std::unique_ptr<backend::Function> buildRoutine(Routine routine);

} // namespace kalua::jit
