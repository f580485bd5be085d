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
    {"folding.instructions", "instructions that folding removed or decided"},
    {"folding.checks", "branches and guards whose outcome was known"},
    {"folding.loads", "loads of what was already in a value"},
    {"linearization.blocksCopied", "hot blocks that were given a cold copy"},
    {"hoisting.instructions", "instructions moved out of loops"},
    {"sinking.instructions", "instructions moved to the one block that uses them"},
    {"strength.reduced", "products and addresses in loops that became cheaper"},
    {"recursion.callsInlined", "calls of a function to itself that became copies of it"},
    {"select.loadsFolded", "loads that became an operand of their user"},
    {"select.comparesFused", "comparisons fused with a branch, guard or select"},
    {"regalloc.moves", "copies between registers that allocation added"},
    {"emit.longBranches", "branches that needed more than their shortest encoding"},
});

class Counters {
public:
    /// A row of `kCounters`, looked up while compiling.
    struct Key {
        consteval Key(const char* name) { // NOLINT(google-explicit-constructor)
            while (kCounters.at(index).name != name) {
                ++index;
            }
        }
        size_t index = 0;
    };

    void add(Key key, uint64_t amount = 1) { values_[key.index] += amount; }
    uint64_t operator[](Key key) const { return values_[key.index]; }

    /// Calls `visit(const CounterInfo&, uint64_t)` for every counter.
    template <class Visitor>
    void forEach(Visitor&& visit) const {
        for (size_t index = 0; index < kCounters.size(); ++index) {
            visit(kCounters[index], values_[index]);
        }
    }

    Counters& operator+=(const Counters& other) {
        for (size_t index = 0; index < kCounters.size(); ++index) {
            values_[index] += other.values_[index];
        }
        return *this;
    }

private:
    std::array<uint64_t, kCounters.size()> values_{};
};

} // namespace kalua::backend
