// Each value is followed backwards from its uses to its definition. Block by block that would cost
// values x blocks, so the search takes two kinds of stride. A value that is live anywhere in a loop
// that does not define it is live in all of the loop. And if every block between a block and its
// dominator leads to it, as in a chain of diamonds, a value that is live there is live in the whole
// run. Both are contiguous in the block order, so each stride adds one range.
#include "regalloc/Liveness.h"

#include <utility>

namespace kalua::backend {

Liveness::Liveness(const MachineFunction& machine, Arena& scratch)
    : machine_(machine), scratch_(scratch), lives_(scratch.array<Life>(machine.homes.size())),
      runStart_(scratch.array<uint32_t>(machine.blocks.size())),
      visited_(scratch.array<Value>(machine.blocks.size())) {
    values_.reserve(scratch, machine.nodes.size() + machine.phis.size());
    collectUses();
    findRuns();
    ranges_.reserve(scratch, values_.size() * 2);
    for (const Value value : values_)
        buildRanges(value);
}

Span Liveness::extent(uint32_t block) const {
    const Span nodes = machine_.blocks[block].nodes;
    return {readPosition(nodes.begin), readPosition(nodes.end)};
}

/// Calls `visit(value, node, end of the range it needs, whether a register would help)`.
template <class Visitor>
void Liveness::forEachUse(uint32_t block, Visitor&& visit) const {
    const MachineBlock& current = machine_.blocks[block];
    for (uint32_t node = current.nodes.begin; node < current.nodes.end; ++node) {
        for (const MachineOperand& operand : machine_.operandsOf(machine_.nodes[node]))
            if (operand.policy == Policy::State)
                visit(operand.value, node, writePosition(node) + 1, false);
            else if (operand.readsValue())
                visit(operand.value, node, readPosition(node) + 1, !current.cold);
    }
    for (const uint32_t index : current.outgoing) {
        const Edge& edge = machine_.edges[index];
        const MachineBlock& target = machine_.blocks[edge.to];
        for (const Value phi : machine_.phisOf(target)) {
            visit(machine_.inputOf(phi, edge), current.nodes.end - 1, extent(block).end,
                  !current.cold && !target.cold);
        }
    }
}

void Liveness::collectUses() {
    struct HotUse {
        Value value;
        uint32_t node;
    };
    List<HotUse> hot;
    hot.reserve(scratch_, machine_.operands.size() + machine_.phis.size() * 2);

    for (uint32_t block = 0; block < machine_.blocks.size(); ++block) {
        const auto define = [&](Value value, uint32_t position) {
            lives_[value].block = block;
            lives_[value].local = {position, position + 1};
            values_.push(scratch_, value);
        };
        const MachineBlock& current = machine_.blocks[block];
        for (const Value phi : machine_.phisOf(current))
            define(phi, extent(block).begin);
        for (uint32_t node = current.nodes.begin; node < current.nodes.end; ++node)
            if (machine_.nodes[node].result.valid())
                define(machine_.nodes[node].result, writePosition(node));
        forEachUse(block, [&](Value value, uint32_t node, uint32_t end, bool wantsRegister) {
            Life& life = lives_[value];
            if (wantsRegister) {
                ++life.hotUses.end;
                hot.push(scratch_, {value, node});
            }
            if (life.block == block) {
                life.local.end = std::max(life.local.end, end);
            } else if (life.lastDistantUse != kNever &&
                       distantUses_[life.lastDistantUse].block == block) {
                DistantUse& use = distantUses_[life.lastDistantUse];
                use.end = std::max(use.end, end);
            } else if (life.block != kNever) {
                distantUses_.push(
                    scratch_,
                    {block, end, std::exchange(life.lastDistantUse, distantUses_.size())});
            }
        });
    }

    // A counting sort by value, which keeps each value's uses in order.
    hotUses_ = scratch_.array<uint32_t>(hot.size());
    uint32_t next = 0;
    for (Life& life : lives_) {
        life.hotUses.begin = next;
        next += std::exchange(life.hotUses.end, next);
    }
    for (const HotUse& use : hot)
        hotUses_[lives_[use.value].hotUses.end++] = use.node;
}

void Liveness::findRuns() {
    const ControlFlow& flow = machine_.flow;
    const auto leadsForwardUpTo = [&](uint32_t from, uint32_t limit) {
        const MachineBlock& block = machine_.blocks[from];
        return std::ranges::any_of(block.outgoing, [&](uint32_t edge) {
            return machine_.edges[edge].to > from && machine_.edges[edge].to <= limit;
        });
    };
    for (uint32_t block = 1; block < machine_.blocks.size(); ++block) {
        const uint32_t dominator =
            flow.position(flow.immediateDominator(machine_.blocks[block].id));
        uint32_t between = block - 1;
        // Gives up on long searches, which a wide dominator would repeat for each of its children.
        for (int budget = 64; budget > 0 && between > dominator && leadsForwardUpTo(between, block);
             --budget)
            between = std::max(runStart_[between], dominator + 1) - 1;
        runStart_[block] =
            between == dominator && flow.isReducible() ? runStart_[dominator] : block;
    }
}

void Liveness::explore(Value value, uint32_t block, uint32_t end) {
    Life& life = lives_[value];
    if (block == life.block) {
        life.local.end = std::max(life.local.end, end);
        return;
    }
    const ControlFlow& flow = machine_.flow;
    Span blocks{block, block + 1};
    const LoopId loop =
        flow.outermostLoopWithout(machine_.blocks[block].id, machine_.blocks[life.block].id);
    if (loop.valid()) {
        blocks = {flow[loop].begin, flow[loop].end};
        end = extent(blocks.end - 1).end;
    } else if (runStart_[block] <= life.block) {
        life.local.end = std::max(life.local.end, end);
        return;
    }
    const uint32_t first = loop.valid() ? blocks.begin : runStart_[block];
    ranges_.push(scratch_, {extent(first).begin, end});
    if (std::exchange(visited_[blocks.begin], value) == value)
        return;
    if (first != blocks.begin) {
        pending_.push(scratch_, {first, extent(first).end, kNever});
        return;
    }
    for (const Edge& edge : machine_.edgesInto(machine_.blocks[first]))
        if (edge.from < blocks.begin || edge.from >= blocks.end)
            pending_.push(scratch_, {edge.from, extent(edge.from).end, kNever});
}

void Liveness::buildRanges(Value value) {
    Life& life = lives_[value];
    const uint32_t first = ranges_.size();
    ranges_.push(scratch_, {});
    for (uint32_t use = life.lastDistantUse; use != kNever; use = distantUses_[use].previous) {
        explore(value, distantUses_[use].block, distantUses_[use].end);
        while (!pending_.empty()) {
            const DistantUse next = pending_.pop();
            explore(value, next.block, next.end);
        }
    }
    ranges_[first] = life.local;

    uint32_t last = first;
    if (ranges_.size() > first + 1) {
        std::sort(ranges_.begin() + first + 1, ranges_.end(),
                  [](Span a, Span b) { return a.begin < b.begin; });
        for (uint32_t next = first + 1; next < ranges_.size(); ++next)
            if (ranges_[next].begin <= ranges_[last].end)
                ranges_[last].end = std::max(ranges_[last].end, ranges_[next].end);
            else
                ranges_[++last] = ranges_[next];
        ranges_.truncate(last + 1);
    }
    life.ranges = {first, last + 1};
    life.cursor = first;
}

} // namespace kalua::backend
