// Calls and lists of values. Each `push` puts its values at the top, and reserves them.
#pragma once

#include "compiler/FunctionState.h"

namespace kalua::vm::compiler {

void pushCall(FunctionState& state, const syntax::Call& call, int results);

/// A call or `...`, for a number of values or kMultiple.
void pushSeveral(FunctionState& state, const syntax::Expression& expression, int results);

/// Gives the number of values, or kMultiple.
int pushAll(FunctionState& state, syntax::Expressions values);

/// Makes up a shortfall with nil. Extra values are evaluated and dropped.
void pushExactly(FunctionState& state, syntax::Expressions values, int count);

} // namespace kalua::vm::compiler
