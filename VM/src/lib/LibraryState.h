// The libraries' part of a state.
#pragma once

#include "instrument/Instrumentation.h"

namespace kalua::vm {

struct LibraryState {
    uint64_t random = 0;
    Table* patterns = nullptr; ///< compiled lately, by their text; see Pattern.h
    size_t patternBytes = 0;
};

struct GlobalWithLibraries : GlobalWithCounts {
    LibraryState libraries;
};

inline LibraryState& librariesOf(Global& global) {
    return static_cast<GlobalWithLibraries&>(global).libraries;
}

} // namespace kalua::vm
