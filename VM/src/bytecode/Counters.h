// The Coverage instructions of a function. A line's count is the greatest of its counters.
#pragma once

#include "bytecode/Module.h"

#include <set>

namespace kalua::vm::bytecode {

std::set<int32_t> countedLines(const Function& function);

/// Drops each counter that cannot be the greatest of its line. Most lines are left with one.
void dropRepeatedCounters(Function& function);

/// Gives each of those lines that has lost its counters one that nothing reaches, so that code
/// which was dropped as dead is still reported, as never run.
void restoreCountedLines(Function& function, std::set<int32_t> lines);

} // namespace kalua::vm::bytecode
