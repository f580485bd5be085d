// The program's own words for things, recovered from bytecode, for reports.
#pragma once

#include "objects/Function.h"

#include <string>

namespace kalua::vm {

/// Its name, or a description in parentheses.
std::string nameOf(const Proto* proto);

/// The expression whose value is in `reg` before instruction `pc`, such as `p.x` or `grid[y]`.
/// What cannot be told is `...`.
std::string expressionIn(const Proto* proto, int pc, int reg);

/// The expression that instruction `pc` computes, or the place that it stores to.
std::string expressionAt(const Proto* proto, int pc);

/// What the Call at `pc` calls, as written: `f`, `math.floor` or `shape:area`.
std::string calleeAt(const Proto* proto, int pc);

/// The instruction that last set `reg` before `pc`, or -1 if that depends on the path taken.
int writerOf(const Proto* proto, int pc, int reg);

} // namespace kalua::vm
