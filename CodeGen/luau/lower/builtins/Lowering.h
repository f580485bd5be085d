// How the lowering of a builtin is written. Its row in the VM's table of builtins names a function
// of this folder, in one of three forms:
//
//     Operand squareRoot(Graph&, const Operand& x)        for just so many arguments, up to three
//     std::optional<Operand> logarithm(Graph&, Arguments) for any number but none
//     std::optional<Results> pairs(Graph&, const Use&)    to decide everything itself
//
// The first two run only where the instruction may guess, and get no virtual object. They may give
// an optional or not, and an Operand with no form if the builtin returns nothing. Where a lowering
// gives nothing, or the row says kOutOfLine, the builtin's fast form is called, or if it has none,
// the function.
#pragma once

#include "graph/Values.h"

namespace kalua::vm::lib {}

namespace kalua::jit::builtins {

namespace lib = vm::lib;

/// A call that is known to reach a builtin.
struct Use {
    vm::Builtin builtin;
    std::span<const int> registers;
    int wanted; ///< may be LUA_MULTRET
};

using Arguments = std::span<const Operand>;
using Results = std::vector<Operand>;
using Lowering = std::optional<Results> (*)(Graph&, const Use&);

inline constexpr std::nullptr_t kOutOfLine = nullptr;

/// Materializes them.
std::vector<Operand> argumentsOf(Graph& g, const Use& use);
std::optional<Results> resultsOf(const std::optional<Operand>& value);

/// Out of line, but without a frame if the fast form will do. If that is relied on, a refusal exits
/// rather than call the library's function, and then nothing here can call or collect.
Operand runBuiltin(Graph& g, vm::Builtin builtin, Arguments arguments,
                   bool reliesOnFastForm = false);

// As a library function reads a number into 32 bits: modulo 2^32, or as an `int`.
Ssa bitsArgument(Graph& g, const Operand& operand);
Ssa intArgument(Graph& g, const Operand& operand);
Ssa integerArgument(Graph& g, const Operand& operand);
Ssa vectorArgument(Graph& g, const Operand& operand);

/// As lib::Parameter reads it.
template <typename T>
Ssa argumentAs(Graph& g, const Operand& operand) {
    if constexpr (std::is_same_v<T, double>)
        return guardNumber(g, operand);
    else if constexpr (std::is_same_v<T, int32_t>)
        return intArgument(g, operand);
    else if constexpr (std::is_same_v<T, uint32_t>)
        return bitsArgument(g, operand);
    else if constexpr (std::is_same_v<T, int64_t>)
        return integerArgument(g, operand);
    else
        return guardPointer(g, operand,
                            std::is_same_v<T, vm::Buffer*> ? types::kBuffer : types::kString);
}

/// Any of the forms above as the last one.
template <auto lowering>
std::optional<Results> adapt([[maybe_unused]] Graph& g, [[maybe_unused]] const Use& use) {
    using Function = decltype(lowering);
    if constexpr (std::is_null_pointer_v<Function>) {
        return std::nullopt;
    } else if constexpr (std::is_same_v<Function, Lowering>) {
        return lowering(g, use);
    } else {
        if (!g.speculation.mayGuess())
            return std::nullopt;
        const std::vector<Operand> given = argumentsOf(g, use);
        if constexpr (std::is_invocable_v<Function, Graph&, Arguments>)
            return resultsOf(lowering(g, given));
        else if constexpr (std::is_invocable_v<Function, Graph&, Operand>)
            return given.size() == 1 ? resultsOf(lowering(g, given[0])) : std::nullopt;
        else if constexpr (std::is_invocable_v<Function, Graph&, Operand, Operand>)
            return given.size() == 2 ? resultsOf(lowering(g, given[0], given[1])) : std::nullopt;
        else
            return given.size() == 3 ? resultsOf(lowering(g, given[0], given[1], given[2]))
                                     : std::nullopt;
    }
}

} // namespace kalua::jit::builtins
