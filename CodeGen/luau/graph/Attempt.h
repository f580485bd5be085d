// Paths within one instruction.
#pragma once

#include "graph/FastPaths.h"
#include "graph/Graph.h"

namespace kalua::jit {

/// The value that the one of `paths` that was taken has in `values`, in a form that holds them all.
/// Converting a value may move its path on to another block. For paths that differ in their
/// states, `edges` has those.
Operand mergeOperands(Graph& g, std::span<BlockId> paths, std::span<const Operand> values,
                      BlockId into, std::span<const Edge> edges = {});

/// Paths that come together with one value. They must not change the State.
class Join {
public:
    explicit Join(Graph& g) : g_(g) {}
    /// Ends the current path here.
    void add(const Operand& value = {});
    Operand close();

private:
    Graph& g_;
    std::vector<BlockId> paths_;
    std::vector<Operand> values_;
};

enum class OnFailure : uint8_t {
    Exit,
    FallBack,
    Divert, ///< to a fallback that is not cold
};

constexpr OnFailure exitIf(bool speculates) {
    return speculates ? OnFailure::Exit : OnFailure::FallBack;
}

/// For an operator. A host's objects leave the fast path each time.
inline OnFailure onOtherType(const Graph& g) {
    if ((g.speculation.feedback() & vm::feedback::kUserdata) != 0)
        return OnFailure::Divert;
    return exitIf(g.speculation.expectsFastPath());
}

/// A fast path is written once, against an Attempt. What it requires becomes either a guard, or a
/// branch to a fallback that rejoins.
class Attempt {
public:
    Attempt(Graph& g, OnFailure onFailure) : g_(g), onFailure_(onFailure), join_(g) {}

    [[nodiscard]] bool exits() const { return onFailure_ == OnFailure::Exit; }
    void require(Ssa condition, Reason reason);
    /// For what fails too routinely to be worth an exit.
    void prefer(Ssa condition);
    Require requiring(Reason reason) {
        return [this, reason](Ssa condition) { require(condition, reason); };
    }
    Require preferring() {
        return [this](Ssa condition) { prefer(condition); };
    }

    /// Ends one of several fast paths.
    void addResult(const Operand& value = {}) { join_.add(value); }
    /// Adds the fallback if anything leads there, and continues where all paths meet.
    Operand finish(const std::function<Operand()>& fallback);
    /// The same, after ending the last fast path with `value`.
    Operand finish(const Operand& value, const std::function<Operand()>& fallback);
    /// Continues in the fallback, if there is one.
    bool enterFallback();

private:
    Graph& g_;
    OnFailure onFailure_;
    Join join_;
    BlockId fallback_{};
};

} // namespace kalua::jit
