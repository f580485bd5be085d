// Where the value in each register came from, in one walk over a function's code.
#pragma once

#include "upstream/Body.h"

namespace kalua::vm::upstream {

/// On every path to here, the register has not changed since the start of instruction `since`.
struct Origin {
    int since = 0;
    /// The instruction before that wrote it. Otherwise paths meet there, or it has no value.
    bool isWritten = false;
};

class Origins {
public:
    /// Instructions may change during the walk, if they come to write no more than they did.
    explicit Origins(const Body& body);

    /// Calls `visit(at)` for each instruction in order, with the origins on entry to it.
    template <typename Visit>
    void walk(Visit visit) {
        for (int at = 0; at < std::ssize(body_.code); ++at) {
            enter(at);
            visit(at);
            leave(at);
        }
    }

    [[nodiscard]] Origin of(int reg) const { return origins_[reg]; }
    /// The instruction that wrote it, if that is the same on every path.
    [[nodiscard]] const Instruction* writerOf(int reg) const {
        return origins_[reg].isWritten ? &body_.code[origins_[reg].since - 1] : nullptr;
    }
    /// The register that it was moved from, if that has the same value still, or else itself.
    [[nodiscard]] int sourceOf(int reg) const;
    void forget(int from, int to, int since);

private:
    void enter(int at);
    void leave(int at);

    const Body& body_;
    Arrivals arrivals_;
    std::vector<Origin> origins_;
    /// By their heads.
    std::map<int, RegisterSet> changedInLoops_;
};

} // namespace kalua::vm::upstream
