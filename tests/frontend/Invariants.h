#pragma once

#include "bytecode/Module.h"

namespace kalua::vm::test {

/// The first way in which the module breaks the contract of the bytecode, or an empty string. Above
/// all, by a forward analysis: each held register is initialized on every path to its instruction.
std::string findBrokenInvariant(const bytecode::Module& module);

} // namespace kalua::vm::test
