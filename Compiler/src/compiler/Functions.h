// Turns one function's tree into bytecode, in one walk.
//
// Code under a constant condition is compiled like any other, and the assembler drops it.
#pragma once

#include "compiler/FunctionState.h"

namespace kalua::vm::compiler {

/// Appends the function to the module, after its children.
void compileFunction(FunctionState& state, const syntax::Function& function);

void compileClosure(FunctionState& state, const syntax::Function& function, int target);

} // namespace kalua::vm::compiler
