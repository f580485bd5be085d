// Each loop gets a limit: the depth of the deepest loop that cannot be in one region with it. A
// call or an uncounted exit sets it to the loop's own depth; an index or a bound, to the depth at
// which it is erratic. A loop heads a region if all the limits in its nest are below its depth, and
// its parent heads none.
#include "regions/Regions.h"

#include "passes/Effects.h"

#include <unordered_set>

namespace kalua::backend {
namespace {

constexpr double kFewTrips = 8;

struct RegionCounters {
    Counters::Key count;
    Counters::Key loops;
    std::array<Counters::Key, 6> byDepth;
};

constexpr RegionCounters kAllRegions{"regions.count",
                                     "regions.loops",
                                     {"regions.depth1", "regions.depth2", "regions.depth3",
                                      "regions.depth4", "regions.depth5", "regions.depth6plus"}};
constexpr RegionCounters kProfitableRegions{
    "regions.profitable.count",
    "regions.profitable.loops",
    {"regions.profitable.depth1", "regions.profitable.depth2", "regions.profitable.depth3",
     "regions.profitable.depth4", "regions.profitable.depth5", "regions.profitable.depth6plus"}};

class RegionFinder {
public:
    RegionFinder(const Function& function, const ControlFlow& flow, Arena& scratch)
        : function_(function), flow_(flow), induction_(function, flow, scratch),
          facts_(scratch.array<LoopFacts>(flow.loops().size())),
          nests_(scratch.array<Nest>(flow.loops().size())) {}

    std::span<LoopFacts> run(Counters& counters) {
        for (LoopId loop(0); loop < facts_.size(); ++loop.index)
            examineLoop(loop);
        for (const BlockId block : flow_.order())
            if (flow_.loopOf(block).valid() && !flow_.isCold(block))
                examineBlock(block);
        for (size_t loop = facts_.size(); loop-- > 0;)
            addToParent(LoopId(loop));
        for (LoopId loop(0); loop < facts_.size(); ++loop.index)
            assignRegion(loop);
        count(counters);
        return facts_;
    }

private:
    /// A loop with those inside it.
    struct Nest {
        uint32_t limit = 0;
        uint32_t loops = 1;
        uint32_t height = 1;
        /// The depth of the deepest loop that changes what a load gives.
        uint32_t loadsChange = 0;
        bool stores = false;
        bool isLong = false;
    };

    bool isExcluded(LoopId loop) const { return nests_[loop].limit >= flow_[loop].depth; }

    /// The obstacle applies if the limit keeps the loop itself out of every region.
    void restrict(LoopId loop, uint32_t limit, const Obstacle& obstacle) {
        if (!isExcluded(loop) && limit >= flow_[loop].depth)
            facts_[loop].obstacle = obstacle;
        nests_[loop].limit = std::max(nests_[loop].limit, limit);
    }

    void examineLoop(LoopId loop) {
        LoopFacts& facts = facts_[loop];
        const BlockId header = flow_[loop].header;
        facts.origin = function_[function_.terminator(header)].origin;
        if (flow_.isCold(header))
            return restrict(loop, flow_[loop].depth, {"the loop is expected to run rarely"});
        facts.counting = induction_.count(loop);
        if (!facts.counting) {
            return restrict(loop, flow_[loop].depth,
                            {"the number of iterations is not known when the loop starts"});
        }
        facts.origin = function_[facts.counting->branch].origin;
        facts.isShort = facts.counting->mostTrips.value_or(kFewTrips + 1) <= kFewTrips;
        nests_[loop].isLong = !facts.isShort;
        nests_[loop].limit = facts.counting->erratic;
    }

    void examineBlock(BlockId block) {
        const LoopId loop = flow_.loopOf(block);
        for (const Value value : function_[block].instructions) {
            const Instruction& instruction = function_[value];
            if (isExcluded(loop))
                return;
            if (instruction.is(OpInfo::kCall) && !instruction.isPure) {
                restrict(loop, flow_[loop].depth,
                         {"the loop makes a call whose effects are not known", instruction.origin});
            } else if ((instruction.op == Op::Load || instruction.op == Op::Store) &&
                       !isBookkeeping(function_, instruction)) {
                examineAccess(loop, value);
            }
        }
    }

    void examineAccess(LoopId loop, Value value) {
        const Instruction& access = function_[value];
        const std::span<const Value> address = addressOf(access);
        uint32_t erratic = erraticAsBase(address[0], access.block, 0);
        if (address.size() == 2)
            erratic = std::max(erratic, induction_.variationOf(address[1], access.block).erratic);
        restrict(
            loop, erratic,
            {"an index does not go up or down by a fixed amount in each iteration", access.origin});
        Nest& nest = nests_[loop];
        if (access.op == Op::Store) {
            nest.stores = true;
        } else if (nest.loadsChange < flow_[loop].depth) {
            nest.loadsChange =
                std::max(nest.loadsChange, induction_.variationOf(value, access.block).changes);
        }
    }

    /// The array itself may be any, such as a row that was just loaded; what is added to it counts.
    uint32_t erraticAsBase(Value base, BlockId user, int depth) {
        constexpr int kLongestSum = 4;
        const Instruction& sum = function_[induction_.hotValue(base)];
        if (sum.op != Op::Add || depth == kLongestSum)
            return 0;
        const Op first = function_[sum.operands[0]].op;
        const uint32_t array = first == Op::ShiftLeft || first == Op::Mul ? 1 : 0;
        return std::max(erraticAsBase(sum.operands[array], user, depth + 1),
                        induction_.variationOf(sum.operands[1 - array], user).erratic);
    }

    void addToParent(LoopId loop) {
        const LoopId parent = flow_[loop].parent;
        if (!parent.valid() || flow_.isCold(flow_[loop].header))
            return;
        const Nest& inner = nests_[loop];
        restrict(parent, inner.limit,
                 {isExcluded(loop) ? "a loop inside it is not an affine loop"
                                   : "it changes a bound or an index of a loop inside it other "
                                     "than by a fixed amount"});
        Nest& outer = nests_[parent];
        outer.loops += inner.loops;
        outer.height = std::max(outer.height, inner.height + 1);
        outer.loadsChange = std::max(outer.loadsChange, inner.loadsChange);
        outer.stores |= inner.stores;
        outer.isLong |= inner.isLong;
    }

    void assignRegion(LoopId loop) {
        if (isExcluded(loop))
            return;
        LoopFacts& facts = facts_[loop];
        const LoopId parent = flow_[loop].parent;
        facts.region =
            parent.valid() && facts_[parent].region.valid() ? facts_[parent].region : loop;
        const Nest& nest = nests_[facts.region];
        if (!nest.stores) {
            facts.obstacle = {"the loop stores nothing; a sum or a search keeps its order, so that "
                              "the result stays the same"};
        } else if (nest.loadsChange < flow_[facts.region].depth) {
            facts.obstacle = {"the loop reads no array or buffer"};
        } else if (facts.isShort) {
            facts.obstacle = {"the loop runs 8 times or fewer"};
        }
        facts.isProfitable =
            nest.stores && nest.isLong && nest.loadsChange >= flow_[facts.region].depth;
    }

    // Backwards, because a client that enters a nest in the middle puts the partial copies first.
    void count(Counters& counters) {
        std::unordered_set<uint32_t> counted;
        for (size_t index = facts_.size(); index-- > 0;) {
            const LoopId loop(index);
            const uint32_t source = function_[flow_[loop].header].sourceLoop;
            if (source != 0 && !counted.insert(source).second)
                continue;
            if (facts_[loop].region != loop)
                continue;
            for (const RegionCounters* keys : {&kAllRegions, &kProfitableRegions}) {
                if (keys == &kAllRegions || facts_[loop].isProfitable) {
                    counters.add(keys->count);
                    counters.add(keys->loops, nests_[loop].loops);
                    counters.add(
                        keys->byDepth[std::min<size_t>(nests_[loop].height, keys->byDepth.size()) -
                                      1]);
                }
            }
        }
    }

    const Function& function_;
    const ControlFlow& flow_;
    Induction induction_;
    std::span<LoopFacts> facts_;
    std::span<Nest> nests_;
};

} // namespace

bool isBookkeeping(const Function& function, const Instruction& access) {
    const Op base = function[addressOf(access)[0]].op;
    return function.isManaged() &&
           (base == Op::Context || base == Op::Global || base == Op::Outgoing);
}

std::span<LoopFacts> findRegions(const Function& function, const ControlFlow& flow,
                                 Counters& counters, Arena& scratch) {
    return RegionFinder(function, flow, scratch).run(counters);
}

} // namespace kalua::backend
