// The compile thread, which `std::thread` cannot make: it needs a known stack, and no signals.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>

namespace kalua::jit::system {

enum class Thread : uintptr_t {};

/// That of Linux. Other systems give a thread 1 MB or less.
inline constexpr size_t kThreadStackBytes = size_t{8} << 20;

/// What a thread runs. It must outlive the thread.
struct Task {
    void (*run)(void* argument);
    void* argument;
};

/// Gives nothing if the system refuses.
std::optional<Thread> startThread(Task& task);
void join(Thread thread);

/// From now on these run at each `fork`, if the system has one. False if it refuses.
bool callAroundForks(void (*before)(), void (*inParent)(), void (*inChild)());

/// The calling thread's processor time, or the wall clock where that cannot time microseconds.
double threadSeconds();

} // namespace kalua::jit::system
