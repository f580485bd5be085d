// Ways of writing a program that are slow in every tier, as its bytecode shows them.
#include "bytecode/Effects.h"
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

/// Whether the instruction is in a loop, and not just on a way out of one.
bool repeats(const vm::Proto* proto, int pc) {
    int next = pc;
    while (proto->opcodes[next] != Opcode::Return && !vm::bytecode::hasJump(proto->opcodes[next]))
        ++next;
    return proto->notes[pc].loopDepth > 0 && proto->opcodes[next] != Opcode::Return;
}

/// Whether an instruction earlier in the same loop gives the register a value that is no join.
bool startsAfresh(const vm::Proto* proto, int pc) {
    for (int earlier = pc - 1;
         earlier >= 0 && proto->notes[earlier].loopDepth >= proto->notes[pc].loopDepth; --earlier) {
        const vm::Instruction now = proto->instructionAt(earlier);
        if (now.a == proto->code[pc].a && now.op != Opcode::Concat &&
            (vm::infoOf(now.op).a == vm::OperandRole::Write || now.op == Opcode::Call))
            return true;
    }
    return false;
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
    if (appendsToItself(proto, pc) && repeats(proto, pc) && !startsAfresh(proto, pc)) {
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
        finding.remark.advice =
            "use its parts as keys: a number as it is, or a table of tables for two";
        finding.gain = gain::kKeptResult;
        return finding;
    case Destination::Piece:
        finding.remark.advice = "if these strings are only pieces of a longer one, add their parts "
                                "to one list, and join that once with `table.concat`";
        finding.gain = gain::kJoinedOnce;
        finding.subject = "pieces in " + finding.remark.source;
        return finding;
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

} // namespace kalua::jit
