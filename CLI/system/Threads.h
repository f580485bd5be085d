#pragma once

#include <cstddef>
#include <functional>

namespace kalua::cli::system {

/// Runs `work` here and on `others` more threads, as far as the system grants them, and waits for
/// all. Each has the stack of a main thread, which the compiler needs for deeply nested source.
void runOnThreads(size_t others, std::function<void()> work);

} // namespace kalua::cli::system
