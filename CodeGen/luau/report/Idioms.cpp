// Ways of writing a program that are slow in every tier, as its bytecode shows them.
#include "instrument/SourceNames.h"
#include "report/Findings.h"

namespace kalua::jit {

namespace {

using Kind = Remark::Kind;
using vm::Opcode;

/// How far after an instruction the use of its result is looked for.
constexpr int kFarthestUse = 3;

/// Whether it is `s = s .. x`, for a local `s`.
bool appendsToItself(const vm::Proto* proto, int pc) {
    const vm::Instruction join = proto->instructionAt(pc);
    const int first = vm::writerOf(proto, pc, join.b);
    return join.op == Opcode::Concat && first >= 0 && proto->opcodes[first] == Opcode::Move &&
           proto->code[first].b == join.a;
}

enum class Destination : uint8_t { Key, Piece, Other };

/// Strings that are returned or put in a list are mostly pieces of a longer one.
Destination destinationOf(const vm::Proto* proto, int pc) {
    const int result = proto->code[pc].a;
    for (int later = pc + 1; later <= pc + kFarthestUse && later < std::ssize(proto->code);
         ++later) {
        const vm::Instruction use = proto->instructionAt(later);
        if ((use.op == Opcode::GetIndex || use.op == Opcode::SetIndex) && use.c == result)
            return Destination::Key;
        if (use.op == Opcode::Return && use.a == result)
            return Destination::Piece;
        if (use.op == Opcode::Builtin && vm::calleeAt(proto, later) == "table.insert")
            return Destination::Piece;
    }
    return Destination::Other;
}

Finding explainJoin(const vm::Proto* proto, int pc) {
    if (appendsToItself(proto, pc) && proto->notes[pc].loopDepth > 0) {
        const std::string name = vm::expressionIn(proto, pc, proto->code[pc].b);
        return findingAt(proto, pc, Kind::Allocation,
                         fill("a string is made for each piece that is appended to `$1`", {name}),
                         "if the pieces follow one another in a string, take them with one `sub` "
                         "after the loop; if not, keep them in a list for `table.concat`",
                         gain::kKeptResult)
            .aboutLocal("appending to " + name);
    }
    Finding finding = findingAt(proto, pc, Kind::Allocation, "a string is made each time");
    switch (destinationOf(proto, pc)) {
    case Destination::Key:
        finding.remark.advice = "make each key once and keep it, or use its parts as keys";
        finding.gain = gain::kKeptResult;
        return finding;
    case Destination::Piece:
        finding.remark.advice = "if these strings are only pieces of a longer one, add their parts "
                                "to one list, and join that once with `table.concat`";
        finding.gain = gain::kJoinedOnce;
        return std::move(finding).about("pieces in " + finding.remark.source);
    default: return finding;
    }
}

std::optional<Finding> explainCallee(const vm::Proto* proto, int pc) {
    const std::string callee = vm::calleeAt(proto, pc);
    if (callee == "loadstring")
        return findingAt(proto, pc, Kind::Fallback, "`loadstring` compiles a chunk in each call",
                         "keep the functions in a table by their text, or do the work without one",
                         gain::kKeptResult);
    if (callee == "getfenv" || callee == "setfenv")
        return findingAt(proto, pc, Kind::Fallback,
                         fill("`$1` is a real call that nothing can be moved past, and naming it "
                              "turns off the bytecode's fast builtins and shared closures in the "
                              "whole file",
                              {callee}),
                         "pass a table or use locals in place of the environment",
                         gain::kNoEnvironment);
    return std::nullopt;
}

} // namespace

std::optional<Finding> explainIdiom(const vm::Proto* proto, int pc) {
    if (vm::infoOf(proto->opcodes[pc]).has(vm::trait::kJoins))
        return explainJoin(proto, pc);
    return proto->opcodes[pc] == Opcode::Call ? explainCallee(proto, pc) : std::nullopt;
}

bool isArrayKernel(const vm::Proto* proto, int first, int last) {
    bool computes = false;
    bool stores = false;
    for (int pc = std::max(first, 0); pc <= last; ++pc) {
        const vm::Instruction now = proto->instructionAt(pc);
        const vm::OpcodeInfo& info = vm::infoOf(now.op);
        if (now.op == Opcode::Builtin) {
            const vm::BuiltinInfo& builtin = vm::kBuiltins[vm::BuiltinCall::decode(now).builtin];
            if (builtin.library != "math" && builtin.library != "bit32" &&
                builtin.library != "buffer")
                return false;
            stores |= builtin.name.starts_with("write");
            computes |= builtin.library != "buffer";
            ++pc; // its call
        } else if (now.op == Opcode::Call || now.op == Opcode::SetField ||
                   now.op == Opcode::Return || info.has(vm::trait::kJoins) ||
                   info.d == vm::Wide::TableSite || info.d == vm::Wide::Function ||
                   (now.op == Opcode::Loop && pc == last)) {
            return false;
        }
        stores |= now.op == Opcode::SetIndex;
        computes |= info.a == vm::OperandRole::Write && !vm::symbolOf(info.method).empty();
    }
    return computes && stores;
}

} // namespace kalua::jit
