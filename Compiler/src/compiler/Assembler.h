// Collects one function's instructions, constants and sites, and resolves its jumps.
#pragma once

#include "compiler/Folding.h"

#include <unordered_map>

namespace kalua::vm::compiler {

enum class Label : int32_t {};

class Assembler {
public:
    /// The rest of the function is for its compiler to fill in.
    bytecode::Function function;
    /// Recorded with each instruction.
    syntax::Position position;
    int loopDepth = 0;

    [[nodiscard]] uint32_t size() const { return static_cast<uint32_t>(function.code.size()); }

    void emit(Instruction instruction);
    void emit(Opcode op, int a, int b = 0, int c = 0, int64_t d = 0);
    void emitJump(Opcode op, Label target, int a = 0, int b = 0, int c = 0);

    Label newLabel();
    void bind(Label label);

    /// Marks the last instruction, if it is not before `since` and gives `reg` its value.
    void hintResult(uint32_t since, int reg, TypeHint hint);

    uint32_t constant(const Known& value);
    uint32_t fieldSite(std::string_view name);
    uint32_t importSite(Import import);

    /// Shortens chains of jumps if asked to, drops the instructions that cannot run and the jumps
    /// that go nowhere, and turns labels into distances.
    void finish(bool threadJumps);

private:
    /// Tells 0 from -0, which `==` does not.
    struct SameBits {
        bool operator()(const Known& a, const Known& b) const;
        size_t operator()(const Known& value) const;
    };

    void thread();

    std::vector<int32_t> labels_;
    std::unordered_map<Known, uint32_t, SameBits, SameBits> constantIndices_;
};

} // namespace kalua::vm::compiler
