// Shrink-wrapping: a path that returns before any call skips the prologue and the epilogue.
//
// The frameless blocks are a prefix of the graph, and every edge out of it makes the frame. They
// are chosen before allocation, which then keeps them to the registers that need no saving if it
// can. Afterwards those where it could not are taken back.
#pragma once

#include "machine/Isa.h"

namespace kalua::backend {

/// Sets `MachineBlock::isFrameless`.
void planFramelessBlocks(const Isa& isa, MachineFunction& machine, Arena& scratch);
/// Clears it where allocation needed the frame, and sets `Edge::makesFrame`.
void settleFramelessBlocks(const Isa& isa, MachineFunction& machine);

} // namespace kalua::backend
