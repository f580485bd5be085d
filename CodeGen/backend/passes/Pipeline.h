// The optimizer's way in: the names of its passes, and the driver that runs them.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace kalua::backend {

struct Compilation;

/// What `CompileOptions::disabledPasses` may hold.
std::vector<std::string_view> passNames();

/// If one of `names` is not a pass, says which and lists those that are.
std::optional<std::string> checkPassNames(std::span<const std::string> names);

/// Runs the passes that the options allow, which is none without `optimize`. The function must be
/// valid. Throws a CompileError for an unknown pass name, and with `verify` for a pass that leaves
/// invalid IR.
void optimize(Compilation& compilation);

} // namespace kalua::backend
