#pragma once

#include "regalloc/Liveness.h"

namespace kalua::backend {

/// Gives each spilled value a home in the frame, and sets `machine.spillBytes`.
void assignSlots(MachineFunction& machine, const Liveness& liveness, std::span<const Value> spilled,
                 Arena& scratch);

} // namespace kalua::backend
