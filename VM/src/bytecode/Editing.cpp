#include "bytecode/Editing.h"

namespace kalua::vm::bytecode {
namespace {

std::vector<bool> findNeeded(std::span<const Instruction> code) {
    std::vector<bool> needed(code.size());
    for (std::vector<size_t> pending{0}; !pending.empty();) {
        const size_t at = pending.back();
        pending.pop_back();
        if (needed[at])
            continue;
        needed[at] = true;
        for (const int32_t offset : successorsOf(code[at]))
            pending.push_back(at + offset);
    }

    size_t nextNeeded = code.size();
    for (size_t at = code.size(); at-- > 0;)
        if (code[at].op == Opcode::Jump && at + 1 + code[at].d <= nextNeeded)
            needed[at] = false;
        else if (needed[at])
            nextNeeded = at;
    return needed;
}

} // namespace

void CodeWriter::reach(size_t place, const InstructionNote& note) {
    for (; reached_ <= place; ++reached_)
        landings_[reached_] = static_cast<uint32_t>(function_.code.size());
    note_ = note;
}

void CodeWriter::emit(Instruction instruction) {
    emitResult(instruction);
    function_.notes.back().result = TypeHint::Any;
}

void CodeWriter::emitResult(Instruction instruction) {
    function_.code.push_back(instruction);
    function_.notes.push_back(note_);
}

void CodeWriter::finish() {
    reach(landings_.size() - 1, {});
    for (int32_t next = 0; Instruction & instruction : function_.code) {
        ++next;
        if (hasJump(instruction.op))
            instruction.d = static_cast<int32_t>(landings_[instruction.d]) - next;
    }
    for (Local& local : function_.locals) {
        // A parameter is in scope in a prologue too.
        local.begin = local.begin == 0 ? 0 : landings_[local.begin];
        local.end = landings_[local.end];
    }
}

void dropUnneeded(Function& function) {
    const std::vector<bool> needed = findNeeded(function.code);
    if (std::ranges::find(needed, false) == needed.end())
        return;
    rewrite(function, [&](CodeWriter& writer, size_t at, Instruction instruction) {
        if (needed[at])
            writer.emitResult(instruction);
    });
}

} // namespace kalua::vm::bytecode
