// Where native code may go back to the interpreter: guards, assumptions, and calls that may leave.
//
// After an exit the interpreter runs the instruction again from its start. So all its guards share
// one snapshot, and must come before its first effect, which `--verify` checks.
#pragma once

#include "graph/Options.h"
#include "graph/SnapshotWriter.h"

namespace kalua::jit {

class Exits {
public:
    Exits(VmBuilder& ir, FrameState& frame, NativeCode& code, vm::Global& global,
          const TranslateOptions& options)
        : ir_(ir), frame_(frame), code_(code), global_(global), options_(options),
          writer_(frame.state, code) {}

    /// Forgets the last instruction's position and snapshot.
    void startInstruction();
    /// The current instruction's, as a number in the code's table.
    int32_t position();
    /// Fixes the snapshot now, before the state changes or paths part.
    void takeSnapshot() { takeSnapshot(false); }
    /// An object has been materialized, which an older snapshot would make a second time.
    void dropSnapshot() { here_.snapshot = -1; }
    /// This instruction's exits count against that one instead.
    void blame(int pc) { here_.blamed = pc; }
    /// What has been emitted so far has no effect on any path that goes on to an exit.
    void ignoreEffectsSoFar() { here_.firstValue = ir_.function().instructions.size(); }

    void guard(Ssa condition, Reason reason);
    /// For the result of a function that gives absent where it will not do the work.
    void guardNotAbsent(Ssa value, Reason reason) {
        guard(ir_.holds(Condition::NotEqual, value, ir_.word(vm::Value::kAbsent)), reason);
    }
    /// For a call that has just given its results: on failure, the interpreter goes on with them
    /// all at the next instruction.
    void guardResults(Ssa condition);
    /// Ends the current path with an exit.
    void leave(Reason reason);
    void assume(Assumption assumption);
    /// The check that `assume` makes, ahead of time.
    void checkValidity();
    /// Assumes that no table has any of these metamethods, if none does, and tells whether it did.
    bool assumeUnused(uint16_t metamethods);
    /// A call may have invalidated the code, so the next assumption checks again.
    void noteCall() { validIn_ = {}; }

    uint32_t addSafepoint(Reason reason, int32_t snapshot, int32_t held = -1);
    backend::CallInfo describeCall(alias::Set writes);
    /// For a call that may collect, and may leave for the interpreter to run the instruction again.
    backend::CallInfo describeExitingCall(Reason reason, alias::Set writes);

    /// How many values all safepoints so far name.
    [[nodiscard]] size_t stateValues() const { return stateValues_; }
    /// The IR and the code's tables have been cut back to when that was `stateValues`.
    void rewind(size_t stateValues);

private:
    void takeSnapshot(bool takesResults);
    std::vector<Ssa> inlinedClosures();
    void expectNoEffectYet() const;

    /// What the safepoints of the current instruction share, made when first needed.
    struct Here {
        int32_t position = -1;
        int32_t snapshot = -1;
        backend::StateId state{};
        int blamed = -1;
        /// The first IR value that may be an effect of the instruction.
        size_t firstValue = 0;
    };

    VmBuilder& ir_;
    FrameState& frame_;
    NativeCode& code_;
    vm::Global& global_;
    const TranslateOptions& options_;
    SnapshotWriter writer_;
    Here here_;
    size_t stateValues_ = 0;
    /// The block that has checked, since its last call, that the code is valid.
    BlockId validIn_{};
};

} // namespace kalua::jit
