#include "instrument/Instrumentation.h"

#include "bytecode/Editing.h"
#include "bytecode/Liveness.h"
#include "execution/Errors.h"
#include "execution/Frames.h"
#include "execution/Loader.h"
#include "instrument/SourceNames.h"

namespace kalua::vm {

namespace {

using Counted = Instrumentation::Kind;

bool isCallPrefix(Opcode op) {
    return infoOf(op).has(trait::kCallPrefix);
}

/// What is counted just before instruction `pc`. Nothing may part a prefix from its Call.
std::optional<Counted> countedBefore(std::span<const Instruction> code, size_t pc) {
    const Opcode op = code[pc].op;
    const bool followsPrefix = pc > 0 && isCallPrefix(code[pc - 1].op);
    if (isCallPrefix(op) || (op == Opcode::Call && !followsPrefix))
        return Counted::Call;
    if (infoOf(op).d == Wide::TableSite)
        return Counted::Alloc;
    return infoOf(op).d == Wide::Function ? std::optional(Counted::Closure) : std::nullopt;
}

/// Each new instruction has its Kind in `b`, and the position of the one that it counts.
void insertCounts(bytecode::Function& function, const Instrumentation& wanted) {
    std::vector<Instruction> prologue;
    if (wanted.counts(Counted::Method))
        prologue.push_back(makeInstruction(Opcode::Count, 0, int(Counted::Method)));
    const auto surround = [&](bytecode::CodeWriter& writer, size_t pc, Instruction counted) {
        if (const std::optional<Counted> kind = countedBefore(function.code, pc);
            kind && wanted.counts(*kind))
            writer.emit(makeInstruction(Opcode::Count, 0, int(*kind)));
        writer.emitResult(counted);
        // A `__concat` may give anything.
        if (infoOf(counted.op).has(trait::kJoins) && wanted.counts(Counted::Alloc))
            writer.emit(makeInstruction(Opcode::CountString, counted.a, int(Counted::Alloc)));
    };
    bytecode::rewrite(function, surround, prologue);
}

/// The `what` of the count at `pc`.
std::string subjectOf(const Proto* proto, int pc) {
    switch (static_cast<Counted>(proto->code[pc].b)) {
    case Counted::Method: return nameOf(proto);
    case Counted::Call: return calleeAt(proto, pc + (isCallPrefix(proto->opcodes[pc + 1]) ? 2 : 1));
    case Counted::Closure: return expressionAt(proto, pc + 1);
    default: return proto->opcodes[pc] == Opcode::CountString ? "string" : "table";
    }
}

} // namespace

void Instrumentation::enable(lua_State* L, Kind kind) {
    kinds_ |= 1U << int(kind);
    if ((kind == Kind::Alloc || kind == Kind::TotalSize) && originals.empty())
        wrapLibraries(L, *this);
}

Closure* Instrumentation::load(lua_State* L, bytecode::Module module, std::string_view chunkName,
                               Table* environment) {
    for (bytecode::Function& function : module.functions) {
        insertCounts(function, *this);
        bytecode::findHeldRegisters(module, function);
    }
    Closure* main = loadModule(L, module, chunkName, environment);
    adopt(main->proto, 0);
    return main;
}

// Gives each Count its counter. `column` is where the function is defined.
void Instrumentation::adopt(Proto* proto, int column) {
    for (int pc = 0; pc < std::ssize(proto->code); ++pc) {
        Instruction& instruction = proto->code[pc];
        const InstructionNote& note = proto->notes[pc];
        if (infoOf(proto->opcodes[pc]).d == Wide::Function)
            adopt(proto->siteOf<Proto*>(instruction), note.column);
        if (!infoOf(proto->opcodes[pc]).has(trait::kCounter))
            continue;
        const auto kind = static_cast<Kind>(instruction.b);
        const bool isEntry = kind == Kind::Method;
        instruction.d = indexOf(proto, isEntry ? proto->line : note.line,
                                isEntry ? column : note.column, kind, subjectOf(proto, pc));
    }
}

int32_t Instrumentation::indexOf(const Proto* proto, int line, int column, Kind kind,
                                 std::string_view what) {
    Subject subject{shortSource(proto->source->view()), line, column, kind, std::string(what)};
    if (const auto known = indices_.find(subject); known != indices_.end())
        return known->second;
    counters_.push_back(0);
    return indices_[std::move(subject)] = static_cast<int32_t>(counters_.size() - 1);
}

void Instrumentation::countAtCaller(lua_State* L, Kind kind, std::string_view what,
                                    uint64_t amount) {
    if (!counts(kind))
        return;
    Frame frame = Frame::top(L);
    while (!frame.isBottom() && !frame.isLuau())
        frame.ascend(L);
    if (frame.isBottom() || frame.instruction < 0)
        return;
    const InstructionNote& note = frame.closure->proto->notes[frame.instruction];
    counter(indexOf(frame.closure->proto, note.line, note.column, kind, what)) += amount;
}

} // namespace kalua::vm
