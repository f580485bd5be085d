// The instructions that compute a number from numbers.
#pragma once

#include "Opcodes.h"
#include "Operands.h"

namespace wasm {

/// False if the opcode is none of them.
bool translateNumeric(Opcode opcode, ir::Builder& ir, Operands& stack);

} // namespace wasm
