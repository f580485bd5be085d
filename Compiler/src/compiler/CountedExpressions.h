// Which expressions have a counter at coverage level 2.
//
// The lines must be those of upstream's compiler, which counts an expression at its first line if
// it computes it into a register. So what has no counter is mostly what needs no instruction there:
// a local that is read in place, a constant that fits in an operand, a condition that is only a
// jump. Kalua's own code differs in all of these, so the choice is made here, before a statement is
// compiled, and the walk only emits the counters that it finds waiting at each expression. The
// rules were found by comparing output; docs/compatibility.md has what is left.
#pragma once

#include "compiler/FunctionState.h"

namespace kalua::vm::compiler {

/// Null unless upstream takes it for a constant, which at -O0 not even a literal is.
const Known* foldedValueOf(FunctionState& state, const syntax::Expression& expression);

/// Those of the statement itself, but for its conditions.
void chooseCounters(FunctionState& state, const syntax::Statement& statement);
void chooseCountersOfCondition(FunctionState& state, const syntax::Expression& condition);
/// For an expression whose value is not used.
void chooseCountersOfEffects(FunctionState& state, const syntax::Expression& expression);

} // namespace kalua::vm::compiler
