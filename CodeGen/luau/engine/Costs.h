// What compiling costs, and how much a function must have run to pay for it.
//
// All is in Work, and is worked out from sizes, so no decision depends on a clock or the machine.
// The figures were measured on large programs; see docs/performance.md.
#pragma once

#include "Compile.h"
#include "graph/Options.h"
#include "kalua/CodeGen.h"

namespace kalua::jit {

double tune(const char* name, double value);
#define TUNE(name, value)                                                                          \
    ([] {                                                                                          \
        static const double v = tune(name, value);                                                 \
        return v;                                                                                  \
    }())

Work workOf(backend::Nanoseconds time);
/// With that of installing, which is also for the state's own thread.
Work costOfTranslating(const backend::Function& translated);

class Costs {
public:
    explicit Costs(const JitOptions& options) : options_(options) {}

    /// For the function, or for the loop at `loopEntry`, which has paid `rent` so far.
    [[nodiscard]] Prices pricesOf(const vm::Proto* proto, int loopEntry, Work rent) const;
    /// What a translation is asked for, as far as costs decide that.
    [[nodiscard]] TranslateOptions request(Step step, int loopEntry) const;

    /// Divides an amount of work by what `stressSteps` asks for.
    [[nodiscard]] Work scaled(Work work) const;

private:
    const JitOptions& options_;
};

} // namespace kalua::jit
