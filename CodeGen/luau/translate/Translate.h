// From bytecode to IR.
#pragma once

#include "graph/Applied.h"
#include "graph/Options.h"
#include "graph/VirtualObjects.h"

namespace kalua::jit {

struct WalkCounts {
    unsigned inlinedFunctions = 0;
    unsigned inlinedInstructions = 0;
    unsigned rewalks = 0;
};

struct Translation {
    std::unique_ptr<backend::Function> function;
    std::unique_ptr<NativeCode> code;
    WalkCounts counts;
    Applied applied;
    std::vector<Materialization> materializations;
};

/// May allocate in the VM's heap, but never collects. A broken invariant is a `std::logic_error`,
/// and too much work even for the simplified form is `OverBudget`.
Translation translate(lua_State* L, vm::Proto* proto, const TranslateOptions& options);

} // namespace kalua::jit
