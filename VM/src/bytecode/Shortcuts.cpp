#include "bytecode/Shortcuts.h"

#include <algorithm>

namespace kalua::vm {

namespace {

struct BuiltinShortcut {
    Builtin builtin;
    uint8_t count;
    Shortcut atCallee;
    Shortcut atConstant;
};

#define KALUA_ROW(builtin, count)                                                                  \
    BuiltinShortcut{Builtin::builtin, count, Shortcut::Fast##builtin##count,                       \
                    Shortcut::KFast##builtin##count},
constexpr std::array kBuiltinShortcuts{KALUA_BUILTIN_SHORTCUTS(KALUA_ROW)};
#undef KALUA_ROW

bool loadsCallee(Instruction load, Instruction builtin) {
    return load.a == builtin.a && (load.op == Opcode::GetImport || load.op == Opcode::GetUpvalue ||
                                   load.op == Opcode::Move);
}

} // namespace

bool hasShortcut(Builtin builtin, size_t arguments) {
    return std::ranges::any_of(
        kBuiltinShortcuts,
        [&](const BuiltinShortcut& row) {
            return row.builtin == builtin && row.count == arguments;
        });
}

void addShortcuts(std::span<Instruction> code, std::span<const InstructionNote> notes) {
    for (size_t pc = 0; pc < code.size(); ++pc) {
        if (code[pc].op == Opcode::Return && code[pc].b == 1)
            setShortcut(code[pc], Shortcut::ReturnOne);
        // A breakpoint goes on the first instruction of a line, so none is passed over.
        const auto isOnItsLine = [&](size_t other) { return notes[other].line == notes[pc].line; };
        if (code[pc].op != Opcode::Builtin || pc == 0 || !loadsCallee(code[pc - 1], code[pc]) ||
            code[pc + 1].c == kMultiple || !isOnItsLine(pc - 1) || !isOnItsLine(pc + 1))
            continue;
        const BuiltinCall call = BuiltinCall::decode(code[pc]);
        for (const BuiltinShortcut& row : kBuiltinShortcuts) {
            if (row.builtin != Builtin{call.builtin} || row.count != call.count)
                continue;
            code[pc - 1].c = static_cast<uint16_t>(code[pc - 1].op);
            setShortcut(code[pc - 1], row.atCallee);
            if (pc >= 2 && code[pc - 2].op == Opcode::LoadK && isOnItsLine(pc - 2))
                setShortcut(code[pc - 2], row.atConstant);
        }
    }
}

std::optional<Shortcut> findVectorShortcut(Opcode op, bool isLeftVector, bool isRightVector) {
    enum Operand : bool { Number, Vector };
#define KALUA_CASE(name, a, b, left, right)                                                        \
    if (op == Opcode::name && isLeftVector == (left) && isRightVector == (right))                  \
        return Shortcut::name##left##right;
    KALUA_VECTOR_SHORTCUTS(KALUA_CASE)
#undef KALUA_CASE
    return std::nullopt;
}

} // namespace kalua::vm
