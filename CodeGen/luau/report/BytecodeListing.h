#pragma once

#include "kalua/CodeMap.h"
#include "objects/Function.h"

namespace kalua::jit {

std::vector<CodeMap::Function::Instruction> bytecodeRows(const vm::Proto* proto);

} // namespace kalua::jit
