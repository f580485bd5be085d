// The walk: once through the bytecode, in order, building SSA as it goes.
//
// Jumps leave edges, which are merged when the walk gets to their target. An inlined call is a walk
// within the walk. A loop's header must choose forms for its phis before the body has been seen. It
// guesses; if the back edge proves a guess too narrow, Corrections records a wider one, and that
// loop is walked again. So is a call whose callee turns out to give a varying number of results.
#pragma once

#include "graph/Checkpoint.h"
#include "lower/Inliner.h"
#include "translate/Budget.h"
#include "translate/Translate.h"

#include <set>

namespace kalua::jit {

/// What earlier walks of a loop or a call found out. Keys are those of `FrameState::positionKey`.
struct Corrections {
    std::map<std::pair<uint64_t, int>, Operand> loopValues;
    std::set<uint64_t> loopsThatNeedObjects;
    std::set<uint64_t> callsNotToInline;
};

/// A register that a loop assigns, or a virtual cell that it may.
struct LoopVariable {
    /// The register. Cells are numbered from -1 down.
    int index;
    Operand cell{};
    Operand phi{};

    [[nodiscard]] Operand& valueIn(FrameState& frame) const {
        return index >= 0 ? frame.reg(index) : frame.objectOf(cell).parts[0];
    }
};

/// The registers that the instructions from `header` to `last` write.
vm::RegisterSet assignedIn(const FrameState& frame, int header, int last);

class Walker final : Inliner {
public:
    explicit Walker(Graph& g) : g_(g), budget_(g.code.proto) {}

    /// Walks the function of the top frame from `entry`.
    void walk(int entry);

    [[nodiscard]] const WalkCounts& counts() const { return counts_; }

private:
    void walkRange(int first, int last, bool isLoopBody);
    void leaveAfter(int last);
    /// Runs `walk`, from the same point each time, until it says that its guesses held.
    void walkUntilSettled(const std::function<bool()>& walk);
    void visitInstruction();
    void setOrigin();
    void mergeAt(int pc);

    // Loops.cpp. A loop is the instructions from `header` to `last`.
    void walkLoop(int header, int last);
    [[nodiscard]] bool isWorthPeeling(int header, int last) const;
    BlockId newLoopHeader(int header, bool isPeeled);
    /// Tells whether its guesses held.
    bool walkLoopProper(int header, int last, bool isPeeled);
    /// Guards that the variables which lead to indices are whole.
    void keepIndicesWhole(int header, int last,
                          std::optional<std::span<const LoopVariable>> variables = std::nullopt);
    /// Allocates what cannot stay virtual around the loop, and lists what needs a phi.
    std::vector<LoopVariable> prepareVariables(int header, int last);
    Operand guessLoopValue(int header, int last, const LoopVariable& variable);
    /// Gives none if the guess was too narrow.
    Ssa closeLoopValue(int header, int last, const LoopVariable& variable);

    // Inlining.cpp
    [[nodiscard]] bool hasRoom() const override;
    [[nodiscard]] bool canInline(const vm::Proto* callee) const override;
    [[nodiscard]] bool isWorthInlining(const vm::CallSite& site,
                                       const vm::Proto* callee) const override;
    void inlineCall(vm::Proto* callee, int function, int arguments, int wanted,
                    CallKind kind) override;
    void returnFromInlined(int first, int count) override;
    bool inlineSeveral(int arguments, int wanted) override;

    Graph& g_;
    Corrections corrections_;
    WorkBudget budget_;
    WalkCounts counts_;
};

} // namespace kalua::jit
