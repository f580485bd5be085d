// Calls of helpers and routines, polls, and what they may disturb.
#pragma once

#include "graph/Exits.h"

#include <algorithm>

namespace kalua::jit {

class RuntimeCalls {
public:
    RuntimeCalls(VmBuilder& ir, FrameState& frame, Exits& exits, const TranslateOptions& options)
        : ir_(ir), frame_(frame), exits_(exits), options_(options) {}

    /// `alsoWrites` is what this call may change beyond what the helper's row says.
    Ssa callHelper(Helper helper, std::initializer_list<Ssa> operands, alias::Set alsoWrites = 0);
    Ssa callRoutine(Routine routine, std::initializer_list<Ssa> arguments,
                    Type type = Type::Tagged);
    /// For any other call that is a safepoint.
    backend::CallInfo describeCall(alias::Set writes);
    Ssa addressOf(Helper helper) {
        return ir_.address((*options_.helpers)[static_cast<size_t>(helper)]);
    }
    void poll(bool mayHaveAllocated);
    /// In quick code, takes the instructions that have run off the function's budget, and gives
    /// what is left.
    Ssa meter();

    /// How many places so far may have allocated. A loop with none need not poll for collection.
    [[nodiscard]] unsigned allocations() const { return allocations_; }
    void noteAllocation() { ++allocations_; }

    // An object is *fresh* until anything may have collected, and so long needs no write barrier.

    void noteFresh(Ssa object);
    [[nodiscard]] bool isFresh(Ssa object) const {
        return std::ranges::find(fresh_, object) != fresh_.end();
    }
    void forgetFresh() { fresh_.clear(); }

private:
    void noteCall(alias::Set writes);
    Ssa emitCall(Helper helper, std::initializer_list<Ssa> operands, const backend::CallInfo& call);

    VmBuilder& ir_;
    FrameState& frame_;
    Exits& exits_;
    const TranslateOptions& options_;
    unsigned allocations_ = 0;
    std::vector<Ssa> fresh_;
};

} // namespace kalua::jit
