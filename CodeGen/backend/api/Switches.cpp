// Neighbouring cases with one target form a range. A few ranges are tested in turn, dense ones take
// a jump table, and any others are split in two at a wide gap near their middle.
#include "api/Switches.h"

namespace kalua::backend {
namespace {

constexpr size_t kMostTests = 3;
/// A table may have this many entries for each case.
constexpr uint64_t kSparsest = 8;

struct Range {
    uint32_t first;
    uint32_t last;
    BlockId target;
    /// How many cases were given up to here, those that lead to the default among them.
    size_t casesSoFar;
};

class SwitchBuilder {
public:
    SwitchBuilder(Builder& builder, Value value, BlockId otherwise)
        : builder_(builder), value_(value), otherwise_(otherwise) {}

    void build(std::span<const Range> ranges) {
        if (ranges.size() <= kMostTests)
            return testInTurn(ranges);
        const uint64_t cases = ranges.back().casesSoFar - ranges[0].casesSoFar + 1;
        const uint64_t room = kSparsest * cases + (ranges[0].last - ranges[0].first);
        if (ranges.back().last - ranges[0].first < room)
            return jumpThroughTable(ranges, ranges.back().last < room ? 0 : ranges[0].first);

        const auto gapBefore = [&](size_t index) {
            return ranges[index].first - ranges[index - 1].last;
        };
        size_t split = ranges.size() / 2;
        for (size_t index = ranges.size() / 4; index <= ranges.size() * 3 / 4; ++index)
            split = gapBefore(index) > gapBefore(split) ? index : split;
        const BlockId below = builder_.newBlock();
        const BlockId above = builder_.newBlock();
        builder_.branch(builder_.compare(Condition::Below, value_, constant(ranges[split].first)),
                        below, above);
        builder_.setBlock(below);
        build(ranges.first(split));
        builder_.setBlock(above);
        build(ranges.subspan(split));
    }

private:
    Value constant(uint32_t bits) { return builder_.constant(Type::I32, bits); }
    Value distanceFrom(uint32_t start) {
        return start == 0 ? value_ : builder_.binary(Op::Sub, value_, constant(start));
    }

    void testInTurn(std::span<const Range> ranges) {
        if (ranges.empty())
            builder_.jump(otherwise_);
        for (const Range& range : ranges) {
            const Value isInside =
                range.first == range.last
                    ? builder_.compare(Condition::Equal, value_, constant(range.first))
                    : builder_.compare(Condition::BelowEqual, distanceFrom(range.first),
                                       constant(range.last - range.first));
            const BlockId next = &range == &ranges.back() ? otherwise_ : builder_.newBlock();
            builder_.branch(isInside, range.target, next);
            builder_.setBlock(next);
        }
    }

    void jumpThroughTable(std::span<const Range> ranges, uint32_t start) {
        std::vector<BlockId> targets(size_t{ranges.back().last} - start + 1, otherwise_);
        for (const Range& range : ranges) {
            std::fill_n(targets.begin() + (range.first - start), range.last - range.first + 1,
                        range.target);
        }
        builder_.jumpTable(distanceFrom(start), targets, otherwise_);
    }

    Builder& builder_;
    Value value_;
    BlockId otherwise_;
};

} // namespace

void buildSwitch(Builder& builder, Value value, std::span<const Case> cases, BlockId otherwise) {
    std::vector<Range> ranges;
    for (size_t index = 0; index < cases.size(); ++index) {
        const auto [number, target] = cases[index];
        if (target == otherwise)
            continue;
        if (ranges.empty() || ranges.back().target != target || ranges.back().last + 1 != number)
            ranges.push_back({number, number, target, 0});
        ranges.back().last = number;
        ranges.back().casesSoFar = index + 1;
    }
    const BlockId start = builder.block();
    SwitchBuilder(builder, value, otherwise).build(ranges);
    builder.setBlock(start);
}

} // namespace kalua::backend
