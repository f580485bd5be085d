#pragma once

namespace kalua::backend::system {

/// While this lives, a request to cancel the thread waits. For work that cannot be left half done,
/// and that waits for another thread or calls the host.
class DeferredCancellation {
public:
    DeferredCancellation();
    DeferredCancellation(const DeferredCancellation&) = delete;
    DeferredCancellation& operator=(const DeferredCancellation&) = delete;
    ~DeferredCancellation(); // NOLINT(performance-trivially-destructible): only on Windows

private:
    [[maybe_unused]] int before_ = 0;
};

} // namespace kalua::backend::system
