// The walk: once through the bytecode, in order, building SSA as it goes.
//
// Jumps leave edges, which are merged when the walk gets to their target. An inlined call is a walk
// within the walk. A loop's header must choose forms for its phis before the body has been seen. It
// guesses; if the back edge proves a guess too narrow, Corrections records a wider one, and the
// translation starts over.
#pragma once

#include "lower/Inliner.h"
#include "translate/Budget.h"

#include <set>

namespace kalua::jit {

/// What earlier walks of one translation found out. Keys are those of `FrameState::positionKey`.
struct Corrections {
    std::map<std::pair<uint64_t, int>, Operand> loopValues;
    std::set<uint64_t> loopsThatNeedObjects;
    std::set<uint64_t> callsNotToInline;
    /// The current walk has added one, so its IR is of no use.
    bool hasNews = false;
};

/// The registers that the instructions from `header` to `last` write.
vm::RegisterSet assignedIn(const FrameState& frame, int header, int last);

class Walker final : Inliner {
public:
    Walker(Graph& g, Corrections& corrections, WorkBudget& budget)
        : g_(g), corrections_(corrections), budget_(budget) {}

    /// Walks the function of the top frame from `entry`.
    void walk(int entry);

    [[nodiscard]] unsigned inlinedFunctions() const { return inlinedFunctions_; }
    [[nodiscard]] unsigned inlinedInstructions() const { return inlinedInstructions_; }

private:
    void walkRange(int first, int last, bool isLoopBody);
    void visitInstruction();
    void mergeAt(int pc);

    // Loops.cpp. A loop is the instructions from `header` to `last`.
    void walkLoop(int header, int last);
    [[nodiscard]] bool isWorthPeeling(int header, int last) const;
    void walkLoopProper(int header, int last, BlockId head);
    Operand guessLoopValue(int header, int last, int index);
    Ssa closeLoopValue(int header, int last, int index, const Operand& phi);

    // Inlining.cpp
    [[nodiscard]] bool hasRoom() const override;
    [[nodiscard]] bool canInline(const vm::Proto* callee) const override;
    [[nodiscard]] bool isWorthInlining(const vm::CallSite& site,
                                       const vm::Proto* callee) const override;
    void inlineCall(vm::Proto* callee, int function, int arguments, int wanted,
                    CallKind kind) override;
    void returnFromInlined(int first, int count) override;

    Graph& g_;
    Corrections& corrections_;
    WorkBudget& budget_;
    unsigned inlinedFunctions_ = 0;
    unsigned inlinedInstructions_ = 0;
};

} // namespace kalua::jit
