// Survives the signals that generated code raises, as a virtual machine would. On Windows they are
// structured exceptions.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>

namespace kalua::backend::test {

struct Signal {
    uintptr_t instruction;
    /// A refused access, and not an illegal instruction.
    bool isMemoryAccess;
};

/// Gives the signal that ended `work`, if one did. No destructor runs on the way out. For one
/// thread only.
std::optional<Signal> catchSignal(const std::function<void()>& work);

/// A page in which every access faults, after one of zeros that can be read and written.
class ProtectedPage {
public:
    ProtectedPage();
    ProtectedPage(const ProtectedPage&) = delete;
    ProtectedPage& operator=(const ProtectedPage&) = delete;
    ~ProtectedPage();

    uint8_t* start() const { return start_; }

private:
    size_t size_;
    uint8_t* start_ = nullptr;
};

} // namespace kalua::backend::test
