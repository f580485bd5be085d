// Which edges of the C++ code have run, and roughly how often, by the counters that
// `-fsanitize=fuzzer-no-link` adds. Without that flag there are none.
#pragma once

#include <cstddef>

namespace mutation {

/// What has been seen is shared with the processes that are forked after this is made.
class Coverage {
public:
    Coverage();

    static void resetCounters();
    /// Resets them too. Tells whether they showed anything new.
    bool absorbCounters();

    [[nodiscard]] size_t edgesSeen() const;
    static size_t edgeCount();

private:
    /// For each edge, a bit for each range of counts.
    unsigned char* seen_;
};

/// Zeroed memory that forked processes share. It lasts as long as the process.
void* mapShared(size_t bytes);

} // namespace mutation
