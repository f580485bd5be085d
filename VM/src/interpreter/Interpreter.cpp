// The interpreter: one function of handlers that jump to each other through a table of labels.
//
// Its state is `pc`, `base` and `constants`, which also locates the function's sites. `L->base` is
// always current. `L->pc` is not, so whatever may allocate, call or raise goes through SLOW, which
// stores it first and afterwards reloads `base`, since the stack may have moved.

#include "bytecode/Arithmetic.h"
#include "bytecode/Effects.h"
#include "bytecode/Shortcuts.h"
#include "execution/Driver.h"
#include "execution/Loops.h"
#include "execution/Operations.h"
#include "feedback/FieldCaches.h"
#include "feedback/TableSites.h"
#include "instrument/Instrumentation.h"
#include "interpreter/SlowPaths.h"
#include "lib/FastBuiltins.h"

namespace kalua::vm {

namespace {

template <typename T>
T& siteAt(Value* constants, int32_t distance) {
    return *reinterpret_cast<T*>(reinterpret_cast<char*>(constants) + distance);
}

/// The key as an array index, or one that is in no array.
inline uint64_t itemIndex(Value key) {
    const double number = key.asNumber();
    const int64_t index = truncateUnchecked(number);
    return static_cast<double>(index) == number ? static_cast<uint64_t>(index) : UINT64_MAX;
}

inline bool mayHave(const Table* table, Metamethod method) {
    return table->metatable != nullptr &&
           (table->metatable->shape->metamethods & bitOf(method)) != 0;
}

/// Absent unless the array part settles it.
inline Value loadItem(lua_State* L, Value object, uint64_t index) {
    if (!object.isTable() || index >= object.asTable()->arrayEnd) [[unlikely]]
        return Value::absent();
    const Value item = object.asTable()->array[index];
    if (object.asTable()->metatable == nullptr) [[likely]]
        return item;
    slow::note(L, feedback::kMetatable);
    return item.isNil() ? Value::absent() : item;
}

[[gnu::always_inline]] inline bool storeItem(lua_State* L, Value object, uint64_t index,
                                             Value value) {
    if (!object.isTable()) [[unlikely]]
        return false;
    Table* table = object.asTable();
    if (table->isReadOnly()) [[unlikely]]
        return false;
    if (table->metatable != nullptr) [[unlikely]] {
        if (mayHave(table, Metamethod::NewIndex))
            return false;
        slow::note(L, feedback::kMetatable);
    }
    if (value.isNil()) [[unlikely]] {
        if (index >= table->arrayEnd)
            return false;
        slow::note(L, feedback::kStoredNil);
        clearItem(*L->global, table, static_cast<uint32_t>(index));
        return true;
    }
    if (index >= table->arrayEnd) {
        if (index != table->arrayEnd || !canAppend(table))
            return false;
        ++table->arrayEnd;
        slow::note(L, feedback::kAppend);
    }
    table->array[index] = value;
    writeBarrier(L, table, value);
    return true;
}

/// Whether `==` on these, which are not both numbers, is a matter of their bits.
inline bool isEqualityPlain(Value a, Value b) {
    if (a.isTable())
        return !mayHave(a.asTable(), Metamethod::Eq);
    if (a.isString())
        return a.asString()->isShort();
    return !a.isObject() || !b.isObject() || a.isFunction();
}

bool isWithinOpenList(const Proto* proto, size_t index) {
    const Instruction at = proto->instructionAt(index);
    if (at.op == Opcode::Count)
        return isWithinOpenList(proto, index + 1);
    return infoOf(at.op).has(trait::kCallPrefix) ? proto->code[index + 1].b == kMultiple
                                                 : bytecode::takesOpenList(at);
}

/// What the instruction under a builtin's shortcut would load, or absent if that takes a lookup.
[[gnu::always_inline]] inline Value calleeOf(const Instruction& load, Value* base,
                                             Value* constants) {
    if (Opcode{load.c} == Opcode::GetImport) [[likely]] {
        const auto& cache = siteAt<ImportSite>(constants, load.d);
        if (cache.environment == closureAt(base)->environment) [[likely]]
            return cache.value;
        return Value::absent();
    }
    return Opcode{load.c} == Opcode::GetUpvalue ? closureAt(base)->upvalues()[load.b]
                                                : base[load.b];
}

inline float laneOfVector(Value value, int lane) {
    return value.asVector()->lanes[lane];
}

inline float laneOfNumber(Value value, int /*lane*/) {
    return static_cast<float>(value.asNumber());
}

/// Whether this Vararg is that of `f(x, ...)` with one result. If `f` is `select`, no value but one
/// need be copied.
bool feedsSelect(const Instruction* at) {
    return at->b == kMultiple && at[1].op == Opcode::Call && at[1].c == 1 &&
           at->a == at[1].a + kFrameHeader + 1;
}

Value selectOne(Value selector, std::span<const Value> values) {
    if (selector.isString() && selector.asString()->view() == "#")
        return Value::number(static_cast<double>(values.size()));
    const uint64_t index = itemIndex(selector) - 1;
    return index < values.size() ? values[index] : Value::absent();
}

Closure* capture(lua_State* L, Proto* child, Value* base, int target) {
    Closure* parent = closureAt(base);
    Closure* closure = newClosure(L, child, parent->environment);
    base[target] = Value::of(closure);
    Value* upvalue = closure->upvalues();
    for (const Capture from : child->captures)
        *upvalue++ = from.fromUpvalue ? parent->upvalues()[from.index] : base[from.index];
    return closure;
}

} // namespace

// `pc` is already past the instruction that is running.
#define OP (pc[-1])
#define RA (base[OP.a])
#define RB (base[OP.b])
#define RC (base[OP.c])
#define KD (siteAt<Value>(constants, OP.d))
#define KBC (constants[OP.comparedConstant()])
// NOLINTNEXTLINE(bugprone-macro-parentheses)
#define NEXT() goto* handlers[static_cast<size_t>((pc++)->op)]
#define SLOW(...)                                                                                  \
    do {                                                                                           \
        L->pc = pc;                                                                                \
        __VA_ARGS__;                                                                               \
        base = L->base;                                                                            \
    } while (false)
#define SLOW_RESULT(...)                                                                           \
    do {                                                                                           \
        L->pc = pc;                                                                                \
        const Value slowResult = __VA_ARGS__;                                                      \
        base = L->base;                                                                            \
        RA = slowResult;                                                                           \
        NEXT();                                                                                    \
    } while (false)
#define METER (Meter::before(constants))
#define JUMP()                                                                                     \
    do {                                                                                           \
        const int64_t distance = OP.d;                                                             \
        METER.budget += distance;                                                                  \
        pc += distance;                                                                            \
    } while (false)
#define JUMP_IF(condition)                                                                         \
    do {                                                                                           \
        if (condition) {                                                                           \
            JUMP();                                                                                \
            NEXT();                                                                                \
        }                                                                                          \
        NEXT();                                                                                    \
    } while (false)
#define POLL_AND_GO(work)                                                                          \
    do {                                                                                           \
        if ((METER.budget -= (work)) < 0 || isPollDue(L)) [[unlikely]]                             \
            goto safepoint;                                                                        \
        NEXT();                                                                                    \
    } while (false)
#define JUMP_BACK()                                                                                \
    do {                                                                                           \
        const int64_t distance = OP.d;                                                             \
        pc += distance;                                                                            \
        POLL_AND_GO(-distance);                                                                    \
    } while (false)
#define ENTER()                                                                                    \
    do {                                                                                           \
        pc = callee->code.data();                                                                  \
        constants = callee->constants.data();                                                      \
        ++METER.calls;                                                                             \
        POLL_AND_GO(Meter::kCallWork);                                                             \
    } while (false)

// An operand that is no number is a NaN, and so is the result then.
#define ARITHMETIC(name, method, left, right, expression)                                          \
    name : {                                                                                       \
        const double x = (left).asNumber();                                                        \
        const double y = (right).asNumber();                                                       \
        const double result = (expression);                                                        \
        if (result != result) [[unlikely]]                                                         \
            SLOW_RESULT(slow::arithmetic(L, Metamethod::method, left, right));                     \
        RA = Value::number(result);                                                                \
        NEXT();                                                                                    \
    }
// But `pow` can give a number for a NaN.
#define POWER(name, right, function)                                                               \
    name:                                                                                          \
    if (!RB.isNumber() || !(right).isNumber()) [[unlikely]]                                        \
        SLOW_RESULT(slow::arithmetic(L, Metamethod::Pow, RB, right));                              \
    RA = Value::number(function(RB.asNumber(), (right).asNumber()));                               \
    NEXT();
#define ORDER(name, method, left, test, right, jumpsIf)                                            \
    name : {                                                                                       \
        const double x = (left).asNumber();                                                        \
        const double y = (right).asNumber();                                                       \
        if (std::isunordered(x, y)) [[unlikely]] {                                                 \
            bool holds = false;                                                                    \
            SLOW(holds = slow::compare(L, Metamethod::method, left, right));                       \
            JUMP_IF(holds == (jumpsIf));                                                           \
        }                                                                                          \
        JUMP_IF((x test y) == (jumpsIf));                                                          \
    }
#define EQUALITY(name, jumpsIf)                                                                    \
    name : {                                                                                       \
        const Value x = RA;                                                                        \
        const Value y = RB;                                                                        \
        if (x.isNumber())                                                                          \
            JUMP_IF((x.asNumber() == y.asNumber()) == (jumpsIf));                                  \
        if (isEqualityPlain(x, y))                                                                 \
            JUMP_IF((x == y) == (jumpsIf));                                                        \
        bool holds = false;                                                                        \
        SLOW(holds = slow::compare(L, Metamethod::Eq, x, y));                                      \
        JUMP_IF(holds == (jumpsIf));                                                               \
    }
#define EQUALITY_K(name, jumpsIf)                                                                  \
    name:                                                                                          \
    if (KBC.isNumber())                                                                            \
        JUMP_IF((RA.asNumber() == KBC.asNumber()) == (jumpsIf));                                   \
    JUMP_IF((RA == KBC) == (jumpsIf));

// `pc` is at the Builtin, which is followed by a Call that wants no result or one. The load stays
// the current instruction, since the Builtin would hold a callee that was never written.
#define BUILTIN_SHORTCUT(name, count)                                                              \
    KFast##name##count : RA = KD;                                                                  \
    ++pc;                                                                                          \
    Fast##name##count : {                                                                          \
        constexpr auto index = static_cast<size_t>(Builtin::name);                                 \
        if (calleeOf(OP, base, constants) != L->global->builtins[index]) [[unlikely]]              \
            goto loadCallee;                                                                       \
        L->pc = pc;                                                                                \
        const Value result = runLoose<Builtin::name, count>(                                       \
            L, base[pc->b], (count) > 1 ? base[pc->c] : Value{},                                   \
            (count) > 2 ? base[BuiltinCall::decode(*pc).loose[2]] : Value{});                      \
        if (result == Value::absent() || result == kNoResult) [[unlikely]]                         \
            goto loadCallee;                                                                       \
        RA = result;                                                                               \
        pc += 2;                                                                                   \
        NEXT();                                                                                    \
    }
#define VECTOR_SHORTCUT(op, a, b, left, right)                                                     \
    op##left##right : {                                                                            \
        const Value first = a;                                                                     \
        const Value second = b;                                                                    \
        if (!first.is##left() || !second.is##right()) [[unlikely]]                                 \
            goto op;                                                                               \
        constexpr Metamethod method = infoOf(Opcode::op).method;                                   \
        const Lanes lanes = mapLanes([&](int lane) {                                               \
            return apply(method, laneOf##left(first, lane), laneOf##right(second, lane));          \
        });                                                                                        \
        L->pc = pc;                                                                                \
        RA = newVector(L, lanes);                                                                  \
        NEXT();                                                                                    \
    }

Transfer interpret(lua_State* L, Transfer start) { // NOLINT(readability-function-size)
// NOLINTBEGIN(bugprone-macro-parentheses)
#define KALUA_LABEL(name, ...) &&name,
#define KALUA_BUILTIN_LABELS(name, count) &&Fast##name##count, &&KFast##name##count,
#define KALUA_VECTOR_LABEL(op, a, b, left, right) &&op##left##right,
    // NOLINTEND(bugprone-macro-parentheses)
#define KALUA_STEP(...) &&step,
#define KALUA_TWO_STEPS(...) &&step, &&step,
    // clang-format off
    using Handlers = std::array<const void*, static_cast<size_t>(Shortcut::End)>;
    static const Handlers kHandlers{
        KALUA_OPCODES(KALUA_LABEL) &&GetLane, &&ReturnOne,
        KALUA_BUILTIN_SHORTCUTS(KALUA_BUILTIN_LABELS) KALUA_VECTOR_SHORTCUTS(KALUA_VECTOR_LABEL)};
    static const Handlers kStepping{
        KALUA_OPCODES(KALUA_STEP) &&step, &&step,
        KALUA_BUILTIN_SHORTCUTS(KALUA_TWO_STEPS) KALUA_VECTOR_SHORTCUTS(KALUA_STEP)};
    // clang-format on
    const void* const* handlers = L->singleStep ? kStepping.data() : kHandlers.data();

    Value* base = L->base;
    Value* constants = closureAt(base)->proto->constants.data();
    const Instruction* pc = L->pc;
    int count = L->count; // of arguments or results, on the way to the shared ends of calls
    Value* results = nullptr;
    Proto* callee = closureAt(base)->proto;
    if (start == Transfer::Enter)
        goto enterSlowly;
    NEXT();

Move:
    RA = RB;
    NEXT();
LoadNil:
    RA = Value::nil();
    NEXT();
LoadBool:
    RA = Value::boolean(OP.b != 0);
    NEXT();
LoadK:
    RA = KD;
    NEXT();

GetGlobal : {
    auto& site = siteAt<FieldSite>(constants, OP.d);
    const Table* table = closureAt(base)->environment;
    if (table->shape == site.shape) [[likely]] {
        if (const Value value = site.load(table); value != site.retryOn) [[likely]] {
            RA = value;
            NEXT();
        }
    }
    SLOW_RESULT(slow::getField(L, Value::of(table), site));
}
SetGlobal : {
    auto& site = siteAt<FieldSite>(constants, OP.d);
    Table* table = closureAt(base)->environment;
    if (table->shape != site.shape || !storeCached(L, table, site, RA)) [[unlikely]]
        SLOW(slow::setField(L, Value::of(table), site, RA));
    NEXT();
}
GetImport : {
    auto& cache = siteAt<ImportSite>(constants, OP.d);
    if (cache.environment != closureAt(base)->environment) [[unlikely]]
        SLOW_RESULT(slow::getImport(L, cache));
    RA = cache.value;
    NEXT();
}

GetUpvalue:
    RA = closureAt(base)->upvalues()[OP.b];
    NEXT();
GetUpvalueCell:
    RA = closureAt(base)->upvalues()[OP.b].as<Cell>()->value;
    NEXT();
SetUpvalueCell:
    setCell(L, closureAt(base)->upvalues()[OP.b].as<Cell>(), RA);
    NEXT();
NewCell:
    L->pc = pc;
    RA = Value::of(newCell(L, RB));
    NEXT();
GetCell:
    RA = RB.as<Cell>()->value;
    NEXT();
SetCell:
    setCell(L, RB.as<Cell>(), RA);
    NEXT();

GetField : {
    auto& site = siteAt<FieldSite>(constants, OP.d);
    const Value object = RB;
    if (object.isTable() && object.asTable()->shape == site.shape) [[likely]] {
        if (const Value value = site.load(object.asTable()); value != site.retryOn) [[likely]] {
            RA = value;
            NEXT();
        }
    }
    SLOW_RESULT(slow::getField(L, object, site));
}
GetLane:
    if (!RB.isVector()) [[unlikely]]
        goto GetField;
    RA = Value::canonical(RB.asVector()->lanes[OP.c]);
    NEXT();
SetField : {
    auto& site = siteAt<FieldSite>(constants, OP.d);
    const Value object = RB;
    if (!object.isTable() || object.asTable()->shape != site.shape ||
        !storeCached(L, object.asTable(), site, RA)) [[unlikely]]
        SLOW(slow::setField(L, object, site, RA));
    NEXT();
}
GetMethod : {
    auto& site = siteAt<FieldSite>(constants, OP.d);
    const Value object = RB;
    base[OP.a + kFrameHeader] = object;
    if (object.isTable() && object.asTable()->shape == site.shape) [[likely]] {
        if (const Value method = site.load(object.asTable()); !method.isNil()) [[likely]] {
            RA = method;
            NEXT();
        }
    }
    SLOW_RESULT(slow::getMethod(L, object, site));
}
GetIndex : {
    L->pc = pc;
    const Value item = loadItem(L, RB, itemIndex(RC));
    if (item == Value::absent()) [[unlikely]]
        SLOW_RESULT(slow::getIndex(L, RB, RC));
    RA = item;
    NEXT();
}
GetIndexN : {
    L->pc = pc;
    const Value item = loadItem(L, RB, OP.d);
    if (item == Value::absent()) [[unlikely]]
        SLOW_RESULT(slow::getIndex(L, RB, Value::number(OP.d)));
    RA = item;
    NEXT();
}
SetIndex:
    L->pc = pc;
    if (!storeItem(L, RB, itemIndex(RC), RA)) [[unlikely]]
        SLOW(slow::setIndex(L, RB, RC, RA));
    NEXT();
SetIndexN:
    L->pc = pc;
    if (!storeItem(L, RB, OP.d, RA)) [[unlikely]]
        SLOW(slow::setIndex(L, RB, Value::number(OP.d), RA));
    NEXT();

NewRecord:
    L->pc = pc;
    RA = Value::of(newRecord(L, siteAt<TableSite>(constants, OP.d), &RB));
    NEXT();
NewArray:
    L->pc = pc;
    RA = Value::of(newArray(L, siteAt<TableSite>(constants, OP.d), &RB, OP.c));
    NEXT();
SetList:
    L->pc = pc;
    setList(L, RA.asTable(), OP.d, {&RB, OP.c == kMultiple ? L->top : &RB + OP.c});
    NEXT();
Closure:
    L->pc = pc;
    capture(L, siteAt<Proto*>(constants, OP.d), base, OP.a);
    NEXT();
SharedClosure : {
    L->pc = pc;
    Proto* child = siteAt<Proto*>(constants, OP.d);
    const uint8_t made = child->closuresMade;
    Closure* fresh = capture(L, child, base, OP.a);
    RA = Value::of(shareClosure(L, fresh));
    if (RA.asClosure() != fresh)
        child->closuresMade = made;
    NEXT();
}

    // clang-format off
ARITHMETIC(Add, Add, RB, RC, x + y)
ARITHMETIC(Sub, Sub, RB, RC, x - y)
ARITHMETIC(Mul, Mul, RB, RC, x * y)
ARITHMETIC(Div, Div, RB, RC, x / y)
ARITHMETIC(FloorDiv, FloorDiv, RB, RC, floorDivide(x, y))
ARITHMETIC(Mod, Mod, RB, RC, modulo(x, y))
ARITHMETIC(AddK, Add, RB, KD, x + y)
ARITHMETIC(SubK, Sub, RB, KD, x - y)
ARITHMETIC(MulK, Mul, RB, KD, x * y)
ARITHMETIC(DivK, Div, RB, KD, x / y)
ARITHMETIC(FloorDivK, FloorDiv, RB, KD, floorDivide(x, y))
ARITHMETIC(ModK, Mod, RB, KD, modulo(x, y))
ARITHMETIC(KAdd, Add, KD, RB, x + y)
ARITHMETIC(KSub, Sub, KD, RB, x - y)
ARITHMETIC(KMul, Mul, KD, RB, x * y)
ARITHMETIC(KDiv, Div, KD, RB, x / y)
POWER(Pow, RC, power)
POWER(PowK, KD, powerOfConstant)

EQUALITY(JumpEq, true)
EQUALITY(JumpNotEq, false)
EQUALITY_K(JumpEqK, true)
EQUALITY_K(JumpNotEqK, false)
ORDER(JumpLt, Lt, RA, <, RB, true)
ORDER(JumpNotLt, Lt, RA, <, RB, false)
ORDER(JumpLe, Le, RA, <=, RB, true)
ORDER(JumpNotLe, Le, RA, <=, RB, false)
ORDER(JumpLtK, Lt, RA, <, KBC, true)
ORDER(JumpNotLtK, Lt, RA, <, KBC, false)
ORDER(JumpLeK, Le, RA, <=, KBC, true)
ORDER(JumpNotLeK, Le, RA, <=, KBC, false)
ORDER(JumpGtK, Lt, KBC, <, RA, true)
ORDER(JumpNotGtK, Lt, KBC, <, RA, false)
ORDER(JumpGeK, Le, KBC, <=, RA, true)
ORDER(JumpNotGeK, Le, KBC, <=, RA, false)

KALUA_BUILTIN_SHORTCUTS(BUILTIN_SHORTCUT)
KALUA_VECTOR_SHORTCUTS(VECTOR_SHORTCUT)
    // clang-format on

loadCallee:
    goto* kHandlers[OP.c];

Negate:
    if (!RB.isNumber()) [[unlikely]]
        SLOW_RESULT(slow::arithmetic(L, Metamethod::Negate, RB, RB));
    RA = Value::number(-RB.asNumber());
    NEXT();
Not:
    RA = Value::boolean(RB.isFalsy());
    NEXT();
Length:
    if (!RB.isTable() || mayHave(RB.asTable(), Metamethod::Len)) [[unlikely]]
        SLOW_RESULT(slow::length(L, RB));
    RA = Value::number(rawLength(RB.asTable()));
    NEXT();
Concat:
    if (OP.c == 2 && (RB.isTable() || base[OP.b + 1].isTable())) [[unlikely]]
        SLOW(slow::noteJoin(L, RB, base[OP.b + 1]));
    openScratch(L);
    SLOW_RESULT(concatenate(L, OP.b, OP.c));
Interpolate:
    openScratch(L);
    SLOW_RESULT(interpolate(L, OP.b, OP.c));

Jump:
    JUMP();
    NEXT();
Loop:
    JUMP_BACK();
JumpIf:
    JUMP_IF(!RA.isFalsy());
JumpIfNot:
    JUMP_IF(RA.isFalsy());

ForPrepare : {
    const Value* loop = &RA;
    if (!loop[0].isNumber() || !loop[1].isNumber() || !loop[2].isNumber()) [[unlikely]]
        SLOW(slow::prepareNumericLoop(L, OP.a));
    const double index = loop[0].asNumber();
    const double stride = loop[2].asNumber();
    if (toInt32(index) != index || toInt32(stride) != stride) [[unlikely]]
        SLOW(slow::note(L, feedback::kFraction));
    JUMP_IF(!isInRange(index, loop[1].asNumber(), stride));
}
ForLoop : {
    Value* loop = &RA;
    const double stride = loop[2].asNumber();
    const double index = loop[0].asNumber() + stride;
    loop[0] = Value::number(index);
    if (isInRange(index, loop[1].asNumber(), stride)) [[likely]]
        JUMP_BACK();
    NEXT();
}
IterPrepare:
    SLOW(slow::prepareIteration(L, OP.a - 3));
    JUMP();
    NEXT();
IterNext : {
    Value* variables = &RA;
    const Value mark = variables[-3];
    if (!mark.isFalsy()) {
        variables[0] = mark;
        variables[kFrameHeader] = variables[-2];
        variables[kFrameHeader + 1] = variables[-1];
        count = 2;
        goto callAtA;
    }
    Table* table = variables[-2].asTable();
    auto cursor = static_cast<Cursor>(variables[-1].bits);
    if (cursor + 1 < table->arrayEnd && !table->array[cursor + 1].isNil()) [[likely]] {
        variables[0] = Value::number(++cursor);
        variables[1] = table->array[cursor];
    } else if (mark == kWalksItems || !advance(table, cursor, variables[0], variables[1])) {
        ++pc;
        NEXT();
    } else {
        SLOW(slow::note(L, feedback::kOutsideArray));
    }
    variables[-1].bits = cursor;
    for (int index = 2; index < OP.c; ++index)
        variables[index] = Value::nil();
    JUMP_BACK();
}
IterCheck:
    if (RA.isNil())
        NEXT();
    base[OP.a - 1] = RA;
    JUMP_BACK();

Builtin : {
    const BuiltinCall builtin = BuiltinCall::decode(OP);
    const auto [first, second, third] = builtin.loose;
    const bool isLoose = builtin.count <= BuiltinCall::kLooseArguments;
    const bool isExpected = RA == L->global->builtins[builtin.builtin];
    L->pc = pc;
    Value result = Value::absent();
    if (isExpected && isLoose) [[likely]]
        result = kLooseBuiltins[builtin.count][builtin.builtin](L, base[first], base[second],
                                                                base[third]);
    else if (Value* arguments = &RA + kFrameHeader; isExpected)
        result = kFastBuiltins[builtin.builtin](
            L, arguments,
            builtin.count == kMultiple ? static_cast<int>(L->top - arguments) : builtin.count);
    if (result == Value::absent()) [[unlikely]] {
        slow::missBuiltin(L, OP);
        NEXT();
    }
    RA = result == kNoResult ? Value::nil() : result;
    if (pc->c == kMultiple) [[unlikely]]
        L->top = &RA + (result == kNoResult ? 0 : 1);
    ++pc;
    NEXT();
}
Call : {
    Value* const function = &RA;
    count = OP.b;
    if (count == kMultiple) [[unlikely]]
        count = static_cast<int>(L->top - function) - kFrameHeader;
    if (!function->isFunction()) [[unlikely]]
        goto callAtA;
    Closure* closure = function->asClosure();
    callee = closure->proto;
    auto& site = siteAt<CallSite>(constants, OP.d);
    ++site.calls;
    if (callee != site.target) [[unlikely]]
        slow::noteCallee(L, site, closure);
    base = function + kFrameHeader;
    goto link;
}
callAtA:
    if (!RA.isFunction()) [[unlikely]]
        SLOW(count = slow::resolveCallable(L, OP.a, count));
    callee = RA.asClosure()->proto;
    base += OP.a + kFrameHeader;
link:
    base[kLinkSlot].bits = Link::before(pc).bits;
    L->base = base;
    if (callee->tier != Tier::Interpreted) {
        L->count = count;
        if (callee->tier != Tier::Host)
            return Transfer::Enter;
        if (const Transfer next = enterHostFromLuau(L, closureAt(base), count);
            next != Transfer::Return)
            return next;
        base = L->base;
        count = L->count;
        results = L->results;
        goto deliver;
    }
    if (count < callee->parameterCount || callee->isVararg || L->callsLeft <= 0 ||
        base + callee->frameExtent > L->stackEnd) [[unlikely]]
        goto enterSlowly;
    --L->callsLeft;
    ENTER();
enterSlowly:
    L->pc = nullptr;
    L->returnAddress = nullptr;
    if (--L->callsLeft < 0)
        raiseStackOverflow(L);
    prepareFrame(L, callee, count);
    base = L->base;
    ENTER();

ReturnOne : {
    const Link link = Link::of(base);
    if (link.caller() != Link::Caller::Interpreter || link.pc()[-1].c > 1) [[unlikely]]
        goto Return;
    Value* const to = base + kClosureSlot;
    METER.budget -= OP.d;
    *to = RA;
    ++L->callsLeft;
    pc = link.pc();
    L->base = base = to - OP.a;
    constants = closureAt(base)->proto->constants.data();
    NEXT();
}
Return:
    METER.budget -= OP.d;
    results = &RA;
    count = OP.b == kMultiple ? static_cast<int>(L->top - results) : OP.b;
    ++L->callsLeft;
    if (Link::of(base).caller() != Link::Caller::Interpreter) [[unlikely]] {
        if (Link::of(base).caller() == Link::Caller::Vararg)
            base -= Link::of(base).distance();
        if (Link::of(base).caller() != Link::Caller::Interpreter) {
            L->base = base;
            L->count = count;
            L->results = results;
            return Transfer::Return;
        }
    }
    pc = Link::of(base).pc();
deliver : {
    Value* to = base + kClosureSlot;
    if (OP.c == 1 && count > 0) [[likely]] {
        to[0] = results[0];
    } else {
        const int wanted = OP.c == kMultiple ? count : OP.c;
        for (int index = 0; index < wanted; ++index)
            to[index] = index < count ? results[index] : Value::nil();
        L->top = to + wanted;
    }
    L->base = base = to - OP.a;
    constants = closureAt(base)->proto->constants.data();
    NEXT();
}
Vararg : {
    const Proto* proto = closureAt(base)->proto;
    count = static_cast<int>(varargsAt(base, proto).size());
    if (feedsSelect(pc - 1) && base[pc->a] == L->global->builtin(Builtin::Select)) {
        const Value chosen = selectOne(base[OP.a - 1], varargsAt(base, proto));
        if (chosen != Value::absent()) {
            auto& site = siteAt<CallSite>(constants, pc->d);
            ++site.calls;
            slow::noteCallee(L, site, base[pc->a].asClosure());
            base[(pc++)->a] = chosen;
            NEXT();
        }
    }
    const int wanted = OP.b == kMultiple ? count : OP.b;
    if (&RA + wanted > L->stackEnd) [[unlikely]]
        SLOW(growStack(L, &RA + wanted - L->stack));
    const Value* extras = varargsAt(base, proto).data();
    for (int index = 0; index < wanted; ++index)
        base[OP.a + index] = index < count ? extras[index] : Value::nil();
    L->top = &RA + wanted;
    NEXT();
}

Coverage:
    ++closureAt(base)->proto->hits[OP.d];
    NEXT();
Count:
    ++instrumentationOf(*L->global)->counter(OP.d);
    NEXT();
CountString:
    instrumentationOf(*L->global)->counter(OP.d) += RA.isString() ? 1 : 0;
    NEXT();
Breakpoint : {
    SLOW(slow::callDebugger(L, L->global->callbacks.debugbreak));
    if (L->status != LUA_OK)
        return Transfer::Suspend;
    const Proto* proto = closureAt(base)->proto;
    goto* kHandlers[static_cast<size_t>(proto->opcodes[pc - 1 - proto->code.data()])];
}
step : {
    const Proto* proto = closureAt(base)->proto;
    const size_t index = pc - 1 - proto->code.data();
    // An instruction that takes an open list is part of the one that left it.
    if (!isWithinOpenList(proto, index)) {
        SLOW(slow::callDebugger(L, L->global->callbacks.debugstep));
        if (L->status != LUA_OK)
            return Transfer::Suspend;
    }
    if (OP.op == Opcode::Breakpoint)
        goto Breakpoint;
    goto* kHandlers[static_cast<size_t>(proto->opcodes[index])];
}

safepoint:
    // `pc` is at the instruction to run next, which a stopped frame has as its current one.
    L->pc = pc + 1;
    poll(L);
    if (L->status != LUA_OK)
        return Transfer::Suspend;
    if (METER.budget < 0 && !L->singleStep)
        if (const std::optional<Transfer> next = L->global->jit->tick(L))
            return *next;
    base = L->base;
    NEXT();
}

} // namespace kalua::vm
