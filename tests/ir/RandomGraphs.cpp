// Holds the scheduler's incremental topological order to a full sort, on random graphs: an edge is
// refused exactly when a sort from scratch finds a cycle, and the order fits every edge there is.
#include "Expressions.h"
#include "scheduling/DependenceGraph.h"

#include <iostream>

namespace kalua::backend::test {
namespace {

using Edge = std::pair<uint32_t, uint32_t>;

/// Takes away nodes without predecessors, for as long as there are any.
bool canBeSorted(uint32_t nodes, std::vector<Edge> edges) {
    for (size_t before = 0; before != edges.size();) {
        before = edges.size();
        std::vector<bool> waits(nodes);
        for (const Edge& edge : edges)
            waits[edge.second] = true;
        std::erase_if(edges, [&](const Edge& edge) { return !waits[edge.first]; });
    }
    return edges.empty();
}

bool isOrderOf(const DependenceGraph& graph, uint32_t nodes, const std::vector<Edge>& edges) {
    size_t linked = 0;
    for (uint32_t node = 0; node < nodes; ++node) {
        if (graph.order().size() != nodes || graph.order()[graph.placeOf(node)] != node)
            return false;
        linked += graph.predecessors(node).size() + graph.successors(node).size();
    }
    return linked == 2 * edges.size() && std::ranges::all_of(edges, [&](const Edge& edge) {
               return graph.placeOf(edge.first) < graph.placeOf(edge.second);
           });
}

struct Tally {
    uint64_t added = 0;
    uint64_t reordering = 0;
    uint64_t refused = 0;
};

bool check(DependenceGraph& graph, Random random, Tally& tally) {
    const uint32_t nodes = 1 + random.below(40);
    const uint32_t linkedFirst = random.below(2 * nodes);
    std::vector<Edge> edges;
    graph.reset(nodes);
    for (uint32_t attempt = 0; attempt < 4 * nodes; ++attempt) {
        if (attempt == linkedFirst)
            graph.sort();
        const Edge edge{random.below(nodes), random.below(nodes)};
        const bool isNew = std::ranges::find(edges, edge) == edges.end();
        edges.push_back(edge);
        const bool isAcyclic = canBeSorted(nodes, edges);
        if (!isAcyclic || !isNew)
            edges.pop_back();
        if (attempt < linkedFirst) {
            isAcyclic ? graph.link(edge.first, edge.second) : void();
            continue;
        }
        tally.added += isAcyclic && isNew ? 1 : 0;
        tally.refused += isAcyclic ? 0 : 1;
        tally.reordering +=
            isAcyclic && graph.placeOf(edge.first) > graph.placeOf(edge.second) ? 1 : 0;
        if (graph.add(edge.first, edge.second) != isAcyclic || !isOrderOf(graph, nodes, edges))
            return false;
    }
    return true;
}

int run() {
    constexpr uint64_t kGraphs = 1000;
    Arena scratch;
    Counters counters;
    DependenceGraph graph(scratch, counters);
    Tally tally;
    for (uint64_t seed = 0; seed < kGraphs; ++seed) {
        if (!check(graph, {seed}, tally)) {
            std::cout << "seed " << seed << ": the order differs from a full sort\n";
            return 1;
        }
    }
    std::cout << tally.added << " edges added, " << tally.reordering << " against the order; "
              << tally.refused << " refused\n";
    const bool isCounted = counters["scheduler.topoInits"] == kGraphs &&
                           counters["scheduler.newPredsAdded"] == tally.added;
    return isCounted && tally.reordering != 0 && tally.refused != 0 ? 0 : 1;
}

} // namespace
} // namespace kalua::backend::test

int main() {
    return kalua::backend::test::run();
}
