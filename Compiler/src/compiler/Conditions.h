// Conditions become jumps. A boolean is made only where a program keeps one.
#pragma once

#include "compiler/FunctionState.h"

namespace kalua::vm::compiler {

/// Jumps if the condition's truth is `truth`. With a `target`, the condition's value is there after
/// the jump, and anything may be there otherwise.
void jumpIf(FunctionState& state, const syntax::Expression& condition, bool truth, Label label,
            int target = kNone);

void compileComparison(FunctionState& state, const syntax::Binary& comparison, int target);
void compileLogical(FunctionState& state, const syntax::Binary& binary, int target);
void compileConditional(FunctionState& state, const syntax::Conditional& choice, int target);

} // namespace kalua::vm::compiler
