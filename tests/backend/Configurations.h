#pragma once

#include "kalua/Backend.h"

#include <catch2/catch.hpp>

namespace kalua::ir::test {

/// Runs the rest of the test case once for each way to compile, all of them verified.
inline Options eachConfiguration() {
    return GENERATE(Options{.verify = true}, Options{.optimize = false, .verify = true},
                    Options{.verify = true, .fast = true},
                    Options{.cpu = Cpu::Baseline, .verify = true, .stressRegisters = true});
}

inline Signature internal(std::vector<Type> parameters, std::vector<Type> results) {
    return {std::move(parameters), std::move(results), Convention::Internal};
}

/// Builds and defines a function that is declared.
inline void define(Module& module, Symbol function, const std::function<void(Builder&)>& build) {
    Builder builder(module, function);
    build(builder);
    module.define(builder.finish());
}

} // namespace kalua::ir::test
