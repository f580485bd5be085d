// Enough of WASI preview 1 for a C program that prints: arguments, clocks, random bytes and the
// three standard streams. The environment is empty, and there are no files.
#pragma once

#include "Instance.h"

namespace wasm {

class Wasi {
public:
    /// Any other function of WASI that gives an error code links too, and says that it is missing.
    Extern resolve(const Module& module, const Import& import);

    /// The first is the program's name.
    std::vector<std::string> arguments;
    /// Set it before the program runs.
    const LinearMemory* memory = nullptr;

private:
    std::deque<Callable> functions_;
};

} // namespace wasm
