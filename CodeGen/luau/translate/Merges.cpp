#include "translate/Merges.h"

#include "graph/Attempt.h"

#include <set>

namespace kalua::jit {

namespace {

bool hasSameOutline(const VirtualObject& a, const VirtualObject& b) {
    // A metatable's type decides how the table is allocated, so it must not become uncertain.
    return a.layout == b.layout && a.parts.size() == b.parts.size() &&
           (a.kind != vm::Kind::Table || a.parts[0].isSame(b.parts[0]));
}

using Pick = std::function<Operand(const State&)>;

/// Finds, from the place that `pick` reads, one where some edge has a virtual object and the others
/// do not have it just so. `agreed` are the objects that have been looked through already.
std::optional<Pick> findDiffering(const std::vector<Edge>& edges, const Pick& pick,
                                  std::set<uint32_t>& agreed) {
    const auto isVirtual = [&](const Edge& edge) { return pick(edge.state).isVirtual(); };
    if (std::ranges::none_of(edges, isVirtual))
        return std::nullopt;
    const Operand first = pick(edges[0].state);
    if (!first.isVirtual())
        return pick;
    const uint32_t number = first.object();
    if (!std::ranges::all_of(edges, [&](const Edge& edge) {
            return pick(edge.state).isSame(first) &&
                   hasSameOutline(edge.state.objects.at(number), edges[0].state.objects.at(number));
        }))
        return pick;
    if (!agreed.insert(number).second)
        return std::nullopt;
    for (size_t part = 0; part < edges[0].state.objects.at(number).parts.size(); ++part)
        if (auto inner = findDiffering(
                edges, [=](const State& from) { return from.objects.at(number).parts[part]; },
                agreed))
            return inner;
    return std::nullopt;
}

bool materializeDiffering(Graph& g, WorkBudget& budget, std::vector<Edge>& edges) {
    FrameState& frame = g.frame;
    if (std::ranges::all_of(edges, [](const Edge& edge) { return edge.state.objects.empty(); }))
        return false;
    budget.spend(g, edges[0].state, edges.size());
    std::set<uint32_t> agreed;
    for (size_t slot = 0; slot < edges[0].state.slots.size(); ++slot) {
        const std::optional<Pick> pick = findDiffering(
            edges, [slot](const State& from) { return from.slots[slot]; }, agreed);
        if (!pick)
            continue;
        for (Edge& edge : edges) {
            std::swap(frame.state, edge.state);
            g.ir.setBlock(edge.block);
            g.objects.materialize((*pick)(frame.state), Need::Merge);
            edge.block = g.ir.block();
            std::swap(frame.state, edge.state);
        }
        return true;
    }
    return false;
}

} // namespace

void merge(Graph& g, WorkBudget& budget, std::vector<Edge> edges) {
    VmBuilder& ir = g.ir;
    FrameState& frame = g.frame;
    frame.isReachable = true;
    if (edges.size() == 1) {
        ir.setBlock(edges[0].block);
        frame.state = std::move(edges[0].state);
        return;
    }
    for (Edge& edge : edges) {
        expect(edge.state.slots.size() == edges[0].state.slots.size(),
               "edges differ in their slots");
        dropUnreachableObjects(edge.state);
    }
    while (materializeDiffering(g, budget, edges)) {
    }

    std::vector<BlockId> paths(edges.size());
    std::ranges::transform(edges, paths.begin(), &Edge::block);
    const BlockId meeting = ir.meetingOf(paths);
    std::vector<Operand> values(edges.size());

    State merged = edges[0].state;
    for (const Edge& edge : std::span(edges).subspan(1))
        merged.unmetered += edge.state.unmetered;
    merged.unmetered /= std::ssize(edges);
    const auto mergeInto = [&](Operand& into, const auto& pick) {
        for (size_t index = 0; index < edges.size(); ++index)
            values[index] = pick(edges[index].state);
        into = mergeOperands(g, paths, values, meeting, edges);
    };
    for (size_t slot = 0; slot < merged.slots.size(); ++slot)
        mergeInto(merged.slots[slot], [&](const State& from) { return from.slots[slot]; });
    for (auto& entry : merged.objects)
        for (size_t part = 0; part < entry.second.parts.size(); ++part)
            mergeInto(entry.second.parts[part],
                      [&](const State& from) { return from.objects.at(entry.first).parts[part]; });
    ir.meetAt(meeting, paths);
    frame.state = std::move(merged);
}

} // namespace kalua::jit
