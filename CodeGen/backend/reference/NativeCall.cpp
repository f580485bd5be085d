// On both targets, integers and floats fill their own registers in order, and what is left over
// takes one word of the stack each. So a signature that fills every register and then some words of
// the stack can stand for any other: the callee ignores what it does not expect.
#include "reference/NativeCall.h"

#include "Target.h"
#include "ir/Semantics.h"

#include <bit>
#include <stdexcept>
#include <utility>

namespace kalua::backend {
namespace {

constexpr size_t kIntegerRegisters = kHostTarget == Target::X64 ? 6 : 8;
constexpr size_t kFloatRegisters = 8;

using Floats = std::array<double, kFloatRegisters>;
/// The integer registers, then the stack.
using Words = std::array<uint64_t, kIntegerRegisters + kMostNativeArguments>;

template <class T, size_t>
using Each = T;

template <class Result, size_t... kFloat, size_t... kWord>
uint64_t invoke(uintptr_t target, const Floats& floats, const Words& words,
                std::index_sequence<kFloat...> /*floats*/,
                std::index_sequence<kWord...> /*words*/) {
    using Pointer = Result (*)(Each<double, kFloat>..., Each<uint64_t, kWord>...);
    return std::bit_cast<uint64_t>(
        reinterpret_cast<Pointer>(target)(floats[kFloat]..., words[kWord]...));
}

} // namespace

uint64_t callNative(uintptr_t target, std::span<const Type> types,
                    std::span<const uint64_t> arguments, Type result) {
    if (arguments.size() > kMostNativeArguments)
        throw std::length_error("only compiled code can pass more than 64 arguments");
    Floats floats{};
    Words words{};
    size_t nextFloat = 0;
    size_t nextInteger = 0;
    size_t nextOnStack = kIntegerRegisters;
    for (size_t index = 0; index < arguments.size(); ++index)
        if (isFloat(types[index]) && nextFloat < kFloatRegisters)
            floats[nextFloat++] = std::bit_cast<double>(arguments[index]);
        else if (!isFloat(types[index]) && nextInteger < kIntegerRegisters)
            words[nextInteger++] = arguments[index];
        else
            words[nextOnStack++] = arguments[index];

    constexpr auto kEachFloat = std::make_index_sequence<kFloatRegisters>();
    constexpr auto kEachWord = std::make_index_sequence<std::tuple_size_v<Words>>();
    const uint64_t bits = isFloat(result)
                              ? invoke<double>(target, floats, words, kEachFloat, kEachWord)
                              : invoke<uint64_t>(target, floats, words, kEachFloat, kEachWord);
    return result == Type::Void ? 0 : bits & bitMask(result);
}

} // namespace kalua::backend
