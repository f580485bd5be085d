// One function's code as it is written. Instructions go to the assembler; labels, gaps and
// constants, which it never sees, go to the layout; and the listing hears of them all.
#pragma once

#include "emit/Listing.h"

#include <map>

namespace kalua::backend {

class CodeBuffer {
public:
    /// The first labels are those of the blocks, by position.
    CodeBuffer(Compilation& compilation, const MachineFunction& machine, asmjit::Arch architecture,
               GapEncoding gaps, GapText gapText);

    Assembly& assembly() { return assembly_; }
    Listing& listing() { return listing_; }

    Label entry() const { return entry_; }
    Label newLabel() { return layout_.newLabel(); }
    /// A new label, bound but not listed.
    Label here() {
        const Label label = newLabel();
        layout_.bind(label, assembly_.offset());
        return label;
    }
    void bind(Label label);
    void addGap(Gap gap);
    void jump(Label target) { addGap({.kind = Gap::Kind::Jump, .target = target}); }

    /// The label of a constant after the code, of which `size` bytes are read.
    Label pooledConstant(uint64_t bits, uint32_t size) {
        return poolEntry(std::max(size, 8U), bits);
    }
    /// Addresses are kept apart, lest one that happens to equal a constant change the pool's size.
    Label pooledAddress(uint64_t bits) { return poolEntry(0, bits); }
    Label jumpTable(std::span<const Label> targets) { return layout_.addJumpTable(targets); }

    /// Fills the result's code and its sizes.
    void finish(CompileResult& result);
    /// After `finish`.
    uint32_t offsetOf(Label label) const { return layout_.offsetOf(label); }

private:
    Label poolEntry(uint32_t sizeClass, uint64_t bits);

    Assembly assembly_;
    CodeLayout layout_;
    Label entry_;
    Listing listing_;
    std::pmr::map<std::pair<uint32_t, uint64_t>, Label> pool_;
};

} // namespace kalua::backend
