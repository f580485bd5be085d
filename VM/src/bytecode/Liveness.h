#pragma once

#include "bytecode/Effects.h"

#include <functional>

namespace kalua::vm::bytecode {

using EffectsAt = std::function<Effects(size_t index)>;

/// The registers of the locals that are in scope at each instruction.
RegisterSets findLocalsInScope(const Function& function);

/// The registers that are live on entry to each instruction. It starts from those that each needs
/// though it does not read them.
RegisterSets findLive(const Function& function, const EffectsAt& effectsAt, RegisterSets needs);

/// Fills in `heldWords` and each note's `held`.
void findHeldRegisters(Function& function, const EffectsAt& effectsAt);
/// The same for a function whose children are in `module`, with their captures.
void findHeldRegisters(const Module& module, Function& function);

} // namespace kalua::vm::bytecode
