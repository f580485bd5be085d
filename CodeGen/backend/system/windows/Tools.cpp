#include "system/Tools.h"

#include <stdexcept>

namespace kalua::backend::system {

void requireGdbInterface() {
    throw std::runtime_error("code can be described to GDB on Linux, but not on Windows");
}

std::shared_ptr<const void> showToGdb(std::vector<uint8_t>&& /*object*/) {
    requireGdbInterface();
    return nullptr;
}

void appendForPerf(const std::function<PerfAddition(const PerfMoment&)>& /*compose*/) {
    throw std::runtime_error("code can be described to perf on Linux, but not on Windows");
}

} // namespace kalua::backend::system
