// What a lowering may ask of the walk: to walk a callee in place of a call.
#pragma once

#include "graph/Values.h"

namespace kalua::jit {

class Inliner {
public:
    /// Whether one more call may be inlined here, whatever its callee.
    [[nodiscard]] virtual bool hasRoom() const = 0;
    [[nodiscard]] virtual bool canInline(const vm::Proto* callee) const = 0;
    [[nodiscard]] virtual bool isWorthInlining(const vm::CallSite& site,
                                               const vm::Proto* callee) const = 0;
    /// The closure is in register `function`, and its arguments are where a call would have them.
    virtual void inlineCall(vm::Proto* callee, int function, int arguments, int wanted,
                            CallKind kind) = 0;
    /// For the current Call, which has met several callees: tests for the hottest, and inlines
    /// each. False, having done nothing, if none is worth that.
    virtual bool inlineSeveral(int arguments, int wanted) = 0;
    /// Returns `count` values from register `first` of the innermost inlined call.
    virtual void returnFromInlined(int first, int count) = 0;

protected:
    ~Inliner() = default;
};

} // namespace kalua::jit
