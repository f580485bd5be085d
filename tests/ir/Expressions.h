// Random expressions over a set of variables and the sandbox's memory.
//
// Purely random code has nothing to optimize. So the generator often replays the random numbers of
// a recent expression, and it knows the idioms that the passes look for. Targets may differ in
// which NaN they give, so one is made canonical before its bits can be seen.
#pragma once

#include "api/Variables.h"
#include "ir/Builder.h"

#include <utility>

namespace kalua::backend::test {

/// SplitMix64. Unlike the standard distributions, it gives the same numbers everywhere.
struct Random {
    uint64_t state;

    uint64_t next() {
        uint64_t word = state += 0x9e3779b97f4a7c15;
        word = (word ^ (word >> 30)) * 0xbf58476d1ce4e5b9;
        word = (word ^ (word >> 27)) * 0x94d049bb133111eb;
        return word ^ (word >> 31);
    }
    uint32_t below(size_t limit) { return static_cast<uint32_t>(next() % limit); }
    bool oneIn(size_t count) { return below(count) == 0; }
    template <class T>
    T pick(std::initializer_list<T> choices) {
        return choices.begin()[below(choices.size())];
    }
    /// Bits of the type, most often ones at which something special happens.
    uint64_t bits(Type type);
};

/// The alias class of the frame's reserved bytes, all but the last eight of which may change.
inline constexpr AliasClass kFrameClass = 7;
inline constexpr int32_t kReservedBytes = 40;

class Expressions {
public:
    /// The function's first parameter is the sandbox's memory, and so is its first pinned register.
    Expressions(Function& function, uint64_t seed)
        : random{seed}, builder(function), variables(function) {}

    Random random;
    Builder builder;
    Variables variables;
    std::vector<VariableId> pool;
    bool usesFrame = true;
    /// Whether checks and accesses may trap.
    bool traps = false;

    Value get(VariableId variable) { return variables.get(variable, builder.block()); }
    void set(VariableId variable, Value value) { variables.set(variable, builder.block(), value); }

    Value make(Type type, int depth);
    Value condition(int depth);
    /// Seldom true.
    Value rareCondition();
    /// The access must be the next instruction that may trap, since it has a line of its own.
    Memory place(Type type, bool isWritten);
    Value memoryBase();
    void startLine() { builder.setOrigin({.line = builder.origin().line + 1}); }

    Type anyType() {
        return random.pick({Type::I32, Type::I32, Type::I64, Type::I64, Type::Tagged, Type::Ref,
                            Type::F64, Type::F64, Type::F32, Type::V128});
    }
    VariableId anyVariable() { return pool[random.below(pool.size())]; }
    /// Names a new safepoint or exit, with some of the variables.
    CallInfo site(AliasSet writes) { return {++lastId_, state(), writes}; }

    /// Runs `generate` with fresh random numbers, or with those that it has had before.
    template <class Generator>
    auto mayRepeat(std::vector<uint64_t>& history, Generator generate) {
        const bool repeats = !history.empty() && random.oneIn(2);
        const uint64_t seed =
            repeats
                ? history[history.size() - 1 - random.below(std::min<size_t>(history.size(), 3))]
                : history.emplace_back(random.next());
        const Random outer = std::exchange(random, {seed});
        const auto result = generate();
        random = outer;
        return result;
    }

private:
    StateId state();
    Value leaf(Type type);
    Value constant(Type type) { return builder.constant(type, random.bits(type)); }
    Value load(Type type);
    Value integer(Type type, int depth);
    Value conversionToInteger(Type type, int depth);
    Value root(Type type, int depth);
    /// May be any NaN.
    Value looseFloat(Type type, int depth);
    Value exactFloat(Type type, int depth);
    Value wholeNumber(int depth);
    Value canonical(Value value);
    Value vector(int depth);
    Value mask(int depth);
    Value comparison(int depth);
    Condition conditionOn(Type type);

    uint32_t lastId_ = 0;
    std::vector<uint64_t> places_;
    std::vector<uint64_t> subjects_;
    std::vector<uint64_t> conditions_;
};

} // namespace kalua::backend::test
