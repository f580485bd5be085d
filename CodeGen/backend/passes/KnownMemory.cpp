#include "passes/KnownMemory.h"

#include "passes/Loops.h"

#include <utility>

namespace kalua::backend {
namespace {

constexpr int kMostStoresPassed = 12;
constexpr Effects kAllEffects = effect(kEffectCount) - 1;

} // namespace

KnownMemory::KnownMemory(const Function& function, const ControlFlow& flow,
                         const Numbering& numbering, const Lifetimes& lifetimes, Arena& scratch)
    : function_(function), flow_(flow), numbering_(numbering), lifetimes_(lifetimes),
      scratch_(scratch), loopEffects_(findLoopEffects(function, flow, scratch)),
      versions_(scratch.array<Versions*>(function.blocks.size())),
      sightings_(flow, scratch, function.instructions.size() / 4) {
    current_ = scratch.array<Versions>(1).data();
    addVersion();
}

bool KnownMemory::Place::isBeside(const Place& other) const {
    return base == other.base && index == other.index && scale == other.scale &&
           (int64_t{offset} + size <= other.offset || int64_t{other.offset} + other.size <= offset);
}

uint64_t KnownMemory::Place::hash() const {
    return mix(mix(mix(alias, base), index), static_cast<uint32_t>(offset));
}

KnownMemory::Place KnownMemory::placeOf(const Instruction& access) const {
    const std::span<const Value> address = addressOf(access);
    const Type type = access.op == Op::Store ? function_[access.operands[0]].type : access.type;
    return {.base = numbering_[address[0]],
            .index = address.size() > 1 ? numbering_[address[1]] : Value(),
            .offset = static_cast<int32_t>(access.immediate),
            .scale = access.scale,
            .alias = access.alias,
            .access = access.access,
            .size = static_cast<uint8_t>(byteSize(access.access, type)),
            .valueSize = static_cast<uint8_t>(byteSize(type))};
}

uint32_t KnownMemory::addVersion(const Cause& cause) {
    causes_.push(scratch_, cause);
    return causes_.size() - 1;
}

KnownMemory::Versions& KnownMemory::change() {
    if (std::exchange(isShared_, false))
        versions_[block_] = current_ = scratch_.array<Versions>(1, *current_).data();
    return *current_;
}

void KnownMemory::renew(Effects effects) {
    if (effects == 0)
        return;
    Versions& versions = change();
    const uint32_t version = addVersion();
    for (uint32_t index = 0; index < kEffectCount; ++index)
        versions[index] = (effects & effect(index)) != 0 ? version : versions[index];
}

void KnownMemory::enter(BlockId block) {
    Effects unknown = 0;
    Versions* first = nullptr;
    for (const BlockId predecessor : function_[block].predecessors) {
        Versions* incoming = versions_[predecessor];
        if (incoming == nullptr) {
            if (flow_.isReachable(predecessor)) {
                const bool isBackEdge = flow_.dominates(block, predecessor);
                unknown |= isBackEdge ? loopEffects_[flow_.loopOf(block)] : kAllEffects;
            }
        } else if (first == nullptr) {
            first = incoming;
        } else if (incoming != first) {
            for (uint32_t index = 0; index < kEffectCount; ++index)
                unknown |= (*incoming)[index] != (*first)[index] ? effect(index) : 0;
        }
    }
    block_ = block;
    versions_[block] = current_ = first != nullptr ? first : current_;
    isShared_ = true;
    renew(unknown);
}

void KnownMemory::record(Value value) {
    const Instruction& instruction = function_[value];
    if (instruction.is(OpInfo::kCall)) {
        renew(effectsOf(instruction));
        return;
    }
    const Place place = placeOf(instruction);
    const bool isStore = instruction.op == Op::Store;
    if (isStore && place.alias != kImmutable) {
        const uint32_t version = addVersion({place, versionOf(place.alias)});
        change()[place.alias] = version;
    }
    if (!instruction.isVolatile && (!isStore || place.access == Access::Full)) {
        const Value content = isStore ? instruction.operands[0] : value;
        sightings_.add(block_, place.hash(), {place, content, versionOf(place.alias), now()});
    }
}

bool KnownMemory::hasHappenedSince(Moment moment, Effects hazards) const {
    return ((hazards & effect(kSafepointEffect)) != 0 && moment.safepoint != now().safepoint) ||
           ((hazards & effect(kCallEffect)) != 0 && moment.call != now().call);
}

Value KnownMemory::find(const Instruction& load) {
    if (load.isVolatile)
        return {};
    const Place place = placeOf(load);
    const Sighting* seen = sightings_.find(
        block_, place.hash(), [&](const Sighting& other) { return other.place == place; });
    if (seen == nullptr)
        return {};
    Effects hazards = lifetimes_.addressHazards(load) | hazardsOf(lifetimes_[seen->content]);
    if (isRoot(load.type) && !isRoot(function_[seen->content].type))
        hazards |= effect(kSafepointEffect);
    if (hasHappenedSince(seen->moment, hazards))
        return {};
    uint32_t version = versionOf(place.alias);
    for (int passed = 0; passed < kMostStoresPassed && version != seen->version &&
                         causes_[version].place.isBeside(place);
         ++passed)
        version = causes_[version].previous;
    return version == seen->version ? seen->content : Value();
}

} // namespace kalua::backend
