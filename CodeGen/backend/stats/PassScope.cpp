#include "Compilation.h"

#include <utility>

namespace kalua::backend {

PassScope::PassScope(Compilation& compilation, std::string_view name) : compilation_(compilation) {
    if (!compilation.options.recordPasses)
        return;
    opened_ = Clock::now();
    std::vector<PassStats>& rows = compilation.result.stats.passes;
    const Function::Size size = compilation.function.measure();
    row_ = rows.size();
    PassStats& row = rows.emplace_back();
    row.index = static_cast<unsigned>(row_);
    row.name = name;
    row.instructionsBefore = size.instructions;
    row.blocksBefore = size.blocks;
    row.irBytes = compilation.function.bytes();
    row.scratchBytes = compilation.scratch.bytesTaken();
    outer_ = std::exchange(compilation.currentPass, this);
    row.depth = outer_ != nullptr ? rows[outer_->row_].depth + 1 : 0;
    started_ = Clock::now();
}

PassScope::~PassScope() {
    if (!compilation_.options.recordPasses)
        return;
    PassStats& row = compilation_.result.stats.passes[row_];
    row.microseconds =
        std::chrono::duration<double, std::micro>(Clock::now() - started_ - nested_).count();
    row.irBytes = compilation_.function.bytes() - row.irBytes;
    row.scratchBytes = compilation_.scratch.bytesTaken() - row.scratchBytes;
    try {
        const Function::Size size = compilation_.function.measure();
        row.instructionsAfter = size.instructions;
        row.blocksAfter = size.blocks;
    } catch (const std::bad_alloc&) {
        // A destructor cannot report it, and a row is not worth the compilation.
        row.instructionsAfter = row.instructionsBefore;
        row.blocksAfter = row.blocksBefore;
    }
    compilation_.currentPass = outer_;
    if (outer_ != nullptr)
        outer_->nested_ += Clock::now() - opened_;
}

} // namespace kalua::backend
