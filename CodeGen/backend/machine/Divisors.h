#pragma once

#include "analysis/ControlFlow.h"

namespace kalua::backend {

/// Whether a guard or a branch shortly before a division has shown that its divisor is not 0. This
/// is asked after the passes, which are free to move a division above its check.
bool hasNonZeroDivisor(const Function& function, const ControlFlow& flow, Value division,
                       uint32_t indexInBlock);

} // namespace kalua::backend
