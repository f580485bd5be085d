// What is made of the spots of a run.
#pragma once

#include "report/profile/Spots.h"

namespace kalua::jit {

// Costs.cpp

std::vector<Profile::Cost> findCosts(const Spots& spots, std::span<const Profile::Event> timeline);
std::vector<Profile::Unpaid> findUnpaid(const Spots& spots);

// Blame.cpp

/// Fills `places` and `advice`.
void blame(const Spots& spots, Profile& profile);

} // namespace kalua::jit
