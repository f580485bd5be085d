#pragma once

#include "ir/Function.h"

#include <memory>

namespace kalua::backend::test {

/// A valid function for the sandbox that always ends, and that depends on the seed alone. Its first
/// parameter is the sandbox's memory.
std::unique_ptr<Function> generateFunction(uint64_t seed);

} // namespace kalua::backend::test
