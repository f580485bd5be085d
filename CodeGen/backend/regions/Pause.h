// How a fast version polls when the function has a `pollSpan`: not in each round, but between
// stretches of rounds, and with the loop's own code.
//
// A poll comes at the end of an iteration. So after a stretch the version is just where its last
// iteration would poll, and it runs a copy of all that lies between there and the loop's header,
// cold calls included. Those may change anything, so the copy leads to the gate again, and nothing
// that the gate has worked out is live across them.
#pragma once

#include "regions/Version.h"

namespace kalua::backend {

class Pause {
public:
    /// `steps` has the step of each value on the loop's fast path, as the trace has left it.
    /// `copies` is room to work in, which loops may share.
    Pause(Function& function, const ControlFlow& flow, LoopId loop, const Trace& trace,
          const ValueTable<Value>& steps, ValueTable<Value>& copies, Arena& scratch);

    /// Whether the loop has one poll, and nothing after it that a version could not repeat.
    [[nodiscard]] bool isPossible() const { return poll_.valid(); }
    /// The copy needs a value that depends on the items, which only a scalar version has.
    [[nodiscard]] bool needsItems() const { return needsItems_; }
    /// The poll's cold code may give the loop's variables other values.
    [[nodiscard]] bool changesVariables() const { return changesVariables_; }

    /// Adds to `draft` what the copy needs from the last of `done` iterations. Throws an Obstacle.
    void prepare(Version& version, Value done, Draft& draft);
    /// Ends `from` with the copy. It leads to `to`, whose `phis` stand for those of the header.
    void write(BlockId from, BlockId to, std::span<const Value> phis);

private:
    [[nodiscard]] bool isInside(BlockId block) const;
    void findPollingSteps();
    [[nodiscard]] Value findPoll() const;
    [[nodiscard]] bool onlyPolls(Value step) const;
    bool findBlocks(BlockId start);
    void findInputs();
    void noteInput(Value value);
    [[nodiscard]] Value inputOf(Value phi, BlockId from, uint32_t arm) const;
    Value lastOf(Value step, Version& version, Value iteration, Draft& draft);
    [[nodiscard]] Value copyOf(Value value) const;
    StateId copyState(StateId state);
    void copyInto(BlockId block, Value value);

    Function& function_;
    const ControlFlow& flow_;
    LoopId loop_;
    const Trace& trace_;
    const ValueTable<Value>& steps_;
    Arena& scratch_;
    /// The branch on the poll.
    Value poll_;
    /// Its block, and then in order those that follow it in the iteration.
    List<BlockId> blocks_;
    /// The values that those take from earlier in the iteration.
    List<Value> inputs_;
    /// By value of the loop: what stands for it in the copy. An input starts as itself.
    ValueTable<Value>& copies_;
    /// By step: whether it depends on nothing that varies but polls.
    std::span<bool> onlyPolls_;
    /// By step: its value in the last iteration of a stretch.
    std::span<Value> lasts_;
    bool needsItems_ = false;
    bool changesVariables_ = false;
};

} // namespace kalua::backend
