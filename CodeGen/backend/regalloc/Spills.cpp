#include "regalloc/Spills.h"

#include "support/Text.h"

namespace kalua::backend {

void countSpill(Compilation& compilation, const MachineFunction& machine, Value value, Value site,
                Spill::To to, Spill::Cause cause) {
    FunctionStats& stats = compilation.result.stats;
    ++(to == Spill::To::Restore ? stats.spillsToRestore : stats.spillsToSlot);
    if (!compilation.options.recordSpills)
        return;
    const Function& ir = machine.ir;
    const Origin origin = ir[site].origin;
    const NameId variable = ir[value].variable;
    stats.spills.push_back(
        {.line = origin.reportedLine(),
         .variable = variable < ir.names.size() ? ir.names[variable] : std::string(),
         .loopDepth = machine.flow.loopDepth(ir[site].block),
         .to = to,
         .cause = cause});
    compilation.result.spillOrigins.push_back(origin);
    if (compilation.options.mapCode)
        compilation.mapper.addEviction(value, site);
}

void checkFrame(Compilation& compilation, const MachineFunction& machine) {
    compilation.result.stats.maxSpillSlotsUsed = machine.spillBytes / 8;
    const uint64_t frameBytes = uint64_t{machine.ir.reservedBytes} + machine.spillBytes;
    const uint32_t limit =
        machine.isRoutine() ? 0 : std::min(compilation.options.maxFrameBytes, kLargestFrame);
    if (frameBytes > limit) {
        throw LimitError(Failure::RegisterAllocation, "the frame needs " + toChars(frameBytes) +
                                                          " bytes, and the limit is " +
                                                          toChars(limit));
    }
}

void countMoves(Compilation& compilation, const MachineFunction& machine) {
    uint32_t reloads = 0;
    uint32_t copies = 0;
    for (const Move& move : machine.moves) {
        reloads += move.purpose == Move::Purpose::Reload ? 1 : 0;
        copies += move.to.isRegister() && move.from.isRegister() ? 1 : 0;
    }
    compilation.result.stats.reloads += reloads;
    compilation.result.counters.add("regalloc.moves", copies);
}

} // namespace kalua::backend
