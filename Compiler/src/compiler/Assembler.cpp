#include "compiler/Assembler.h"

#include "bytecode/Counters.h"
#include "bytecode/Editing.h"

#include <algorithm>

namespace kalua::vm::compiler {
namespace {

std::string_view bytesOf(const Known& value) {
    return std::visit(
        []<typename T>(const T& held) -> std::string_view {
            if constexpr (std::is_same_v<T, std::string_view>)
                return held;
            else
                return {reinterpret_cast<const char*>(&held), std::is_empty_v<T> ? 0 : sizeof(T)};
        },
        value);
}

} // namespace

bool Assembler::SameBits::operator()(const Known& a, const Known& b) const {
    return a.index() == b.index() && bytesOf(a) == bytesOf(b);
}

size_t Assembler::SameBits::operator()(const Known& value) const {
    return std::hash<std::string_view>{}(bytesOf(value));
}

void Assembler::emit(Instruction instruction) {
    function.code.push_back(instruction);
    function.notes.push_back({.line = position.line,
                              .column = static_cast<uint16_t>(std::min(position.column, 65535)),
                              .loopDepth = static_cast<uint8_t>(std::min(loopDepth, 255))});
}

void Assembler::emit(Opcode op, int a, int b, int c, int64_t d) {
    emit(makeInstruction(op, a, b, c, d));
}

void Assembler::emitJump(Opcode op, Label target, int a, int b, int c) {
    emit(op, a, b, c, static_cast<int32_t>(target));
}

Label Assembler::newLabel() {
    labels_.push_back(0);
    return static_cast<Label>(labels_.size() - 1);
}

void Assembler::bind(Label label) {
    labels_[static_cast<size_t>(label)] = static_cast<int32_t>(size());
}

void Assembler::hintResult(uint32_t since, int reg, TypeHint hint) {
    if (hint == TypeHint::Any || size() == since)
        return;
    uint32_t at = size() - 1;
    const auto mark = [&](bool givesValue) {
        if (givesValue)
            function.notes[at].result = hint;
        return givesValue && at-- > since;
    };
    // A call's result may be moved to its target, and may come from a Builtin.
    const Instruction last = function.code[at];
    if (last.a != reg)
        return;
    if (infoOf(last.op).a == OperandRole::Write || last.op == Opcode::Vararg) {
        if (!mark(true) || last.op != Opcode::Move || function.code[at].a != last.b)
            return;
    }
    if (mark(function.code[at].op == Opcode::Call && function.code[at].c != 0))
        mark(function.code[at].op == Opcode::Builtin);
}

uint32_t Assembler::constant(const Known& value) {
    const auto [entry, isNew] = constantIndices_.try_emplace(value, function.constants.size());
    if (isNew)
        std::visit(
            [&]<typename T>(const T& held) {
                using Owned =
                    std::conditional_t<std::is_same_v<T, std::string_view>, std::string, T>;
                function.constants.emplace_back(std::in_place_type<Owned>, held);
            },
            value);
    return entry->second;
}

uint32_t Assembler::fieldSite(std::string_view name) {
    function.fieldSites.push_back(constant(name));
    return function.fieldSites.size() - 1;
}

uint32_t Assembler::importSite(Import import) {
    function.importPaths.push_back(
        {constant(import.global),
         import.member.empty() ? -1 : static_cast<int32_t>(constant(import.member))});
    return function.importPaths.size() - 1;
}

void Assembler::finish(bool threadJumps) {
    for (int32_t at = 0; Instruction & instruction : function.code) {
        ++at;
        if (bytecode::hasJump(instruction.op))
            instruction.d = labels_[instruction.d] - at;
    }
    if (threadJumps)
        thread();
    std::set<int32_t> lines = bytecode::countedLines(function);
    bytecode::dropUnneeded(function);
    bytecode::dropRepeatedCounters(function);
    bytecode::restoreCountedLines(function, std::move(lines));
}

/// Going backward, each target has been shortened already. A jump to a Loop stays as it is, so that
/// a loop has one back edge.
void Assembler::thread() {
    for (uint32_t at = size(); at-- > 0;) {
        Instruction& jump = function.code[at];
        if (!bytecode::hasJump(jump.op) || jump.d < 0 || jump.op == Opcode::ForPrepare)
            continue;
        const uint32_t target = at + 1 + jump.d;
        const Instruction next = function.code[target];
        if (next.op == Opcode::Jump) {
            jump.d += 1 + next.d;
        } else if (next.op == Opcode::Return && jump.op == Opcode::Jump) {
            jump = next;
            function.notes[at] = function.notes[target];
        }
    }
}

} // namespace kalua::vm::compiler
