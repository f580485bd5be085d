// Random checks, which leave through the exit handler or trap.
#pragma once

#include "Expressions.h"

namespace kalua::backend::test {

void writeGuard(Expressions& code, Value condition);
/// A guard, a check of the stack or a checked operation. It rarely fails, since that ends the run.
void writeCheck(Expressions& code);
/// A division after a test of its divisor, which may or may not rule out zero.
void writeCheckedDivision(Expressions& code);

} // namespace kalua::backend::test
