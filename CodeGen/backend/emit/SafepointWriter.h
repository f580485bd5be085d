#pragma once

#include "machine/Isa.h"
#include "runtime/Safepoints.h"

#include <unordered_map>

namespace kalua::backend {

/// Builds a SafepointTable. Safepoints must be added in order of return offset.
class SafepointWriter {
public:
    SafepointWriter(const MachineFunction& machine, Arena& scratch)
        : machine_(machine), scratch_(scratch),
          listedAt_(scratch.array<uint32_t>(machine.homes.size(), UINT32_MAX)), known_(&scratch) {}

    /// For a call or an exit.
    void add(uint32_t returnOffset, uint32_t node);
    void addStackCheck(uint32_t returnOffset, const Isa& isa);
    SafepointTable finish() const;

private:
    void write(Location location, Type type);
    /// Closes a row whose state and roots have been written to `locations_`.
    void addRow(uint32_t returnOffset, uint32_t id, uint32_t calleeFrameOffset, size_t state,
                size_t roots);

    const MachineFunction& machine_;
    Arena& scratch_;
    List<std::array<uint32_t, SafepointTable::kColumnCount>> rows_;
    std::vector<uint8_t> records_;
    std::vector<uint8_t> locations_;
    /// By value: the last node whose state held it.
    std::span<uint32_t> listedAt_;
    /// The offset of each distinct record.
    std::pmr::unordered_map<std::string_view, uint32_t> known_;
};

} // namespace kalua::backend
