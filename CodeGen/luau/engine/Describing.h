// What GDB and `perf` are told of a Luau function's code.
#pragma once

#include "code/NativeCode.h"
#include "debug/Announcement.h"
#include "kalua/CodeGen.h"

namespace kalua::jit {

inline backend::Audience audienceOf(const JitOptions& options) {
    return {options.describeToGdb, options.describeToPerf};
}

/// The functions that `code` has inlined must be alive, as they are until it is discarded.
backend::Description describeCode(const NativeCode& code, backend::Frames frames);

} // namespace kalua::jit
