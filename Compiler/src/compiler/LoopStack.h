#pragma once

#include "compiler/Assembler.h"

namespace kalua::vm::compiler {

struct LoopLabels {
    Label head;
    Label next; ///< where `continue` goes
    Label end;
    /// How many locals are still in scope at those two.
    size_t localsAtNext;
    size_t localsAtEnd;
};

/// The loops around the code being compiled.
class LoopStack {
public:
    explicit LoopStack(Assembler& code) : code_(code) {}

    [[nodiscard]] const LoopLabels& innermost() const { return loops_.back(); }

    /// Apart from `begin`, since the instruction that prepares a loop needs its labels.
    LoopLabels add(size_t localsInScope) {
        return loops_.emplace_back(LoopLabels{code_.newLabel(), code_.newLabel(), code_.newLabel(),
                                              localsInScope, localsInScope});
    }
    /// For a `repeat`, whose condition sees the locals of its body.
    void keepLocalsAtNext(size_t localsInScope) { loops_.back().localsAtNext = localsInScope; }
    void begin() {
        ++code_.loopDepth;
        code_.bind(innermost().head);
    }
    void end() {
        --code_.loopDepth;
        code_.bind(innermost().end);
        loops_.pop_back();
    }

private:
    Assembler& code_;
    std::vector<LoopLabels> loops_;
};

} // namespace kalua::vm::compiler
