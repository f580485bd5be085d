#pragma once

#include "Compilation.h"
#include "machine/Isa.h"
#include "regalloc/Liveness.h"

#include <optional>

namespace kalua::backend {

/// Gives `machine` its registers, spill slots, moves and roots, and counts the spills.
void allocateRegisters(Compilation& compilation, const Isa& isa, MachineFunction& machine,
                       Liveness& liveness);
/// The same in a quarter of the time, unless linear scan declines the function. Tells which.
bool allocateQuickly(Compilation& compilation, const Isa& isa, MachineFunction& machine);

/// Proves that every input, frame state, phi and root of an allocated function finds its value, and
/// that no value the collector was not told of is used after a safepoint. Gives the first fault.
std::optional<std::string> checkAllocation(const Isa& isa, const MachineFunction& machine);

} // namespace kalua::backend
