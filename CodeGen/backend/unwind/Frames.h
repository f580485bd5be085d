// What an unwinder needs to get from any instruction of generated code to its caller. The emitters
// record it in this one form, and EhFrame.h and WindowsRecords.h write it for each kind of
// unwinder.
//
// Places are given as depths: so many bytes below the frame's top, which is where the stack pointer
// will be once the function has returned. That is DWARF's canonical frame address. It lies above
// the stack arguments that an internal function pops, so it stays put through tail calls.
#pragma once

#include "machine/Registers.h"

#include <vector>

namespace kalua::backend {

/// The state of a frame between two instructions.
struct FrameRule {
    /// The depth that `base` points to.
    uint32_t depth = 0;
    /// The depth of the return address, unless that is in `returnRegister`.
    uint32_t returnDepth = 0;
    /// The stack pointer, or a frame pointer.
    Register base = kNoRegister;
    Register returnRegister = kNoRegister;
    /// `base` is first rounded up to a multiple of 16. See `managedFrames`.
    bool roundsBase = false;
    /// The caller's values of these are in their slots; any other has not been changed.
    RegisterSet saved{};

    bool operator==(const FrameRule&) const = default;
};

/// The frame of one function, or of any stretch of code that keeps each register in one place.
struct Frames {
    struct Slot {
        Register reg;
        uint32_t depth;
    };
    struct Row {
        /// It holds from here up to the next row. The first is at 0.
        uint32_t offset;
        FrameRule rule;
    };

    /// Within the piece of code that is installed. Rows count from `start`.
    uint32_t start = 0;
    uint32_t size = 0;
    std::vector<Slot> slots{};
    std::vector<Row> rows{};
};

} // namespace kalua::backend
