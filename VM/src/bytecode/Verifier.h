// The contract of the bytecode, as checks. It is no sandbox: it knows nothing of types, so it
// cannot tell that a cell or a table is where an instruction counts on one.
#pragma once

#include "bytecode/Liveness.h"

namespace kalua::vm::bytecode {

/// The registers that may have no value on entry to each instruction. Once the function has its
/// held registers, the others count as lost, since the collector may leave them dangling.
RegisterSets findUninitialized(const Function& function, const EffectsAt& effectsAt);

/// The first way in which the module breaks the contract, or an empty string. Above all, by a
/// forward analysis: each held register is initialized on every path to its instruction.
std::string findBrokenInvariant(const Module& module);

} // namespace kalua::vm::bytecode
