// Runs IR as plainly as possible, to say what compiled code should have done. Memory accesses and C
// calls are real; a call of the function's own address, or of another of its module, is
// interpreted too.
#pragma once

#include "Compile.h"

#include <stdexcept>

namespace kalua::backend {

struct Environment {
    /// For failed guards, in either convention. A managed function ends with all its callers.
    ExitHandler exitHandler = nullptr;
    void* exitData = nullptr;
    /// By the number of a Symbol; null for one that is not defined.
    std::span<const Function* const> module{};
    /// An access that may trap and touches this is Trapped; anywhere else it really faults.
    std::span<const uint8_t> protectedMemory{};

    // For managed functions, and pinned registers. The stack is not checked and never moves, and it
    // holds no spill slots.
    void* frame = nullptr;
    void* context = nullptr;
    void* global = nullptr;
    /// If set, called with `exitData` before each cold or runtime call; its result is ignored.
    ExitHandler safepointObserver = nullptr;
};

/// The function trapped, or went past a limit of the interpreter.
class InterpreterError : public std::runtime_error {
public:
    using runtime_error::runtime_error;
};

/// A check or an access trapped, or Unreachable was reached.
class Trapped : public InterpreterError {
public:
    Trapped(const std::string& message, const Function& function, const Instruction& cause)
        : InterpreterError(message), symbol(function.symbol), line(cause.origin.line),
          id(cause.safepoint), isMemoryAccess(cause.op == Op::Load || cause.op == Op::Store) {}

    uint32_t symbol;
    uint32_t line;
    uint32_t id;
    bool isMemoryAccess;
};

/// The function must be valid. Arguments and the result are bits, zero-extended.
uint64_t interpret(const Function& function, std::span<const uint64_t> arguments,
                   const Environment& environment);
/// The same with all the results.
std::vector<uint64_t> interpretAll(const Function& function, std::span<const uint64_t> arguments,
                                   const Environment& environment);

} // namespace kalua::backend
