#include "Tiers.h"

using kalua::JitMode;

const Tier kInterpreter{"--jit=off", {.mode = JitMode::Off}, true};

std::span<const Tier> nativeTiers() {
    using enum Tier::Breadth;
    static const Tier tiers[] = {
        {"--jit=eager", {.mode = JitMode::Eager}},
        {"--stress=steps --compile-thread=off", {.stressSteps = true}},
        {"--optimize-after=400 --profile", {.optimizeAfter = 400}, false, Usual, true},
        {"--stress=hot", {.stressTierUp = true}, false, Usual},
        {"--stress=hot,deopt", {.stressExits = true, .stressTierUp = true}},
        {"--stress=hot,gc,regs,interrupt --cpu=baseline",
         {.cpu = kalua::Cpu::Baseline,
          .stressRegisters = true,
          .stressCollector = true,
          .stressTierUp = true},
         true},
        {"--stress=steps,deopt,gc,regs,interrupt --compile-thread=off --profile",
         {.stressRegisters = true,
          .stressCollector = true,
          .stressExits = true,
          .stressSteps = true},
         true,
         Usual,
         true},
        {"--compile-thread=off", {}, false, Thorough},
        {"--stress=hot,gc", {.stressCollector = true, .stressTierUp = true}, false, Thorough},
        {"--jit=eager --stress=regs,gc,interrupt --profile",
         {.mode = JitMode::Eager, .stressRegisters = true, .stressCollector = true},
         true,
         Thorough,
         true},
    };
    return tiers;
}

kalua::JitOptions jitOptionsFor(const Tier& tier) {
    kalua::JitOptions options = tier.options;
    options.functionStatsFlags = kalua::FunctionStats_Enable;
    options.verify = true;
    return options;
}
