// What the passes that work on loops share.
#pragma once

#include "passes/Effects.h"
#include "passes/Passes.h"

namespace kalua::backend {

/// By loop: the effects of all its instructions, those of inner loops included.
std::span<Effects> findLoopEffects(const Function& function, const ControlFlow& flow,
                                   Arena& scratch);

/// The one block through which a loop is entered and that leads nowhere else; it is made if need
/// be. `flow` does not learn of a new block, so ask only once for each loop.
BlockId preheaderOf(PassContext& context, const ControlFlow& flow, LoopId loop);

} // namespace kalua::backend
