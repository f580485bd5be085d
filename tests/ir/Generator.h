#pragma once

#include "ir/Function.h"

namespace kalua::backend::test {

/// Makes a valid body that always ends, and that depends on the seed alone. The first two
/// parameters are I64s, and the first is the sandbox's memory. It may call `callees`, none of which
/// may lead back to it.
void writeBody(Function& function, std::span<const uint32_t> callees, uint64_t seed);

} // namespace kalua::backend::test
