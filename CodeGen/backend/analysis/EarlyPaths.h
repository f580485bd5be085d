#pragma once

#include "analysis/ControlFlow.h"

namespace kalua::backend {

/// By block: whether no call, no loop and no use of the frame comes before its end, on any path.
/// Such a block may run before the prologue.
std::span<bool> findEarlyBlocks(const Function& function, const ControlFlow& flow, Arena& scratch);

/// Whether the block itself could, if its predecessors did.
bool needsNoFrame(const Function& function, BlockId block);

} // namespace kalua::backend
