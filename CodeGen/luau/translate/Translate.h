// From bytecode to IR.
#pragma once

#include "graph/Options.h"
#include "graph/VirtualObjects.h"

namespace kalua::jit {

/// In bytecode instructions: the largest function that is inlined.
inline constexpr size_t kLargestCallee = 140;

struct Translation {
    std::unique_ptr<backend::Function> function;
    std::unique_ptr<NativeCode> code;
    unsigned inlinedFunctions = 0;
    unsigned inlinedInstructions = 0;
    std::vector<Materialization> materializations;
};

/// May allocate in the VM's heap, but never collects. A broken invariant is a `std::logic_error`,
/// and too much work even for the simplified form is `OverBudget`.
Translation translate(lua_State* L, vm::Proto* proto, const TranslateOptions& options);

} // namespace kalua::jit
