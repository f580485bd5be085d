// A signature that fills every register and then some words of the stack can stand for any other:
// the callee ignores what it does not expect.
#include "reference/NativeCall.h"

#include "ir/Semantics.h"
#include "machine/Conventions.h"

#include <bit>
#include <cstring>
#include <stdexcept>
#include <utility>

namespace kalua::backend {
namespace {

constexpr size_t kIntegerRegisters = kHostTarget == Target::X64Ms ? 4 : isX64(kHostTarget) ? 6 : 8;
constexpr size_t kFloatRegisters = 8;

using Floats = std::array<double, kFloatRegisters>;
/// The integer registers, then the stack, and one to spare.
using Words = std::array<uint64_t, kIntegerRegisters + kMostNativeArguments + 1>;

template <class T, size_t>
using Each = T;

template <class Result, size_t... kFloat, size_t... kWord>
uint64_t invoke(uintptr_t target, const Floats& floats, const Words& words,
                [[maybe_unused]] bool startsWithFloat, std::index_sequence<kFloat...> /*floats*/,
                std::index_sequence<kWord...> /*words*/) {
    if constexpr (kHostTarget == Target::X64Ms) {
        // There a variadic double goes in both registers of its position. The first is named.
        const auto rest = [&](auto first) {
            return std::bit_cast<uint64_t>(reinterpret_cast<Result (*)(decltype(first), ...)>(
                target)(first, std::bit_cast<double>(words[kWord + 1])...));
        };
        return startsWithFloat ? rest(std::bit_cast<double>(words[0])) : rest(words[0]);
    } else {
        using Pointer = Result (*)(Each<double, kFloat>..., Each<uint64_t, kWord>...);
        return std::bit_cast<uint64_t>(
            reinterpret_cast<Pointer>(target)(floats[kFloat]..., words[kWord]...));
    }
}

} // namespace

uint64_t callNative(uintptr_t target, std::span<const Type> types,
                    std::span<const uint64_t> arguments, Type result) {
    if (arguments.size() > kMostNativeArguments)
        throw std::length_error("only compiled code can pass more than 64 arguments");
    static const Isa isa = describe(kHostTarget, Cpu::Baseline);
    Floats floats{};
    Words words{};
    auto* stack = reinterpret_cast<uint8_t*>(&words[kIntegerRegisters]);
    Places places = Places::ofArguments(isa, Convention::C, Location::Kind::Argument);
    size_t nextWord = 0;
    for (size_t index = 0; index < arguments.size(); ++index) {
        const Location place = places.next(types[index]);
        if (!place.isRegister())
            std::memcpy(stack + (place.index - isa.c.homeBytes), &arguments[index],
                        isa.c.packsStack ? byteSize(types[index]) : 8);
        else if (isVector(place.reg()) && !isa.c.countsPositions)
            floats[hardwareNumber(place.reg())] = std::bit_cast<double>(arguments[index]);
        else
            words[nextWord++] = arguments[index];
    }

    constexpr auto kEachFloat = std::make_index_sequence<kFloatRegisters>();
    constexpr auto kEachWord = std::make_index_sequence<std::tuple_size_v<Words> - 1>();
    const bool startsWithFloat = !types.empty() && isFloat(types[0]);
    const uint64_t bits =
        isFloat(result)
            ? invoke<double>(target, floats, words, startsWithFloat, kEachFloat, kEachWord)
            : invoke<uint64_t>(target, floats, words, startsWithFloat, kEachFloat, kEachWord);
    return result == Type::Void ? 0 : bits & bitMask(result);
}

} // namespace kalua::backend
