// A clock that a busy machine does not disturb. With `-fsanitize=fuzzer-no-link`, C++ code reports
// each comparison that it makes, and these are counted. In other builds the count stays at zero.
#pragma once

#include <cstdint>

uint64_t workDone();

/// Raises SIGPROF once that much more work is done, as a timer of CPU time does.
void allowWork(uint64_t amount);
