// The passes, and what they share during one compilation. Pipeline.cpp has their order.
#pragma once

#include "Compilation.h"
#include "analysis/ControlFlow.h"

#include <optional>

namespace kalua::backend {

class PassContext {
public:
    explicit PassContext(Compilation& owner)
        : function(owner.function), scratch(owner.scratch), counters(owner.result.counters),
          linearization(owner.result.linearization), compilation_(owner) {}

    Function& function;
    Arena& scratch;
    Counters& counters;
    BlockLinearizationStats& linearization;

    /// The parts of `fold`. Each feeds the others, so they share one walk.
    bool propagatesConstants = true;
    bool numbersValues = true;
    bool eliminatesChecks = true;
    bool eliminatesLoads = true;

    /// Something has happened that gives a further run of that pass work to do.
    bool wantsSimplifying = true;
    bool wantsFolding = true;
    bool wantsSweeping = true;

    /// By block: linearization took a side entrance away from it, or from the way to it.
    std::span<bool> isLinearized;

    /// Computed on demand. The reference lasts until the first call after `edgesChanged`.
    const ControlFlow& flow() {
        if (flowIsStale_) {
            const PassScope scope(compilation_, "control-flow");
            const bool isFirst = !hasCountedLoops();
            flow_.emplace(function, scratch);
            // Whatever clones a loop has to ask for the flow before it does.
            counters.add("loops.total", isFirst ? flow_->loops().size() : 0);
            flowIsStale_ = false;
        }
        return *flow_;
    }
    bool hasCountedLoops() const { return flow_.has_value(); }
    /// Also to be called when a block's coldness has changed.
    void edgesChanged() { flowIsStale_ = true; }

private:
    Compilation& compilation_;
    std::optional<ControlFlow> flow_;
    bool flowIsStale_ = true;
};

void simplifyControlFlow(PassContext& context);
void fold(PassContext& context);
void linearizeBlocks(PassContext& context);
void hoistInvariants(PassContext& context);
void reduceStrength(PassContext& context);
void sinkInstructions(PassContext& context);
void inlineRecursion(PassContext& context);
void removeDeadCode(PassContext& context);

/// A step of `simplifyControlFlow`. Tells whether it moved any edge.
bool threadJumps(PassContext& context);

} // namespace kalua::backend
