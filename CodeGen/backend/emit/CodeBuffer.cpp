#include "emit/CodeBuffer.h"

namespace kalua::backend {

CodeBuffer::CodeBuffer(Compilation& compilation, const MachineFunction& machine,
                       asmjit::Arch architecture, GapEncoding gaps, GapText gapText)
    : assembly_(architecture, Listing::isWanted(compilation.options)),
      layout_(gaps, compilation.scratch), entry_(static_cast<uint32_t>(machine.blocks.size())),
      listing_(compilation, machine, assembly_, gapText, entry_), pool_(&compilation.scratch) {
    for (uint32_t label = 0; label <= entry_; ++label)
        newLabel();
}

void CodeBuffer::bind(Label label) {
    layout_.bind(label, assembly_.offset());
    if (listing_.isOn())
        listing_.addLabel(label);
}

void CodeBuffer::addGap(Gap gap) {
    gap.at = assembly_.offset();
    layout_.add(gap);
    if (listing_.isOn())
        listing_.addGap(gap);
}

Label CodeBuffer::poolEntry(uint32_t sizeClass, uint64_t bits) {
    const auto [entry, isNew] = pool_.try_emplace({sizeClass, bits});
    if (isNew)
        entry->second = layout_.addConstant(bits, sizeClass == 16);
    return entry->second;
}

void CodeBuffer::finish(CompileResult& result) {
    listing_.flush();

    // Well within the reach of every call and of the longest branches.
    constexpr uint32_t kLargestCode = 64U << 20;
    const CodeLayout::Result gaps = layout_.finish(assembly_.bytes(), result.code, result.links);
    if (result.code.size() > kLargestCode)
        throw LimitError(Failure::Lowering, "the code is larger than the limit of 64 MB");
    result.stats.asmSize = gaps.bytes;
    result.stats.asmCount = assembly_.instructionCount() + gaps.instructions;
    result.counters.add("emit.longBranches", gaps.longBranches);
}

} // namespace kalua::backend
