#pragma once

#include "bytecode/Module.h"

namespace kalua::vm::bytecode {

/// Fills in `heldSets` and each note's `held`. The function's children must be in `module`, with
/// their captures.
void findHeldRegisters(const Module& module, Function& function);

} // namespace kalua::vm::bytecode
