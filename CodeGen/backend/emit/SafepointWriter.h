#pragma once

#include "machine/Isa.h"
#include "runtime/Safepoints.h"

#include <unordered_map>

namespace kalua::backend {

/// Builds a SafepointTable. Safepoints must be added in order of return offset.
class SafepointWriter {
public:
    SafepointWriter(const MachineFunction& machine, Arena& scratch)
        : machine_(machine), scratch_(scratch), known_(&scratch) {}

    /// For a call or an exit.
    void add(uint32_t returnOffset, uint32_t node);
    void addStackCheck(uint32_t returnOffset, const Isa& isa);
    SafepointTable finish() const;

private:
    void write(Location location, Type type);
    /// Closes a row whose roots and state have been written to `locations_`.
    void addRow(uint32_t returnOffset, uint32_t id, uint32_t calleeFrameOffset, uint32_t roots,
                size_t rootBytes, size_t state);

    const MachineFunction& machine_;
    Arena& scratch_;
    List<std::array<uint32_t, SafepointTable::kColumnCount>> rows_;
    std::vector<uint8_t> records_;
    std::vector<uint8_t> locations_;
    /// The offset of each distinct record.
    std::pmr::unordered_map<std::string_view, uint32_t> known_;
};

} // namespace kalua::backend
