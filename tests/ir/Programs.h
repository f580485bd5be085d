#pragma once

#include "Sandbox.h"

namespace kalua::backend::test {

/// A function or a module for the sandbox that always ends, and that depends on the seed alone. The
/// first parameter is the sandbox's memory.
Program generateProgram(uint64_t seed);

/// The `main` of a command that takes `COUNT [FIRST_SEED]`.
int runOnSeeds(int argc, char** argv, int (*run)(uint64_t count, uint64_t firstSeed));

} // namespace kalua::backend::test
