// The libraries' part of a state.
#pragma once

#include "instrument/Instrumentation.h"

namespace kalua::vm {

struct LibraryState {
    uint64_t random = 0;
    Table* patterns = nullptr; ///< compiled lately; see Pattern.h
};

struct GlobalWithLibraries : GlobalWithCounts {
    LibraryState libraries;
};

inline LibraryState& librariesOf(Global& global) {
    return static_cast<GlobalWithLibraries&>(global).libraries;
}

} // namespace kalua::vm
