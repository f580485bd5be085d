// How often a translation has applied each of its optimizations, for the report's counters.
#pragma once

namespace kalua::jit {

struct Applied {
    unsigned dispatchedCallees = 0;
    unsigned directReturns = 0;
    unsigned expectedResults = 0;
    unsigned joinHandlers = 0;
    unsigned loopCells = 0;
    unsigned directFields = 0;
    unsigned indirectFields = 0;
    unsigned usualSlots = 0;
    unsigned keySearches = 0;
    unsigned wholeIndices = 0;
    unsigned reciprocalModulos = 0;
};

} // namespace kalua::jit
