// Frames as the function table and the unwind records of Windows on x64.
//
// A record can describe only one prologue, at the start of its function. So each row becomes a
// function of its own, with an empty prologue and a record of the frame as it is there.
#pragma once

#include "unwind/Frames.h"

#include <span>

namespace kalua::backend {

/// Windows' `RUNTIME_FUNCTION`. All three count from the start of the code.
struct WindowsFunction {
    uint32_t begin;
    uint32_t end;
    uint32_t record;
};

/// The number of functions in 32 bits, the functions, and their records. They are to lie `offset`
/// bytes from the start of the code, which must be a multiple of 4.
std::vector<uint8_t> writeWindowsRecords(std::span<const Frames> frames, uint32_t offset);

} // namespace kalua::backend
