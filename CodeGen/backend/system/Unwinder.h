// Tells the system's unwinder of installed code, for backtraces and for exceptions.
#pragma once

#include "unwind/Frames.h"

#include <memory>
#include <span>

namespace kalua::backend::system {

/// What the system wants to find `offset` bytes from the start of the code, if anything.
std::vector<uint8_t> recordsAfterCode(std::span<const Frames> frames, uint32_t offset);

/// The unwinder forgets the code when this goes.
class Announcement {
public:
    Announcement() = default;
    Announcement(const Announcement&) = delete;
    Announcement& operator=(const Announcement&) = delete;
    virtual ~Announcement() = default;
};

struct PlacedCode {
    const uint8_t* start;
    std::span<const Frames> frames;
    /// Where the bytes of `recordsAfterCode` are.
    const uint8_t* records;
    /// The start of the CodePool's chunk that has the code, if one has.
    const uint8_t* chunk = nullptr;
};

/// Null if the code cannot be described in a chunk, and so needs pages of its own. The caller holds
/// the `codeMutex`, here and when it destroys the result.
std::unique_ptr<Announcement> announce(const PlacedCode& code);

} // namespace kalua::backend::system
