// What is derived from a report's rows.
#include "kalua/CodeGen.h"
#include "stats/Counters.h"

#include <algorithm>

namespace kalua {

namespace {

void add(PassStats& total, const PassStats& row) {
    PassStats::forEachField([&]<typename Field>(std::string_view name, Field PassStats::*field) {
        if constexpr (std::is_arithmetic_v<Field>)
            if (name != "index" && name != "depth")
                total.*field += row.*field;
    });
}

/// The sums so far, as a tree of passes and what they asked for.
struct Sum {
    PassStats total;
    std::vector<Sum> nested;

    void list(std::vector<PassStats>& rows) const {
        for (const Sum& sum : nested) {
            rows.push_back(sum.total);
            rows.back().index = static_cast<unsigned>(rows.size() - 1);
            sum.list(rows);
        }
    }
};

/// Adds the rows from `next` on that are nested in `outer`. Functions skip different passes, so a
/// row joins the next of its name, and is put in at that place if there is none.
void addNested(Sum& outer, unsigned depth, const std::vector<PassStats>& rows, size_t& next) {
    for (auto place = outer.nested.begin(); next < rows.size() && rows[next].depth >= depth;) {
        const PassStats& row = rows[next++];
        const auto same = std::find_if(place, outer.nested.end(),
                                       [&](const Sum& sum) { return sum.total.name == row.name; });
        place = same != outer.nested.end()
                    ? same
                    : outer.nested.insert(place, {{.name = row.name, .depth = depth}, {}});
        add(place->total, row);
        addNested(*place++, depth + 1, rows, next);
    }
}

} // namespace

std::vector<PassStats> sumPasses(const LoweringStats& stats) {
    // The function that ran the most passes lays the rows out for the others.
    std::vector<const std::vector<PassStats>*> runs;
    runs.reserve(stats.functions.size());
    for (const FunctionStats& function : stats.functions)
        runs.push_back(&function.passes);
    std::ranges::stable_sort(runs, std::greater(), [](const auto* rows) { return rows->size(); });

    Sum root;
    for (const std::vector<PassStats>* rows : runs) {
        size_t next = 0;
        addNested(root, 0, *rows, next);
    }
    std::vector<PassStats> summed;
    root.list(summed);
    return summed;
}

std::string_view describeCounter(std::string_view name) {
    const auto found = std::ranges::find(backend::kCounters, name, &backend::CounterInfo::name);
    return found != backend::kCounters.end() ? found->description : "";
}

} // namespace kalua
