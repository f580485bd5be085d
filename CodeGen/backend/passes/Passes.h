// The passes, and what they share during one compilation. Pipeline.cpp has their order.
#pragma once

#include "Compilation.h"
#include "analysis/ControlFlow.h"

#include <optional>

namespace kalua::backend {

class PassContext {
public:
    explicit PassContext(Compilation& owner)
        : compilation(owner), function(owner.function), scratch(owner.scratch),
          counters(owner.result.counters), linearization(owner.result.linearization) {}

    Compilation& compilation;
    Function& function;
    Arena& scratch;
    Counters& counters;
    BlockLinearizationStats& linearization;

    /// The parts of `fold`. Each feeds the others, so they share one walk.
    bool propagatesConstants = true;
    bool numbersValues = true;
    bool eliminatesChecks = true;
    bool eliminatesLoads = true;
    /// A part of `optimizeRegions`.
    bool vectorizes = true;

    /// Something has happened that gives a further run of that pass work to do.
    bool wantsSimplifying = true;
    bool wantsFolding = true;
    bool wantsSweeping = true;

    bool hasCountedLoops = false;

    /// By block: linearization took a side entrance away from it, or from the way to it.
    std::span<bool> isLinearized;

    /// Computed on demand. The reference lasts until the first call after `edgesChanged`.
    const ControlFlow& flow() {
        if (flowIsStale_) {
            const PassScope scope(compilation, "control-flow");
            flow_.emplace(function, scratch);
            // Whatever clones a loop has to ask for the flow before it does.
            counters.add("loops.total", hasCountedLoops ? 0 : flow_->loops().size());
            hasCountedLoops = true;
            flowIsStale_ = false;
        }
        return *flow_;
    }
    /// Also to be called when a block's coldness has changed.
    void edgesChanged() { flowIsStale_ = true; }
    /// Between passes: frees their side tables, unless a later pass still needs one. The next then
    /// works in memory that is already mapped and cached.
    void releaseScratch() {
        if (flowIsStale_ && isLinearized.empty())
            scratch.clear();
    }

private:
    std::optional<ControlFlow> flow_;
    bool flowIsStale_ = true;
};

void simplifyControlFlow(PassContext& context);
void fold(PassContext& context);
void linearizeBlocks(PassContext& context);
void optimizeRegions(PassContext& context);
void hoistInvariants(PassContext& context);
void reduceStrength(PassContext& context);
void sinkInstructions(PassContext& context);
void rematerialize(PassContext& context);
void scheduleBlocks(PassContext& context);
void inlineRecursion(PassContext& context);
void formSwitches(PassContext& context);
void splitReturns(PassContext& context);
void removeDeadCode(PassContext& context);

/// A step of `simplifyControlFlow`. Tells whether it moved any edge.
bool threadJumps(PassContext& context);

} // namespace kalua::backend
