// Where each value is live, and where it next wants a register.
//
// Node `n` reads its inputs at position 2n and writes its result at 2n + 1, which is also when its
// frame state is read. Floating values are not tracked: they can be built anywhere.
#pragma once

#include "machine/Machine.h"

namespace kalua::backend {

constexpr uint32_t readPosition(uint32_t node) {
    return 2 * node;
}
constexpr uint32_t writePosition(uint32_t node) {
    return 2 * node + 1;
}

class Liveness {
public:
    static constexpr uint32_t kNever = UINT32_MAX;

    Liveness(const MachineFunction& machine, Arena& scratch);

    /// The values that nodes, phis and parameters define, in order of definition.
    std::span<const Value> values() const { return values_; }
    /// Exact, sorted and disjoint. The first starts at the definition.
    std::span<const Span> ranges(Value value) const {
        return MachineFunction::slice(ranges_, lives_[value].ranges);
    }
    /// The position of the block that defines a value.
    uint32_t definingBlock(Value value) const { return lives_[value].block; }

    bool covers(Value value, uint32_t position) const {
        const std::span<const Span> all = ranges(value);
        const auto range = std::ranges::upper_bound(all, position, {}, &Span::end);
        return range != all.end() && range->begin <= position;
    }

    /// A faster `covers`. For each value, the positions asked about must not decrease.
    bool isLiveAt(Value value, uint32_t position) {
        Life& life = lives_[value];
        while (life.cursor < life.ranges.end && ranges_[life.cursor].end <= position)
            ++life.cursor;
        return life.cursor < life.ranges.end && ranges_[life.cursor].begin <= position;
    }

    /// The first node from `node` on that is hot and could use the value in a register, or kNever.
    uint32_t nextUse(Value value, uint32_t node) const {
        const std::span<const uint32_t> uses =
            MachineFunction::slice(hotUses_, lives_[value].hotUses);
        const auto found = std::ranges::lower_bound(uses, node);
        return found == uses.end() ? kNever : *found;
    }

private:
    struct Life {
        Span ranges;
        uint32_t cursor = 0;
        Span hotUses;
        uint32_t block = kNever;
        /// From the definition to the last use in the defining block.
        Span local;
        /// The head of a list in `distantUses_`.
        uint32_t lastDistantUse = kNever;
    };
    /// The last use of a value in a block other than its own.
    struct DistantUse {
        uint32_t block;
        uint32_t end;
        uint32_t previous;
    };

    template <class Visitor>
    void forEachUse(uint32_t block, Visitor&& visit) const;
    void collectUses();
    void findRuns();
    void buildRanges(Value value);
    void explore(Value value, uint32_t block, uint32_t end);
    Span extent(uint32_t block) const;

    const MachineFunction& machine_;
    Arena& scratch_;
    std::span<Life> lives_;
    List<Value> values_;
    List<Span> ranges_;
    std::span<uint32_t> hotUses_;

    List<DistantUse> distantUses_;
    /// By block: the first of the blocks before it that are live whenever it is.
    std::span<uint32_t> runStart_;
    /// By block: the last value found live on entry.
    std::span<Value> visited_;
    List<DistantUse> pending_;
};

} // namespace kalua::backend
