// The optimizer's way in: the names of its passes, and the driver that runs them.
#pragma once

#include "passes/Passes.h"

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace kalua::backend {

/// What `CompileOptions::disabledPasses` may hold.
std::vector<std::string_view> passNames();

/// If one of `names` is not a pass, says which and lists those that are.
std::optional<std::string> checkPassNames(std::span<const std::string> names);

/// Runs the passes that the options allow, which is none without `optimize`. The function must be
/// valid. Throws a CompileError for an unknown pass name, and with `verify` for a pass that leaves
/// invalid IR.
class Optimizer {
public:
    /// `flow` is that of the function as given, if it is known.
    explicit Optimizer(Compilation& compilation, const ControlFlow* flow = nullptr);
    /// Runs the next pass, and gives its estimated cost; or nothing, once there is none left.
    std::optional<Nanoseconds> advance();
    /// What all the passes are likely to cost for each instruction.
    static Nanoseconds estimate(const CompileOptions& options);

private:
    PassContext context_;
    size_t next_ = 0;
};

} // namespace kalua::backend
