// What memory is known to hold, during a walk down the dominator tree.
//
// Each effect (an alias class, a safepoint, a call) has a version, which changes wherever the
// effect happens: at an instruction, at a merge of paths that disagree, and at the header of a loop
// that has it inside. What was seen at an address still holds if it was seen in a dominating block
// and the versions that it depends on are unchanged. A version made by a store remembers the one
// before it, so a load can also look past a few stores to other offsets from the same base.
#pragma once

#include "passes/DominatorWalk.h"
#include "passes/Effects.h"
#include "passes/Numbering.h"

namespace kalua::backend {

class KnownMemory {
public:
    KnownMemory(const Function& function, const ControlFlow& flow, const Numbering& numbering,
                const Lifetimes& lifetimes, Arena& scratch);

    /// Blocks must come in dominator preorder.
    void enter(BlockId block);
    /// Takes note of a load, a store or a call.
    void record(Value value);
    /// A value with the bits that a load would give, though perhaps of another type; or none.
    Value find(const Instruction& load);

    /// When something was seen, as far as addresses care.
    struct Moment {
        uint32_t safepoint;
        uint32_t call;
    };
    Moment now() const { return {(*current_)[kSafepointEffect], (*current_)[kCallEffect]}; }
    bool hasHappenedSince(Moment moment, Effects hazards) const;

private:
    using Versions = std::array<uint32_t, kEffectCount>;

    struct Place {
        Value base;
        Value index;
        int32_t offset;
        uint8_t scale;
        AliasClass alias;
        Access access;
        uint8_t size;
        /// Of the value, which a narrow access extends to it.
        uint8_t valueSize;

        bool operator==(const Place&) const = default;
        bool isBeside(const Place& other) const;
        uint64_t hash() const;
    };
    struct Sighting {
        Place place;
        Value content;
        uint32_t version;
        Moment moment;
    };
    /// What made a version; `place.base` is none unless it was a store.
    struct Cause {
        Place place;
        uint32_t previous;
    };

    Place placeOf(const Instruction& access) const;
    uint32_t versionOf(AliasClass alias) const {
        return alias == kImmutable ? 0 : (*current_)[alias];
    }
    uint32_t addVersion(const Cause& cause = {});
    /// The current versions, no longer shared with another block.
    Versions& change();
    void renew(Effects effects);

    const Function& function_;
    const ControlFlow& flow_;
    const Numbering& numbering_;
    const Lifetimes& lifetimes_;
    Arena& scratch_;
    std::span<Effects> loopEffects_;
    /// By block: the versions at its end; null until it is entered.
    std::span<Versions*> versions_;
    List<Cause> causes_;
    ScopedTable<Sighting> sightings_;
    BlockId block_;
    Versions* current_ = nullptr;
    bool isShared_ = false;
};

} // namespace kalua::backend
