#pragma once

#include "kalua/Profiler.h"
#include "report/Json.h"

namespace kalua::cli {

/// A profile as the page shows it, with its stacks summed by function and by line, and folded into
/// flame graphs.
Json pageTime(const Profile& profile);

} // namespace kalua::cli
