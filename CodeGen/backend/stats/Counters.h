// Named counts that belong to one compilation. To add one, add its row; then
// `counters.add("its.name")` counts, a misspelt name does not compile, and every report shows it.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace kalua::backend {

struct CounterInfo {
    std::string_view name;
    std::string_view description;
};

inline constexpr auto kCounters = std::to_array<CounterInfo>({
    {"loops.total", "loops in the functions compiled, before any is peeled or cloned"},
    {"inlining.dispatchedCallees", "callees inlined at calls that have met several"},
    {"inlining.directReturns", "returns of inlined calls that leave the whole function"},
    {"inlining.expectedResults", "returns that exit, since their caller expects one result"},
    {"inlining.concatHandlers", "`__concat` metamethods that were inlined"},
    {"escape.loopCells", "captured variables that stay in registers around a loop"},
    {"fields.direct", "accesses to a field at a fixed place in its table"},
    {"fields.indirect", "accesses to a field of a known shape that go through a pointer"},
    {"fields.usualSlot", "accesses to a field that many shapes all have in the same slot"},
    {"keys.wholeIndices", "numbers checked once to be whole, for the indices that they lead to"},
    {"keys.searches", "lookups of a computed key that search the table in line"},
    {"folding.instructions", "instructions that folding removed or decided"},
    {"folding.checks", "branches and guards whose outcome was known"},
    {"folding.loads", "loads of what was already in a value"},
    {"linearization.blocksCopied", "hot blocks that were given a cold copy"},
    {"hoisting.instructions", "instructions moved out of loops"},
    {"sinking.instructions", "instructions moved to the one block that uses them"},
    {"rematerialization.copies", "values computed again, or later, so as not to be kept"},
    {"strength.reduced", "products and addresses in loops that became cheaper"},
    {"strength.reciprocalModulos", "remainders by a constant that multiply rather than divide"},
    {"recursion.callsInlined", "calls of a function to itself that became copies of it"},
    {"switches.formed", "chains of tests of one value that became a jump table"},
    {"returns.split", "blocks that return, copied for the paths that make no call"},
    {"regions.count", "affine regions"},
    {"regions.loops", "loops in affine regions"},
    {"regions.depth1", "affine regions whose deepest nest has depth 1"},
    {"regions.depth2", "affine regions whose deepest nest has depth 2"},
    {"regions.depth3", "affine regions whose deepest nest has depth 3"},
    {"regions.depth4", "affine regions whose deepest nest has depth 4"},
    {"regions.depth5", "affine regions whose deepest nest has depth 5"},
    {"regions.depth6plus", "affine regions whose deepest nest has depth 6 or more"},
    {"regions.profitable.count", "profitable regions"},
    {"regions.profitable.loops", "loops in profitable regions"},
    {"regions.profitable.depth1", "profitable regions whose deepest nest has depth 1"},
    {"regions.profitable.depth2", "profitable regions whose deepest nest has depth 2"},
    {"regions.profitable.depth3", "profitable regions whose deepest nest has depth 3"},
    {"regions.profitable.depth4", "profitable regions whose deepest nest has depth 4"},
    {"regions.profitable.depth5", "profitable regions whose deepest nest has depth 5"},
    {"regions.profitable.depth6plus", "profitable regions whose deepest nest has depth 6 or more"},
    {"regions.checksHoisted", "checks of bounds, types and aliasing made before a loop, not in it"},
    {"regions.loopsVersioned", "loops that were given a faster version, vectorized or not"},
    {"regions.loopsVectorized", "loops that were given a vector version"},
    {"scheduler.newPredsAdded",
     "single edges added to a dependence graph whose order is being kept"},
    {"scheduler.topoInits", "times that a topological order was computed from scratch"},
    {"scheduler.blocksReordered", "blocks whose instructions were given a new order"},
    {"select.loadsFolded", "loads that became an operand of their user"},
    {"select.comparesFused", "comparisons fused with a branch, guard or select"},
    {"select.extensionsShared", "zero extensions that share the register of their operand"},
    {"regalloc.moves", "copies between registers that allocation added"},
    {"regalloc.framelessReturns", "returns that are reached without a prologue"},
    {"emit.longBranches", "branches that needed more than their shortest encoding"},
    {"heap.enlargedNurseries", "minor collections that came later, since much survives them"},
    {"heap.tableRevisions", "times that a constructor changed the room that it gives its tables"},
    {"compile.quick", "compilations at the first step, whose code goes on counting"},
    {"compile.full", "compilations with all optimizations"},
    {"compile.abandoned",
     "compilations given up, for lack of memory or since what they used had changed"},
    {"compile.rewalks",
     "loops and calls that the translator went through again, to correct a guess"},
    {"compile.simplified",
     "compilations that ran out of their budget of work, and were done simply"},
    {"compile.faults", "compilations that failed for invalid IR or another fault, and not a limit"},
});

/// Never defined: it is there to be named by the compiler's error.
void noCounterHasThisName();

class Counters {
public:
    /// A row of `kCounters`, looked up while compiling.
    struct Key {
        consteval Key(const char* name) { // NOLINT(google-explicit-constructor)
            while (kCounters[index].name != name)
                if (++index == kCounters.size())
                    noCounterHasThisName();
        }
        size_t index = 0;
    };

    void add(Key key, uint64_t amount = 1) { values_[key.index] += amount; }
    uint64_t operator[](Key key) const { return values_[key.index]; }

    /// Calls `visit(const CounterInfo&, uint64_t)` for every counter.
    template <class Visitor>
    void forEach(Visitor&& visit) const {
        for (size_t index = 0; index < kCounters.size(); ++index)
            visit(kCounters[index], values_[index]);
    }

    Counters& operator+=(const Counters& other) {
        for (size_t index = 0; index < kCounters.size(); ++index)
            values_[index] += other.values_[index];
        return *this;
    }

private:
    std::array<uint64_t, kCounters.size()> values_{};
};

} // namespace kalua::backend
