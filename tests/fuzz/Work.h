// A clock that a busy machine does not disturb. With `-fsanitize=fuzzer-no-link`, C++ code reports
// each comparison that it makes, and these are counted. In other builds the count stays at zero.
#pragma once

#include <cstdint>
#include <functional>

uint64_t workDone();
/// Runs `aside`, whose work does not count.
void withoutCounting(const std::function<void()>& aside);

/// Ends the process as late once that much more work is done.
void allowWork(uint64_t amount);
