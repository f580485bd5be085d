#include "graph/Checkpoint.h"

namespace kalua::jit {

Checkpoint::Checkpoint(Graph& g)
    : g_(g), mark_(g.ir.function().mark(g.ir.block())), state_(g.frame.state), open_(g.frame.open),
      pc_(g.frame.pc()), origin_(g.ir.origin()), returnedCount_(g.frame.top->returnedCount),
      stateValues_(g.exits.stateValues()), materializations_(g.objects.history.size()),
      applied_(g.applied) {
    g.code.forEachTable([&](const auto& table) { tableSizes_.push_back(table.size()); });
}

void Checkpoint::rewind() const {
    g_.ir.function().rewind(mark_);
    g_.ir.setOrigin(origin_);
    g_.code.forEachTable([size = tableSizes_.begin()](auto& table) mutable {
        table.erase(table.begin() + static_cast<ptrdiff_t>(*size++), table.end());
    });
    g_.exits.rewind(stateValues_);
    g_.runtime.forgetFresh();
    g_.objects.history.resize(materializations_);
    g_.applied = applied_;

    InlineFrame& top = *g_.frame.top;
    const auto isNew = [&](const Edge& edge) {
        return edge.block == mark_.block || edge.block.index >= mark_.blocks;
    };
    for (std::vector<Edge>& edges : top.edges)
        std::erase_if(edges, isNew);
    std::erase_if(top.returns, isNew);
    top.returnedCount = returnedCount_;
    top.pc = pc_;
    g_.frame.open = open_;
    g_.frame.resume({mark_.block, state_});
}

} // namespace kalua::jit
