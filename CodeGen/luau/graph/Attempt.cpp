#include "graph/Attempt.h"

#include "graph/Values.h"

namespace kalua::jit {

Operand mergeOperands(Graph& g, std::span<BlockId> paths, std::span<const Operand> values,
                      BlockId into, std::span<const Edge> edges) {
    Operand same = values[0];
    bool agree = true;
    for (const Operand& value : values) {
        if (value.form == Form::None)
            return {};
        agree = agree && value.isSame(same);
        same.types |= value.types;
        if (same.form == Form::Whole && value.form == Form::Whole)
            same.range = same.range.with(value.range);
    }
    if (agree)
        return same;

    Operand wide = values[0];
    for (const Operand& value : values)
        wide = widest(wide, value);
    wide.ssa = g.ir.phi(into, machineType(wide.form));
    for (size_t index = 0; index < paths.size(); ++index) {
        const Operand& value = values[index];
        // Boxing reaches a safepoint, which must describe this edge.
        if (!edges.empty() && (value.form == Form::Lanes || value.form == Form::Integer))
            g.frame.state = edges[index].state;
        g.ir.setBlock(paths[index]);
        g.ir.addPhiInput(wide.ssa, convert(g, value, wide));
        paths[index] = g.ir.block();
    }
    return wide;
}

void Join::add(const Operand& value) {
    paths_.push_back(g_.ir.block());
    values_.push_back(value);
}

Operand Join::close() {
    if (paths_.size() == 1) {
        g_.ir.setBlock(paths_[0]);
        return values_[0];
    }
    const BlockId meeting = g_.ir.meetingOf(paths_);
    const Operand merged = mergeOperands(g_, paths_, values_, meeting);
    g_.ir.meetAt(meeting, paths_);
    return merged;
}

void Attempt::require(Ssa condition, Reason reason) {
    if (exits())
        g_.exits.guard(condition, reason);
    else
        prefer(condition);
}

void Attempt::prefer(Ssa condition) {
    VmBuilder& ir = g_.ir;
    if (ir.knownTruth(condition) == true)
        return;
    if (!fallback_.valid())
        fallback_ = onFailure_ == OnFailure::Divert ? ir.nextBlock() : ir.newColdBlock();
    const BlockId next = ir.nextBlock();
    ir.branch(condition, next, fallback_);
    ir.setBlock(next);
}

bool Attempt::enterFallback() {
    if (fallback_.valid())
        g_.ir.setBlock(fallback_);
    return fallback_.valid();
}

Operand Attempt::finish(const std::function<Operand()>& fallback) {
    if (enterFallback())
        join_.add(fallback());
    return join_.close();
}

Operand Attempt::finish(const Operand& value, const std::function<Operand()>& fallback) {
    join_.add(value);
    return finish(fallback);
}

} // namespace kalua::jit
