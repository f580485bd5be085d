// The assembly listing: the assembler's log, with labels, branches and remarks put in. It is kept
// as text, as the rows of the code map, or as both.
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
          gapText_(gapText), entry_(entry), isOn_(isWanted(compilation.options)) {}

    static bool isWanted(const CompileOptions& options) {
        return options.listAssembly || options.mapCode;
    }
    bool isOn() const { return isOn_; }

    // Only while it is on.
    void addLabel(Label label);
    void addGap(const Gap& gap);
    void addJumpTable(Label table, std::span<const Label> targets);
    void addMove(const Move& move);

    // These do nothing while it is off.
    /// What follows is the code of this instruction.
    void start(Value instruction);
    /// What follows belongs to no instruction.
    void startShared();
    /// Adds a remark on a value, if there is one, to the last instruction.
    void annotate(Value floating);
    /// The last operand of the last instruction is this address.
    void endsInAddress(uint64_t address);
    /// Moves the assembler's log into the listing.
    void flush();

private:
    using Kind = CodeMap::Row::Kind;

    void add(Kind kind, std::string text);
    /// To the last instruction. A value that has no variable is written as an operand.
    void addRemark(std::string_view prefix, Value value, NameId variable);
    std::string labelName(Label label) const;

    Compilation& compilation_;
    const MachineFunction& machine_;
    const Function& ir_;
    Assembly& assembly_;
    GapText gapText_;
    Label entry_;
    bool isOn_;
    uint32_t listedLine_ = 0;
    /// Of the rows to come.
    int id_ = -1;
    int site_ = -1;
};

} // namespace kalua::backend
