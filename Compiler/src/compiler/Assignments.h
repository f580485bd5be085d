// Declarations and assignments.
#pragma once

#include "compiler/FunctionState.h"

namespace kalua::vm::compiler {

void compileDeclaration(FunctionState& state, const syntax::Declaration& declaration);
void compileAssignment(FunctionState& state, const syntax::Expression& target,
                       const syntax::Expression& value);
void compileMultipleAssignment(FunctionState& state, const syntax::Assignment& assignment);
void compileUpdate(FunctionState& state, const syntax::Binary& operation);

} // namespace kalua::vm::compiler
