// Adding instructions to a function and taking them out, with its jumps and locals kept right.
#pragma once

#include "bytecode/Effects.h"

#include <utility>

namespace kalua::vm::bytecode {

/// Writes a function's code from some other code, whose instructions are its *places*. Jumps and
/// the function's locals name places until `finish`.
class CodeWriter {
public:
    /// `places` counts the end of the code as one.
    CodeWriter(Function& function, size_t places) : function_(function), landings_(places) {}

    /// What follows comes from this place, and has its note.
    void reach(size_t place, const InstructionNote& note);
    /// The `d` of a jump is a place.
    void emit(Instruction instruction);
    /// The same for the one that gives the result which the note has a hint for.
    void emitResult(Instruction instruction);
    void finish();

private:
    Function& function_;
    std::vector<uint32_t> landings_;
    size_t reached_ = 0;
    InstructionNote note_;
};

/// Replaces each instruction with what `replace(writer, index, instruction)` emits. The `d` of a
/// jump is given as a place, and the old code stays readable meanwhile. `prologue` runs once, on
/// entry.
template <typename Replace>
void rewrite(Function& function, Replace replace, std::span<const Instruction> prologue = {}) {
    Function edited;
    edited.locals = std::move(function.locals);
    CodeWriter writer(edited, function.code.size() + 1);
    for (const Instruction instruction : prologue) {
        edited.code.push_back(instruction);
        edited.notes.push_back(function.notes[0]);
        edited.notes.back().result = TypeHint::Any;
    }
    for (size_t index = 0; index < function.code.size(); ++index) {
        Instruction instruction = function.code[index];
        if (hasJump(instruction.op))
            instruction.d += static_cast<int32_t>(index) + 1;
        writer.reach(index, function.notes[index]);
        replace(writer, index, instruction);
    }
    writer.finish();
    function.code = std::move(edited.code);
    function.notes = std::move(edited.notes);
    function.locals = std::move(edited.locals);
}

/// Drops the instructions that cannot run, and the jumps that go nowhere.
void dropUnneeded(Function& function);

} // namespace kalua::vm::bytecode
