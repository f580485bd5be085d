#pragma once

#include <cstddef>
#include <functional>

namespace kalua::test {

/// Runs `work` on a new thread whose stack has that size, and waits for it.
void runOnStack(size_t bytes, std::function<void()> work);

} // namespace kalua::test
