// The assembly listing: the assembler's log, with labels, branches and remarks put in.
#pragma once

#include "emit/Assembly.h"
#include "emit/CodeLayout.h"
#include "machine/Machine.h"

namespace kalua::backend {

using GapText = std::string (*)(const Gap& gap);

class Listing {
public:
    /// The labels before `entry` are those of the blocks.
    Listing(Compilation& compilation, const MachineFunction& machine, Assembly& assembly,
            GapText gapText, Label entry)
        : compilation_(compilation), machine_(machine), ir_(machine.ir), assembly_(assembly),
          gapText_(gapText), entry_(entry), isOn_(compilation.options.listAssembly) {}

    bool isOn() const { return isOn_; }

    // Only while it is on.
    void addLabel(Label label);
    void addGap(const Gap& gap);
    void addMove(const Move& move);

    // These do nothing while it is off.
    void addLine(uint32_t line);
    /// Adds a remark on a value, if there is one, to the last instruction.
    void annotate(Value floating);
    /// Moves the assembler's log into the listing, with a remark on its last line.
    void flush(std::string_view remark = {});

private:
    std::string labelName(Label label) const;

    Compilation& compilation_;
    const MachineFunction& machine_;
    const Function& ir_;
    Assembly& assembly_;
    GapText gapText_;
    Label entry_;
    bool isOn_;
    uint32_t listedLine_ = 0;
};

} // namespace kalua::backend
