// Why an object could not be kept in registers, and whether the program could do without it.
#include "execution/Errors.h"
#include "instrument/SourceNames.h"
#include "report/Findings.h"

#include <algorithm>
#include <climits>

namespace kalua::jit {

namespace {

using vm::Opcode;

struct Use {
    /// As a clause about the object; empty if it cannot be told.
    std::string words{};
    /// Something else has it from then on, so it cannot be used again.
    bool givesAway = false;
};

/// What the instruction at `pc` does with an object in these registers.
Use useAt(const vm::Proto* proto, int pc, std::span<const int> registers) {
    const vm::Instruction now = proto->instructionAt(pc);
    const vm::OpcodeInfo& info = vm::infoOf(now.op);
    const auto isIn = [&](int first, int last) {
        return std::ranges::any_of(registers, [&](int reg) { return first <= reg && reg <= last; });
    };
    const bool hasKey = info.indexesRegister() && info.c == vm::OperandRole::Read;
    if (info.method == vm::Metamethod::NewIndex && isIn(now.a, now.a))
        return {fill("is stored in `$1`", {vm::expressionAt(proto, pc)}), true};
    if (hasKey && isIn(now.c, now.c))
        return {fill("is the key of `$1`", {vm::expressionAt(proto, pc)}), true};
    if (hasKey && isIn(now.b, now.b))
        return {fill("has a computed key in `$1`", {vm::expressionAt(proto, pc)})};
    switch (now.op) {
    case Opcode::Builtin: {
        const vm::BuiltinCall call = vm::BuiltinCall::decode(now);
        const bool stores = vm::kBuiltins[call.builtin].changes == vm::Changes::Tables;
        return {fill("is passed to `$1`", {vm::calleeAt(proto, pc)}),
                stores && !isIn(call.loose[0], call.loose[0])};
    }
    case Opcode::Call:
        if (isIn(now.a + vm::kFrameHeader, INT_MAX))
            return {fill("is passed to `$1`", {vm::calleeAt(proto, pc)})};
        return {isIn(now.a, now.a) ? "is called, and not inlined" : ""};
    case Opcode::SetCell:
    case Opcode::SetUpvalueCell: return {"is stored in a captured variable", true};
    case Opcode::IterPrepare:
    case Opcode::IterNext: return {"is iterated over"};
    case Opcode::Return:
        if (isIn(now.a, now.b == vm::kMultiple ? INT_MAX : now.a + now.b - 1))
            return {fill("is returned by `$1`", {vm::nameOf(proto)}), true};
        return {};
    default: return {};
    }
}

Use escapeOf(const Materialization& made, const Position& at) {
    const vm::String* source = at.proto->source;
    std::string line = "line " + std::to_string(at.proto->notes[at.instruction].line);
    if (source != made.origin.proto->source)
        line += " of " + vm::shortSource(source->view());
    Use use;
    switch (made.need) {
    case Need::Instruction: use = useAt(at.proto, at.instruction, made.registers); break;
    case Need::Merge: use = {fill("differs between the paths that meet at $1", {line})}; break;
    case Need::Loop: use = {fill("lasts through the loop at $1", {line})}; break;
    case Need::Frame:
        use = {fill("is running during the call at $1, which is not inlined", {line})};
        break;
    case Need::Other: break;
    }
    if (use.words.empty())
        use.words = fill("is needed whole at $1", {line});
    use.words.insert(0, made.isHeld ? "what holds it " : "it ");
    return use;
}

/// Whether its function returns it or stores it later, which the first need may not show.
bool isGivenAwayLater(const Constructor& origin) {
    const vm::Proto* proto = origin.proto;
    const std::array<int, 1> registers{proto->code[origin.instruction].a};
    for (int pc = origin.instruction + 1; pc < std::ssize(proto->code); ++pc) {
        if (useAt(proto, pc, registers).givesAway)
            return true;
        if (vm::infoOf(proto->opcodes[pc]).a == vm::OperandRole::Write &&
            proto->code[pc].a == registers[0])
            break;
    }
    return false;
}

/// Whether its closures are objects: they share variables, or have more than one value would hold.
bool hasState(const vm::Proto* proto) {
    return proto->captures.size() > 1 || std::ranges::any_of(proto->captures, &vm::Capture::isCell);
}

} // namespace

Finding explainAllocation(const Materialization& made, const Position& escape, bool isInLoop) {
    const vm::Proto* proto = made.origin.proto;
    const int pc = made.origin.instruction;
    const Opcode op = proto->opcodes[pc];
    const bool isClosure = vm::infoOf(op).d == vm::Wide::Function;
    const Use use = op == Opcode::SharedClosure ? Use{"`==` may compare it with the first"}
                                                : escapeOf(made, escape);
    Finding finding = findingAt(
        proto, pc, Remark::Kind::Allocation,
        fill("a $1 is made in every $2, and must be allocated because $3",
             {isClosure ? "closure" : "table", isInLoop ? "iteration" : "call", use.words}));
    const bool isKept = use.givesAway || made.isHeld || isGivenAwayLater(made.origin);
    if (isClosure && !isKept) {
        finding.remark.advice =
            "define the function once, outside, and pass what it captures as arguments";
        finding.gain = gain::kHoistedClosure;
    } else if (isClosure && !hasState(proto->siteOf<vm::Proto*>(proto->code[pc]))) {
        finding.remark.advice =
            "keep what it captures in its place, for one function that is defined outside";
        finding.gain = gain::kHoistedClosure;
        finding.shortLived = pc;
    } else if (isKept) {
        finding.gain = gain::kRuledOut;
    } else {
        finding.remark.advice = "if nothing keeps it, make one table outside, and fill that anew";
        finding.gain = gain::kReusedTable;
        finding.shortLived = pc;
    }
    return std::move(finding).aboutLocal("constructor " + std::to_string(pc));
}

} // namespace kalua::jit
