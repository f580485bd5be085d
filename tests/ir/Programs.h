#pragma once

#include "Sandbox.h"

namespace kalua::backend::test {

/// A function or a module for the sandbox that always ends, and that depends on the seed alone. The
/// first parameter is the sandbox's memory.
Program generateProgram(uint64_t seed);

} // namespace kalua::backend::test
