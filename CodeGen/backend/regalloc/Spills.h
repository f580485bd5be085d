// The statistics and the limit that both allocators keep.
#pragma once

#include "machine/Isa.h"

namespace kalua::backend {

/// `site` is the instruction at which the value lost its register, or never got one.
void countSpill(Compilation& compilation, const MachineFunction& machine, Value value, Value site,
                Spill::To to, Spill::Cause cause);
/// Once the slots are given out. Throws a LimitError if the frame is too large.
void checkFrame(Compilation& compilation, const MachineFunction& machine);
void countMoves(Compilation& compilation, const MachineFunction& machine);

} // namespace kalua::backend
