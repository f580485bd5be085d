// Runs generated code, and turns its signals into exceptions. All of it runs on one thread.
#pragma once

#include "Runtime.h"

namespace wasm {

/// The ids of the backend's traps.
enum class TrapKind : uint32_t {
    Unreachable,
    MemoryBounds,
    TableBounds,
    DivisionByZero,
    IntegerOverflow,
    NanToInteger,
    CallBounds,
    CallOfNull,
    CallType,
    StackOverflow,
};

constexpr uint32_t idOf(TrapKind kind) {
    return static_cast<uint32_t>(kind);
}

class Trap : public std::runtime_error {
public:
    Trap(TrapKind kind, const std::string& place);

    TrapKind kind;
};

/// The program asked to end.
struct Exit {
    int status;
};

/// While it lives, signals in this code are traps. Any other signal ends the process as usual.
class TrapScope {
public:
    explicit TrapScope(ir::ModuleCode code);
    ~TrapScope();
    TrapScope(const TrapScope&) = delete;
    TrapScope& operator=(const TrapScope&) = delete;

private:
    ir::ModuleCode code_;
};

/// Calls as `enter` does, but may throw a Trap or an Exit.
void run(const Callable& function, uint64_t* values);

/// For a host function: makes `run` throw an Exit. No destructor runs on the way.
[[noreturn]] void exitProgram(int status);

/// How far down this thread's stack generated code may make calls.
uintptr_t stackLimit();

} // namespace wasm
