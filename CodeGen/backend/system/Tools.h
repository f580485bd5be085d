// The ways in which a process hands GDB and `perf` what it has written for them. Only Linux has
// them. Any thread may call these, also after a fork; a failure is a `std::runtime_error`.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <vector>

namespace kalua::backend::system {

void requireGdbInterface();
/// GDB knows the ELF object until the last copy of the result is gone.
std::shared_ptr<const void> showToGdb(std::vector<uint8_t>&& object);

struct PerfMoment {
    uint32_t process;
    uint32_t thread;
    /// By the clock of `perf record -k mono`.
    uint64_t nanoseconds;
    bool isDumpEmpty;
};
struct PerfAddition {
    std::string map;
    std::vector<uint8_t> dump;
};
/// Adds what `compose` gives to this process's map and jitdump, which the first call makes. One
/// call runs at a time. Once a write has failed, all later calls fail too.
void appendForPerf(const std::function<PerfAddition(const PerfMoment&)>& compose);

} // namespace kalua::backend::system
