// Registers form a stack: the locals in scope, then temporaries, up to the top. An expression is
// compiled straight into the register that wants it. A target among the temporaries is scratch,
// which may hold intermediate values; a local's register is written only by the last instruction,
// since the expression may still read it. Locals serve as operands where they are, which is safe
// because only a statement can assign one that is not in a cell.
#pragma once

#include "compiler/Assembler.h"

#include <algorithm>

namespace kalua::vm::compiler {

/// In place of a register.
inline constexpr int kNone = -1;

class RegisterStack {
public:
    explicit RegisterStack(Assembler& code) : code_(code) {}

    /// The first free register.
    [[nodiscard]] int top() const { return top_; }
    [[nodiscard]] int localsEnd() const { return localsEnd_; }
    /// The target if it is a temporary, or kNone.
    [[nodiscard]] int scratch(int target) const { return target >= localsEnd_ ? target : kNone; }

    /// Gives the first of `count` new temporaries.
    int reserve(int count);
    /// Where a call or a list of operands should start: at its own target, if nothing lies above.
    int startList(int target);
    void move(int target, int source);

    void freeFrom(int reg) { top_ = reg; }
    void freeTemporaries() { top_ = localsEnd_; }
    /// Makes locals of the registers below `end`.
    void keepBelow(int end) { localsEnd_ = std::max(localsEnd_, end); }
    void freeLocalsFrom(int reg) { top_ = localsEnd_ = reg; }

private:
    Assembler& code_;
    int top_ = 0;
    int localsEnd_ = 0;
};

/// Frees the temporaries reserved during its life.
class Temporaries {
public:
    explicit Temporaries(RegisterStack& registers) : registers_(registers), top_(registers.top()) {}
    Temporaries(const Temporaries&) = delete;
    Temporaries& operator=(const Temporaries&) = delete;
    ~Temporaries() { registers_.freeFrom(top_); }

private:
    RegisterStack& registers_;
    int top_;
};

} // namespace kalua::vm::compiler
