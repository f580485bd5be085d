// Writes down a State in a code's tables, for the deoptimizer and the collector.
#pragma once

#include "graph/FrameState.h"

#include <unordered_map>

namespace kalua::jit {

class SnapshotWriter {
public:
    SnapshotWriter(const State& state, NativeCode& code) : state_(state), code_(code) {}

    /// Of the slots up to `slotEnd`. Appends the IR values that it needs to `values`, and gives its
    /// offset in the code's snapshots.
    int32_t addSnapshot(size_t slotEnd, std::vector<Ssa>& values, int32_t openEnd = -1,
                        bool takesResults = false);
    /// Code names its constants weakly, so a frame must keep those that the interpreter would hold.
    /// Gives their offset in the code's held constants, or -1.
    int32_t listHeldConstants();
    /// Appends the IR values that the interpreter would keep alive.
    void listHeldValues(std::vector<Ssa>& values) const;
    /// The code's tables have been cut back.
    void rewind();

private:
    Recipe describe(const Operand& operand, std::vector<Ssa>& values,
                    std::vector<uint32_t>& objects);

    const State& state_;
    NativeCode& code_;
    /// Where each constant is in `NativeCode::words`.
    std::unordered_map<uint64_t, uint32_t> wordIndices_;
    /// The snapshot last made, whose room the next one uses.
    Snapshot draft_;
    /// Where the last entries start, since the next are often the same.
    size_t lastSnapshot_ = 0;
    size_t lastHeld_ = 0;
};

} // namespace kalua::jit
