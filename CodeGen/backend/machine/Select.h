#pragma once

#include "Compilation.h"
#include "machine/Isa.h"

namespace kalua::backend {

/// Fills in the blocks, edges and nodes of `machine`.
void selectInstructions(Compilation& compilation, const Isa& isa, MachineFunction& machine);

} // namespace kalua::backend
