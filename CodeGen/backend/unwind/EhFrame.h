// Frames as DWARF's call frame information, in the form of an `.eh_frame` section.
#pragma once

#include "Target.h"
#include "support/Bytes.h"
#include "unwind/Frames.h"

#include <span>

namespace kalua::backend {

/// How the entries of a section say where their code is.
struct CodePlace {
    int64_t address;
    /// The address counts from the section's own start, and takes 32 bits, as `perf` wants it.
    bool isRelative = false;
};

struct EhFrame {
    /// One common entry, an entry for each of the frames, and the terminator.
    std::vector<uint8_t> bytes;
    /// The offset of each of those entries.
    std::vector<uint32_t> entries;
};

EhFrame writeEhFrame(Target target, std::span<const Frames> frames, CodePlace code);

/// A section with an entry of `kEntryBytes` for each slice of some code, whose instructions are
/// filled in later. Entries stay where they are, so an unwinder may index them once.
class SlicedEhFrame {
public:
    static constexpr uint32_t kSliceBytes = 64;

    SlicedEhFrame(Target target, uintptr_t start, size_t size);

    /// Describes the slice at `offset`, which is `into` bytes into the code that has these frames.
    /// False if that takes too much room, as several prologues in one slice may.
    bool fill(size_t offset, std::span<const Frames> frames, uint32_t into);
    const uint8_t* firstEntry() const { return &bytes_.view()[firstEntry_]; }

private:
    static constexpr uint32_t kEntryBytes = 160;

    Target target_;
    Bytes bytes_;
    size_t firstEntry_;
    /// Kept for its capacity.
    Bytes program_;
};

} // namespace kalua::backend
