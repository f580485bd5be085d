// The remarks of a run. An exit or a slow path is worded when it happens, while the values that
// caused it are at hand.
#include "execution/Operations.h"
#include "instrument/SourceNames.h"
#include "report/Findings.h"

#include <cmath>

namespace kalua::jit {

namespace {

using Kind = Remark::Kind;
using vm::Opcode;
using vm::Value;

/// "a string", or "nil".
std::string typeOf(const lua_State* L, Value value) {
    const std::string_view name = L->global->names.types[vm::typeOf(value)]->view();
    return value.isNil() ? "nil" : fill(vm::isInteger(value) ? "an $1" : "a $1", {name});
}

std::vector<int> registersRead(const vm::Proto* proto, int pc) {
    const vm::Instruction now = proto->code[pc];
    const vm::OpcodeInfo& info = vm::infoOf(proto->opcodes[pc]);
    std::vector<int> registers;
    for (const auto& [role, index] : {std::pair{info.a, now.a}, {info.b, now.b}, {info.c, now.c}})
        if (role == vm::OperandRole::Read)
            registers.push_back(index);
    return registers;
}

bool isAccess(Opcode op) {
    return vm::infoOf(op).indexesRegister();
}

Finding notANumber(const lua_State* L, const Position& at, int pc, Kind kind, int reg,
                   Value value) {
    const std::string name = vm::expressionIn(at.proto, pc, reg);
    // Numbers are only the first guess, and the next version knows better.
    if (value.isVector())
        return findingAt(
            at.proto, pc, kind,
            fill("`$1` was a vector, where native code expects a number", {name}),
            kind == Kind::Exit ? "" : fill("keep `$1` a vector, and annotate it so", {name}),
            kind == Kind::Exit ? 0 : gain::kOneType);
    const char* advice = "keep `$1` to one type, or handle each type in a function of its own";
    if (value.isString())
        advice = "keep `$1` a number: convert it with `tonumber` once, where it is made";
    return findingAt(at.proto, pc, kind,
                     fill("`$1` changed type: it was $2, where native code expects a number",
                          {name, typeOf(L, value)}),
                     fill(advice, {name}), gain::kOneType);
}

Finding notATable(const lua_State* L, const Position& at, int pc, Kind kind, Value value) {
    return findingAt(
        at.proto, pc, kind,
        fill("`$1` was $2, where native code expects a table",
             {vm::expressionIn(at.proto, pc, at.proto->code[pc].b), typeOf(L, value)}));
}

std::optional<Finding> explainTypeExit(const lua_State* L, const Position& at) {
    const vm::Proto* proto = at.proto;
    const int pc = at.instruction;
    if (isAccess(proto->opcodes[pc])) {
        if (const Value object = L->base[proto->code[pc].b]; !object.isTable())
            return notATable(L, at, pc, Kind::Exit, object);
        const std::string access = vm::expressionAt(proto, pc);
        return findingAt(proto, pc, Kind::Exit, fill("`$1` was nil or changed type", {access}),
                         fill("keep `$1` to one type", {access}), gain::kNoExits);
    }
    const vm::OpcodeInfo& info = vm::infoOf(proto->opcodes[pc]);
    const bool computes = info.a == vm::OperandRole::Write && info.b == vm::OperandRole::Read &&
                          (info.c == vm::OperandRole::Read || info.d == vm::Wide::Constant) &&
                          (proto->feedback[pc] & vm::feedback::kVector) == 0;
    for (const int reg : computes ? registersRead(proto, pc) : std::vector<int>())
        if (!L->base[reg].isNumber())
            return notANumber(L, at, pc, Kind::Exit, reg, L->base[reg]);
    return std::nullopt;
}

Finding explainOperator(lua_State* L, const HelperOperands& operands, const Position& at) {
    const int pc = at.instruction;
    const Value left{operands[0]};
    const Value right{operands[1]};
    const auto method = static_cast<vm::Metamethod>(operands[2]);
    const auto say = [&](std::string message, const std::string& advice = {}) {
        return findingAt(at.proto, pc, Kind::Fallback, std::move(message), advice,
                         advice.empty() ? 0 : gain::kNoMetamethod);
    };
    if (left.isNumber() && right.isNumber())
        return say("a NaN is checked out of line");
    if (!vm::metamethod(*L->global, left, method).isNil() ||
        !vm::metamethod(*L->global, right, method).isNil())
        return say(fill("the metamethod `$1` is called out of line",
                        {vm::kMetamethodNames[static_cast<size_t>(method)]}),
                   "call a plain function, which can be inlined");
    const bool compares = vm::infoOf(at.proto->opcodes[pc]).a == vm::OperandRole::Read;
    if (compares && !left.isNumber() && !right.isNumber())
        return say(
            fill("comparing $1 with $2 is done out of line", {typeOf(L, left), typeOf(L, right)}));
    // With a constant on one side, the one register is to blame.
    const std::vector<int> registers = registersRead(at.proto, pc);
    return notANumber(L, at, pc, Kind::Fallback, left.isNumber() ? registers.back() : registers[0],
                      left.isNumber() ? right : left);
}

bool isSmallIndex(double key) {
    constexpr double kLargest = 256;
    return key >= 1 && key <= kLargest && key == std::floor(key);
}

Finding explainAccess(lua_State* L, Helper helper, const HelperOperands& operands,
                      const Position& at) {
    const int pc = at.instruction;
    const Value object{operands[0]};
    if (!object.isTable())
        return notATable(L, at, pc, Kind::Fallback, object);
    const std::string access = vm::expressionAt(at.proto, pc);
    const std::string table = vm::expressionIn(at.proto, pc, at.proto->code[pc].b);
    // The advice names the table, and one change to that mends all its accesses.
    const auto say = [&](std::string_view message, std::string_view advice = {}, double gain = 0) {
        const std::string change = fill(advice, {table});
        return findingAt(at.proto, pc, Kind::Fallback, fill(message, {access}), change, gain)
            .aboutLocal(change + table);
    };
    const bool stores = helper == Helper::SetField || helper == Helper::SetIndex;
    const auto handler = stores ? vm::Metamethod::NewIndex : vm::Metamethod::Index;
    // It need not be called, as when the key is there.
    if (vm::metamethod(*L->global, object, handler).isFunction())
        return say(stores ? "`$1` goes out of line, since the table has a `__newindex` function"
                          : "`$1` goes out of line, since the table has an `__index` function",
                   stores ? "use a plain table, and call a function where one is needed"
                          : "use a plain table, or one with a table as `__index`",
                   gain::kNoMetamethod);

    const vm::Table* receiver = object.asTable();
    const int maker = vm::writerOf(at.proto, pc, at.proto->code[pc].b);
    const bool isNew = maker >= 0 && vm::infoOf(at.proto->opcodes[maker]).d == vm::Wide::TableSite;
    if (helper == Helper::GetIndex || helper == Helper::SetIndex) {
        const Value key{operands[1]};
        const bool joinsSet = stores && Value{operands[2]} == Value::boolean(true);
        if (joinsSet && isNew && !key.isNumber()) {
            Finding finding = say("`$1` fills a set that starts empty each time, and must grow",
                                  "if nothing keeps `$1`, make it once outside, and `table.clear` "
                                  "it here",
                                  gain::kClearedSet);
            finding.shortLived = maker;
            return finding;
        }
        if (!key.isNumber())
            return say("`$1` goes by hash, since its key is no number");
        if (stores && key.asNumber() == std::max(receiver->arrayEnd, 1U))
            return say("`$1` grows the array");
        return outsideArray(
            at.proto, pc,
            receiver->metatable == nullptr &&
                (isIndexedByCounter(at.proto, pc) || (joinsSet && isSmallIndex(key.asNumber()))));
    }
    const auto& site = *reinterpret_cast<const vm::FieldSite*>(operands[1]);
    const bool adds = stores && receiver->shape->find(site.name) < 0;
    const bool addsAfterKeys = adds && receiver->hash != nullptr && receiver->hash->used != 0;
    if (addsAfterKeys && isNew)
        return say("`$1` goes by hash, since the table had got other keys first",
                   "give the table its named fields before any computed key",
                   gain::kWholeConstructor);
    if (receiver->shape->isOpen || addsAfterKeys)
        return say("`$1` goes by hash, since the table is also used as a map");
    if (adds)
        return say("`$1` adds a field, for which the table must grow",
                   "name all its fields in the table's constructor, with `nil` for those to come",
                   gain::kWholeConstructor);
    return say("`$1` misses its cache, since the table's layout or class keeps changing");
}

} // namespace

Finding explainExit(const lua_State* L, const NativeCode& code, const SafepointInfo& exit) {
    const Position at = code.position(exit.position);
    const int pc = exit.blamed;
    std::optional<Finding> remark;
    if (exit.reason == Reason::Type && pc == at.instruction)
        remark = explainTypeExit(L, at);
    if (remark)
        return *remark;
    const auto isOutgrown = [](const Assumption& assumed) {
        return assumed.kind == Assumption::Kind::InlineSlots && vm::mayBeOutgrown(assumed.layout);
    };
    if (const auto failed = std::ranges::find_if(code.assumptions, isOutgrown);
        exit.reason == Reason::Invalidated && failed != code.assumptions.end())
        return findingAt(failed->wantedBy, failed->instruction, Kind::Exit,
                         fill("`$1` now goes through a pointer, since a table with such fields has "
                              "outgrown the room that it was made with",
                              {vm::expressionAt(failed->wantedBy, failed->instruction)}),
                         "name all its fields in the table's constructor", gain::kNoExits);

    const Opcode op = at.proto->opcodes[pc];
    std::string message(describe(exit.reason));
    if (op == Opcode::Call || op == Opcode::Builtin)
        message += fill(", calling `$1`", {vm::calleeAt(at.proto, pc)});
    else if (isAccess(op) || vm::infoOf(op).method == vm::Metamethod::Index)
        message += fill(", at `$1`", {vm::expressionAt(at.proto, pc)});
    if (exit.reason != Reason::Invalidated && exit.reason != Reason::Constant)
        return findingAt(at.proto, pc, Kind::Exit, std::move(message));
    return findingAt(at.proto, pc, Kind::Exit, std::move(message),
                     "set up classes, globals and environments before the hot code, and leave them "
                     "be",
                     gain::kNoExits);
}

Finding explainFallback(lua_State* L, Helper helper, const HelperOperands& operands,
                        const Position& position) {
    const int pc = position.instruction;
    const std::string subject = helper == Helper::ResolveCallable
                                    ? vm::calleeAt(position.proto, pc)
                                    : vm::expressionAt(position.proto, pc);
    const auto say = [&](std::string_view message, std::string_view advice) {
        return findingAt(position.proto, pc, Kind::Fallback, fill(message, {subject}),
                         fill(advice, {subject}), gain::kNoMetamethod);
    };
    switch (helper) {
    case Helper::Arithmetic:
    case Helper::Compare: return explainOperator(L, operands, position);
    case Helper::GetImport:
        return say("`$1` is looked up each time, since its environment or library can change",
                   "keep `$1` in a local, and do without `setfenv`");
    case Helper::Length: return say("`$1` goes through `__len`", "keep the length in a field");
    case Helper::ResolveCallable:
        return say("`$1` is called through `__call`", "call a plain function");
    default: return explainAccess(L, helper, operands, position);
    }
}

} // namespace kalua::jit
