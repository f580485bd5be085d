// Constants, operators, and the choice of code for every other kind of expression.
#pragma once

#include "compiler/Places.h"

namespace kalua::vm::compiler {

void compileInto(FunctionState& state, const syntax::Expression& expression, int target);

/// Gives the register of the value: its own if it is a local, else `spare`, else a new temporary.
int compileAnywhere(FunctionState& state, const syntax::Expression& expression, int spare = kNone);

void loadConstant(Assembler& code, const Known& value, int target);

/// The rest of an arithmetic operation, once its left operand has been evaluated.
void applyOperator(FunctionState& state, const syntax::Binary& binary, Pending left, int target);

/// The left operand is in `first`, the topmost register. `a .. b .. c` is one instruction.
void finishConcat(FunctionState& state, const syntax::Binary& binary, int first, int target);

} // namespace kalua::vm::compiler
