// Affine regions: the maximal nests of counted loops whose bounds and indices are affine, and whose
// fast paths make no calls.
#pragma once

#include "regions/Induction.h"
#include "regions/Obstacle.h"
#include "stats/Counters.h"

namespace kalua::backend {

struct LoopFacts {
    std::optional<Counting> counting;
    /// The outermost loop of its region, or none.
    LoopId region;
    /// Of its region.
    bool isProfitable = false;
    /// Its own body is known to run only a few times.
    bool isShort = false;
    /// Why it is in no region, or why that is not profitable.
    Obstacle obstacle;
    Origin origin{};
};

/// By loop. Adds the regions to `counters`.
std::span<LoopFacts> findRegions(const Function& function, const ControlFlow& flow,
                                 Counters& counters, Arena& scratch);

/// Whether a load or a store is of a managed client's own records, and so of no array.
bool isBookkeeping(const Function& function, const Instruction& access);

} // namespace kalua::backend
