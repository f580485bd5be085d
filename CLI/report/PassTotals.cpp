#include "report/PassTotals.h"

#include "kalua/CodeGen.h"

namespace kalua::cli {

std::vector<PassTotal> totalsByPass(const LoweringStats& stats) {
    std::vector<PassTotal> totals;
    const auto totalOf = [&](const PassStats& pass) -> PassTotal& {
        const bool isNested = pass.depth > 0;
        const auto known = std::ranges::find_if(totals, [&](const PassTotal& total) {
            return total.isNested == isNested && total.name == pass.name;
        });
        return known != totals.end() ? *known : totals.emplace_back(PassTotal{pass.name, isNested});
    };
    // The sums have every pass, in the order of the longest pipeline.
    for (const PassStats& pass : sumPasses(stats))
        totalOf(pass);
    std::ranges::stable_sort(totals, {}, &PassTotal::isNested);

    double microseconds = 0;
    for (const FunctionStats& function : stats.functions) {
        for (const PassStats& pass : function.passes) {
            PassTotal& total = totalOf(pass);
            ++total.runs;
            total.instructions += int64_t{pass.instructionsAfter} - pass.instructionsBefore;
            total.blocks += int64_t{pass.blocksAfter} - pass.blocksBefore;
            total.irBytes += pass.irBytes;
            total.scratchBytes += pass.scratchBytes;
            total.microseconds += pass.microseconds;
            microseconds += pass.microseconds;
        }
    }
    for (PassTotal& total : totals)
        total.share = microseconds > 0 ? total.microseconds / microseconds : 0;
    return totals;
}

} // namespace kalua::cli
