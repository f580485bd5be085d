// What may not be kept across what. An instruction has a set of effects, a value has a set of
// hazards, and a pass may stretch the value's life over the instruction only if the two are
// disjoint. The alias classes are members; so are two events that spoil addresses, not memory.
#pragma once

#include "passes/Rewrite.h"

namespace kalua::backend {

using Effects = uint64_t;

/// The collector may free what only an I64 points into.
inline constexpr uint32_t kSafepointEffect = kAliasClassCount;
/// The frame may move, and the callee may use what lies past it.
inline constexpr uint32_t kCallEffect = kAliasClassCount + 1;
inline constexpr uint32_t kEffectCount = kAliasClassCount + 2;

constexpr Effects effect(uint32_t index) {
    return Effects{1} << index;
}

inline Effects effectsOf(const Instruction& instruction) {
    if (!instruction.is(OpInfo::kCall))
        return instruction.written();
    return instruction.writes | effect(kCallEffect) |
           (instruction.isSafepoint() ? effect(kSafepointEffect) : 0);
}

/// How long a value stays good.
enum class Lifetime : uint8_t {
    Unlimited,
    UntilSafepoint, ///< It may point into an object without being a root, or only look like one.
    UntilCall,      ///< It may point into the frame, or is a V256.
};

constexpr Effects hazardsOf(Lifetime lifetime) {
    switch (lifetime) {
    case Lifetime::Unlimited: return 0;
    case Lifetime::UntilSafepoint: return effect(kSafepointEffect);
    case Lifetime::UntilCall: return effect(kCallEffect);
    }
    return 0;
}

/// The lifetime of each value, from those of its operands, so `classify` definitions before uses.
class Lifetimes {
public:
    Lifetimes(const Function& function, Arena& scratch)
        : function_(function), table_(function, scratch) {}

    Lifetime classify(Value value) {
        const Instruction& instruction = function_[value];
        return instruction.type == Type::Void ? Lifetime::Unlimited
                                              : table_.at(value) = derive(instruction);
    }
    Lifetime operator[](Value value) const;

    /// The effects after which a load's or a store's address may mean other memory.
    Effects addressHazards(const Instruction& access) const;

private:
    Lifetime derive(const Instruction& instruction) const;

    const Function& function_;
    ValueTable<Lifetime> table_;
};

/// The base, and the index if there is one, of a Load or a Store.
inline std::span<const Value> addressOf(const Instruction& access) {
    return {access.operands.begin() + (access.op == Op::Store ? 1 : 0), access.operands.end()};
}

} // namespace kalua::backend
