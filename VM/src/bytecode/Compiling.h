// The compiler has no state to mark, so this is how a profiler learns of its time. That works
// wherever the two are linked into one file.
#pragma once

#include <atomic>
#include <thread>

namespace kalua::vm {

/// Marks the thread as compiling source while it lives.
class Compiling {
public:
    Compiling();
    Compiling(const Compiling&) = delete;
    Compiling& operator=(const Compiling&) = delete;
    ~Compiling();

    /// A signal handler may ask.
    static bool isUnderWayOn(std::thread::id thread) noexcept;

private:
    std::atomic<std::thread::id>* place_ = nullptr;
};

} // namespace kalua::vm
