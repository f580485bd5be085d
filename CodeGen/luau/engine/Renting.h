// Tiering by cost: rent before buying.
//
// A function pays rent as it runs in the interpreter, and is compiled when that has reached the
// price of doing so. Its first code is quick, and pays rent in turn, towards the full step. Stale
// code pays for its replacement through its exits. So what compiling can lose is bounded by what
// the program has spent already, and a function that runs only a little is never compiled.
//
// Rent that one call pays within one loop buys code for that loop nest alone. Rent that is spread
// over calls buys the whole function.
//
// Rent is collected at *ticks*, whenever a function has spent a small budget.
#pragma once

#include "engine/Queue.h"

namespace kalua::jit {

class Renting {
public:
    Renting(const JitOptions& options, Queue& queue) : costs_(options), queue_(queue) {}

    void admit(vm::Proto* proto);
    /// For the top frame, which is interpreted and about to run `instruction`. Gives the code that
    /// it is to go on in, or null.
    const NativeCode* tick(lua_State* L, int instruction);
    /// The same for a frame in quick code. Tells whether it had better leave that.
    bool tickIn(lua_State* L, const NativeCode& code, int instruction);
    /// The thread has just left `code`, at a check that failed.
    void noteExit(lua_State* L, const NativeCode& code);

private:
    Work nextBudget();
    /// Reads the meter into the rent, and sets it again.
    void collect(vm::Proto* proto, LoopNest* nest, bool isInterpreted);
    struct Purchase {
        Step step;
        Work price;
    };
    /// What the rent has bought for a function or a loop that has `code`, which may be null.
    std::optional<Purchase> choose(const vm::Proto* proto, int loopEntry,
                                   const NativeCode* code) const;
    /// Starts that, if there is any and it is the function's turn.
    void buy(lua_State* L, vm::Proto* proto, int loopEntry, vm::Closure* closure);
    const NativeCode* findLoopCode(lua_State* L, const LoopNest& nest, int header);

    const Costs costs_;
    Queue& queue_;
    /// Varies the budgets, so that ticks keep step neither with a loop nor with each other.
    uint32_t random_ = 1;
    /// How many loops have been bought since the code of any was entered.
    unsigned unusedLoops_ = 0;
};

} // namespace kalua::jit
