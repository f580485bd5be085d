// What compiling costs, and how much a function must have run to pay for it.
//
// All is in Work, and is worked out from sizes, so no decision depends on a clock or the machine.
// The figures are means over large programs, from the times that `--pass-stats` gives.
#pragma once

#include "Compile.h"
#include "graph/Options.h"
#include "kalua/CodeGen.h"

namespace kalua::jit {

Work workOf(backend::Nanoseconds time);
/// With that of installing, which is also for the state's own thread.
Work costOfTranslating(const backend::Function& translated);

class Costs {
public:
    explicit Costs(const JitOptions& options) : options_(options) {}

    /// Most functions never get this far, and so need no estimate.
    [[nodiscard]] Work leastPrice() const;
    /// For the function, or for the loop at `loopEntry`, which has paid `rent` so far. `isWary`
    /// gives no discount for the compile thread.
    [[nodiscard]] Prices pricesOf(const vm::Proto* proto, int loopEntry, Work rent,
                                  bool isWary) const;
    /// What a translation is asked for, as far as costs decide that.
    [[nodiscard]] TranslateOptions request(Step step, int loopEntry) const;

    /// Divides an amount of work by what `stressSteps` asks for.
    [[nodiscard]] Work scaled(Work work) const;

private:
    [[nodiscard]] double costOf(size_t instructions, Step step) const;

    const JitOptions& options_;
};

} // namespace kalua::jit
