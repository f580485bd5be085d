// From bytecode to IR.
#pragma once

#include "NativeCode.h"
#include "ir/Function.h"

namespace kalua::jit {

struct TranslateOptions {
    Mode mode = Mode::Static;
    /// To start at a loop header, the registers of the frame that has reached it.
    int32_t loopEntry = -1;
    const vm::Value* registers = nullptr;
    /// A closure of the function, which is folded in if it is the only one.
    vm::Closure* closure = nullptr;
    bool namesVariables = false;
    bool stressExits = false;
    /// The calls that a site must have made to be inlined.
    uint32_t inlineAfterCalls = 0;
    /// Static mode at its plainest, which takes one walk: for what is over the budget otherwise.
    bool isSimplified = false;
    /// Also make the checks that take a search of the IR.
    bool verifies = false;
    bool inlines = true;
    bool removesAllocations = true;
    bool peelsLoops = true;
};

/// In bytecode instructions: the largest function that is inlined.
inline constexpr size_t kLargestCallee = 140;

/// An object that escape analysis could not do without.
struct Allocation {
    /// Of its constructor.
    const vm::Proto* proto = nullptr;
    int instruction = 0;
    /// Where its address was needed.
    int32_t position = -1;
    uint32_t line = 0;
};

struct Translation {
    std::unique_ptr<backend::Function> function;
    std::unique_ptr<NativeCode> code;
    unsigned inlinedFunctions = 0;
    unsigned inlinedInstructions = 0;
    std::vector<Allocation> allocations;
};

/// Thrown if even the simplified form takes too much work.
struct OverBudget {};

/// May allocate in the VM's heap, but never collects. A broken invariant is a `std::logic_error`.
Translation translate(lua_State* L, vm::Proto* proto, const TranslateOptions& options);

} // namespace kalua::jit
