// Making room among registers. Upstream allocates them as a stack, so all that an expression or a
// loop uses lies above one register, in one stretch of code, and can be moved up together.
#pragma once

#include "upstream/Body.h"

namespace kalua::vm::upstream {

/// From instruction `first` to `last`, the registers above `after` move up by `size`. None of them
/// is live on the way in. Gaps nest.
struct Gap {
    int first, last;
    int after;
    int size;
};

/// Renumbers the registers of an instruction as the gaps around it say.
class Gaps {
public:
    Gaps(Body& body, std::vector<Gap> gaps);

    /// As `bytecode::rewrite`, with each instruction renumbered already.
    template <typename Replace>
    void rewrite(Replace replace) {
        bytecode::rewrite(
            body_,
            [&](bytecode::CodeWriter& writer, size_t at, Instruction now) {
                reach(static_cast<int>(at));
                replace(writer, static_cast<int>(at), renumbered(now));
            });
    }
    /// At the instruction that is being replaced.
    [[nodiscard]] uint16_t placeOf(int reg) const;

private:
    void reach(int at);
    Instruction renumbered(Instruction instruction);

    Body& body_;
    std::vector<Gap> waiting_; ///< the next to open is last
    std::vector<Gap> open_;
    int shift_ = 0;
    /// The function's locals by where they begin, which is where they are renumbered.
    std::multimap<uint32_t, bytecode::Local*> locals_;
};

} // namespace kalua::vm::upstream
