#include "bytecode/Counters.h"

#include "bytecode/Editing.h"

#include <algorithm>

namespace kalua::vm::bytecode {

namespace {

constexpr int32_t kNoCounter = -1;

/// A counter is repeated if every way to it comes from one counter of its line, past no other that
/// is kept and past no head of a loop. That one has then run at least as often.
std::vector<bool> findRepeated(const Function& function) {
    const std::span<const Instruction> code = function.code;
    // Before each instruction, the counter that was passed last, if all ways agree on it.
    std::vector<std::optional<int32_t>> latest(code.size() + 1);
    latest[0] = kNoCounter;
    for (int32_t at = 0; at < std::ssize(code); ++at)
        if (hasJump(code[at].op) && code[at].d < 0)
            latest[at + 1 + code[at].d] = kNoCounter;

    std::vector<bool> isRepeated(code.size());
    for (int32_t at = 0; at < std::ssize(code); ++at) {
        int32_t counter = latest[at].value_or(kNoCounter);
        if (code[at].op == Opcode::Coverage) {
            isRepeated[at] =
                counter != kNoCounter && function.notes[counter].line == function.notes[at].line;
            counter = isRepeated[at] ? counter : at;
        }
        for (const int32_t offset : successorsOf(code[at])) {
            std::optional<int32_t>& next = latest[at + offset];
            next = next.value_or(counter) == counter ? counter : kNoCounter;
        }
    }
    return isRepeated;
}

} // namespace

std::set<int32_t> countedLines(const Function& function) {
    std::set<int32_t> lines;
    for (size_t at = 0; at < function.code.size(); ++at)
        if (function.code[at].op == Opcode::Coverage)
            lines.insert(function.notes[at].line);
    return lines;
}

void dropRepeatedCounters(Function& function) {
    if (std::ranges::count(function.code, Opcode::Coverage, &Instruction::op) == 0)
        return;
    const std::vector<bool> isRepeated = findRepeated(function);
    rewrite(function, [&](CodeWriter& writer, size_t at, Instruction instruction) {
        if (!isRepeated[at])
            writer.emitResult(instruction);
    });
}

void restoreCountedLines(Function& function, std::set<int32_t> lines) {
    for (const int32_t line : countedLines(function))
        lines.erase(line);
    if (lines.empty())
        return;
    for (const int32_t line : lines) {
        function.code.push_back(makeInstruction(Opcode::Coverage, 0));
        function.notes.push_back({.line = line});
    }
    // No instruction may fall off the end.
    function.code.push_back(makeInstruction(Opcode::Return, 0));
    function.notes.push_back(function.notes.back());
}

} // namespace kalua::vm::bytecode
