// Emits the counters of coverage, on the lines where upstream's compiler has them. Without
// coverage, nothing here has any effect.
#pragma once

#include "compiler/FunctionState.h"

namespace kalua::vm::compiler {

/// Comes first in each statement.
void countStatement(FunctionState& state, const syntax::Statement& statement);
/// Comes first in each arm of an `if`. Gives the truth that its condition is known to have, if the
/// code which that rules out is to be left out.
std::optional<bool> countArm(FunctionState& state, const syntax::If& statement, size_t index);
/// Comes first wherever an expression is compiled, also if it takes no instruction.
void countExpression(FunctionState& state, const syntax::Expression& expression);

// Upstream reports neither the lines nor the functions of some dead code, so that is left out.

/// The statements up to the first that never lets the next one run.
syntax::Block reportedPartOf(FunctionState& state, syntax::Block block);
bool isBodyReported(FunctionState& state, const syntax::While& loop);
/// For a value beyond those that are wanted.
bool isSurplusReported(const FunctionState& state, const syntax::Expression& value);

/// For an arm that is nothing but `break` or `continue`: whether that has a counter.
bool countsExitOf(FunctionState& state, const syntax::If& statement, size_t index);

} // namespace kalua::vm::compiler
