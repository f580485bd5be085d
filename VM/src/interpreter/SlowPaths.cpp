#include "interpreter/SlowPaths.h"

#include "bytecode/Shortcuts.h"
#include "execution/Driver.h"
#include "execution/Loops.h"
#include "execution/Operations.h"
#include "feedback/FieldCaches.h"
#include "feedback/KeyedAccess.h"
#include "objects/TableParts.h"

namespace kalua::vm::slow {

namespace {

Instruction& currentInstruction(lua_State* L) {
    return const_cast<Instruction&>(L->pc[-1]);
}

void noteVectorArithmetic(lua_State* L, Value a, Value b) {
    if (!(a.isVector() || a.isNumber()) || !(b.isVector() || b.isNumber()))
        return;
    const Proto* proto = closureAt(L->base)->proto;
    const Opcode op = proto->opcodes[L->pc - 1 - proto->code.data()];
    if (const std::optional<Shortcut> shortcut = findVectorShortcut(op, a.isVector(), b.isVector()))
        setShortcut(currentInstruction(L), *shortcut);
}

Feedback feedbackOf(Value operand) {
    if (operand.isNumber())
        return 0;
    if (operand.isString())
        return feedback::kString;
    if (objectOf<Userdata>(operand) != nullptr)
        return feedback::kOtherType | feedback::kUserdata;
    return operand.isVector() ? feedback::kVector : feedback::kOtherType;
}

[[gnu::always_inline]] inline Feedback feedbackOfAccess(Value object, Value key, bool isStore) {
    if (!object.isTable())
        return feedback::kNoPlainTable | (feedbackOf(object) & feedback::kUserdata);
    const Table* table = object.asTable();
    const Feedback metatable = table->metatable != nullptr ? feedback::kMetatable : 0;
    if (!key.isNumber())
        return metatable | (key.isString() ? feedback::kString : feedback::kOtherType);
    const int64_t index = indexOf(key);
    if (index >= 0 && index < table->arrayEnd)
        return metatable;
    const bool appends = isStore && index >= 0 && index <= std::max(table->arrayEnd, 1U);
    return metatable | (appends ? feedback::kAppend : feedback::kOutsideArray);
}

Feedback feedbackOfSearch(const Table* table, Value key, Value found) {
    // No search by bits would find these.
    if (key.isVector() || objectOf<IntegerBox>(key) != nullptr)
        return 0;
    const bool hasSlots = key.isString() && table->shape->count != 0;
    if (table->metatable != nullptr && found.isFunction() && key.isString() &&
        key.asString()->isInterned() && findName(table, key.asString()) == nullptr)
        return feedback::kInheritedMethod;
    return (hasSlots ? feedback::kInSlots : 0) | (table->hash != nullptr ? feedback::kInHash : 0) |
           (found.isNil() ? feedback::kMissing : 0);
}

void noteOperator(lua_State* L, OperatorSite met) {
    const Proto* proto = closureAt(L->base)->proto;
    met.protoId = proto->id;
    met.instruction = static_cast<int32_t>(L->pc - 1 - proto->code.data());
    cachesOf(*L->global).operatorSiteOf(proto, met.instruction) = met;
}

/// Tells whether `object` is a table with a Luau function for `method`.
bool noteHandler(lua_State* L, Value object, Metamethod method, bool isOnRight = false) {
    Global& global = *L->global;
    if (global.jit == nullptr || !object.isTable())
        return false;
    const Value handler = metamethod(global, object, method);
    if (!handler.isFunction() || handler.asClosure()->isHost())
        return false;
    noteOperator(L, {0, 0, object.asTable()->metatable->shape->layout, handler.asClosure()->proto,
                     nullptr, isOnRight});
    return true;
}

void noteUserdata(lua_State* L, Value a, Value b) {
    const auto* userdata = objectOf<Userdata>(a.isNumber() ? b : a);
    if (L->global->jit == nullptr || userdata == nullptr || userdata->metatable == nullptr)
        return;
    L->global->collector.mark(userdata->metatable); // only a major collection checks the site
    noteOperator(L, {0, 0, nullptr, nullptr, userdata->metatable, a.isNumber()});
}

} // namespace

int resolveCallable(lua_State* L, int function, int arguments) {
    note(L, feedback::kOtherCallee);
    noteHandler(L, L->base[function], Metamethod::Call);
    openScratch(L);
    return vm::resolveCallable(L, function + kFrameHeader, arguments);
}

void noteCallee(lua_State* L, CallSite& site, Closure* callee) {
    if (site.target == callee->proto)
        return;
    if (site.target == nullptr) {
        site.builtin = callee->builtin();
        site.declared = callee->declared() <= UINT16_MAX ? callee->declared() : 0;
    }
    cachesOf(*L->global).callRecords.noteChange(site, callee->proto);
}

Value getField(lua_State* L, Value object, FieldSite& site) {
    if (const int lane = object.isVector() ? laneOf(site.name) : -1; lane >= 0) {
        currentInstruction(L).c = static_cast<uint16_t>(lane);
        setShortcut(currentInstruction(L), Shortcut::GetLane);
    }
    if (const Value value = tryLoadField(*L->global, object, site); value != Value::absent())
        return value;
    site.metHandler = true;
    noteHandler(L, object, Metamethod::Index);
    openScratch(L);
    return getIndexed(L, object, Value::of(site.name));
}

Value getMethod(lua_State* L, Value object, FieldSite& site) {
    // The arguments are in place already, and if they end in an open list, so is `top`.
    if (const Instruction call = *L->pc; call.b == kMultiple)
        L->scratchSlot = call.a + kFrameHeader + 1;
    else
        openScratch(L);
    return vm::getMethod(L, object, site);
}

Value getImport(lua_State* L, ImportSite& cache) {
    openScratch(L);
    return loadImport(L, closureAt(L->base)->environment, cache);
}

void setField(lua_State* L, Value object, FieldSite& site, Value value) {
    if (tryStoreField(L, object, site, value))
        return;
    site.metHandler |= noteHandler(L, object, Metamethod::NewIndex);
    openScratch(L);
    setIndexedInFrame(L, object, Value::of(site.name), value, true);
}

Value getIndex(lua_State* L, Value object, Value key) {
    const Feedback met = feedbackOfAccess(object, key, false);
    if (object.isTable()) {
        if (const Value value = tryLoadKey(*L->global, object.asTable(), key);
            value != Value::absent()) {
            note(L, met | feedbackOfSearch(object.asTable(), key, value));
            return value;
        }
    }
    note(L, met);
    if (noteHandler(L, object, Metamethod::Index))
        note(L, feedback::kNoPlainTable);
    openScratch(L);
    return getIndexed(L, object, key);
}

void setIndex(lua_State* L, Value object, Value key, Value value) {
    note(L, feedbackOfAccess(object, key, true) | (value.isNil() ? feedback::kStoredNil : 0));
    if (object.isTable() && tryStoreKey(L, object.asTable(), key, value))
        return;
    if (noteHandler(L, object, Metamethod::NewIndex))
        note(L, feedback::kNoPlainTable);
    openScratch(L);
    setIndexedInFrame(L, object, key, value);
}

Value arithmetic(lua_State* L, Metamethod method, Value a, Value b) {
    const bool isMixed = a.isNumber() != b.isNumber();
    note(L, feedbackOf(a) | feedbackOf(b) | (isMixed ? feedback::kNumber : 0));
    noteVectorArithmetic(L, a, b);
    noteUserdata(L, a, b);
    if (!noteHandler(L, a, method) && a.isNumber())
        noteHandler(L, b, method, true);
    openScratch(L);
    return vm::arithmetic(L, method, a, b);
}

void noteJoin(lua_State* L, Value a, Value b) {
    note(L, feedback::kOtherType);
    if (!noteHandler(L, a, Metamethod::Concat) && (a.isString() || a.isNumber()))
        noteHandler(L, b, Metamethod::Concat, true);
}

Value length(lua_State* L, Value value) {
    note(L, value.isString() ? feedback::kString
                             : feedback::kOtherType | (feedbackOf(value) & feedback::kUserdata));
    noteHandler(L, value, Metamethod::Len);
    openScratch(L);
    return vm::length(L, value);
}

bool compare(lua_State* L, Metamethod method, Value a, Value b) {
    note(L, feedbackOf(a) | feedbackOf(b));
    noteHandler(L, a, method);
    openScratch(L);
    return vm::compare(L, method, a, b);
}

void missBuiltin(lua_State* L, Instruction at) {
    const BuiltinCall call = BuiltinCall::decode(at);
    Value* callee = L->base + at.a;
    note(L, *callee == L->global->builtins[call.builtin] ? feedback::kFastFormRefused
                                                         : feedback::kOtherCallee);
    for (int index = 0; call.count <= BuiltinCall::kLooseArguments && index < call.count; ++index)
        callee[kFrameHeader + index] = L->base[call.loose[index]];
}

void prepareNumericLoop(lua_State* L, int first) {
    note(L, feedback::kOtherType);
    vm::prepareNumericLoop(L, first);
}

void prepareIteration(lua_State* L, int first) {
    openScratch(L);
    vm::prepareIteration(L, first);
    const Value mark = L->base[first];
    if (mark == kWalksTable)
        note(L, feedback::kWalkedTable);
    else
        note(L, mark == kWalksItems ? feedback::kWalkedItems : feedback::kCalledIterator);
}

void callDebugger(lua_State* L, lua_Hook hook) {
    if (hook == nullptr)
        return;
    lua_Debug record{};
    record.currentline = Frame::top(L).line();
    callBack(L, [&] { callForeign(hook, L, &record); });
}

} // namespace kalua::vm::slow
