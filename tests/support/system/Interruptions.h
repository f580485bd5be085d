// Stops a thread where it happens to be and shows its registers, as a profiler's host does.
#pragma once

#include <chrono>
#include <functional>
#include <memory>

namespace kalua::test {

/// Of the thread that makes it. One may exist at a time, and no other thread may take signals.
class Interruptions {
public:
    /// `context` is what `Profiler::sample` takes.
    using Handler = std::function<void(const void* context)>;

    /// `handler` may be changed while no timer runs.
    explicit Interruptions(const Handler& handler);
    Interruptions(const Interruptions&) = delete;
    Interruptions& operator=(const Interruptions&) = delete;
    ~Interruptions();

    static void causeOne();
    /// The thread runs for at least that long between two.
    void causeEvery(std::chrono::microseconds interval);
    /// On x64 only, whose processor can trap so.
    static void causeAtEachInstruction(const std::function<void()>& work);
    void stop();

private:
    class Timer;
    std::unique_ptr<Timer> timer_;
};

} // namespace kalua::test
