#pragma once

#include <mutex>
#include <system_error>

namespace kalua::backend::system {

/// Guards the code memory that a process shares, and what it has told the unwinder, GDB and `perf`.
/// No other thread holds it at a fork, and it still works while static objects are destroyed.
std::mutex& codeMutex();
/// Why forks could not be guarded so, if they could not.
std::error_code codeMutexFault();

} // namespace kalua::backend::system
