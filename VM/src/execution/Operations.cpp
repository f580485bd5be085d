#include "execution/Operations.h"

#include "bytecode/Arithmetic.h"
#include "execution/Calls.h"
#include "execution/Errors.h"
#include "execution/Retrying.h"
#include "feedback/FieldCaches.h"
#include "objects/Bytes.h"

namespace kalua::vm {

namespace {

constexpr int kMaxIndexChain = 100;
constexpr size_t kLongestQuotedKey = 64;

std::string_view typeText(lua_State* L, Value value) {
    return typeNameOf(*L->global, value)->view();
}

[[noreturn]] void raiseIndexError(lua_State* L, Value object, Value key) {
    const bool isQuoted = key.isString() && key.asString()->size <= kLongestQuotedKey;
    const std::string_view quote = isQuoted ? "'" : "";
    raiseError(L, {"attempt to index ", typeText(L, object), " with ", quote,
                   isQuoted ? key.asString()->view() : typeText(L, key), quote});
}

/// A lane of a vector, or a number that stands for all of them.
float laneAt(Value value, int lane) {
    return value.isVector() ? value.asVector()->lanes[lane] : static_cast<float>(value.asNumber());
}

[[gnu::flatten]] Value vectorArithmetic(lua_State* L, Metamethod method, Value a, Value b) {
    if (method == Metamethod::Mod || method == Metamethod::Pow)
        return Value::absent();
    if (Value& scale = a.isVector() ? b : a; !scale.isVector()) {
        const std::optional<double> number = toNumber(scale);
        if (!number || method == Metamethod::Add || method == Metamethod::Sub)
            return Value::absent();
        scale = Value::number(*number);
    }
    const auto lane = [&](int index) { return apply(method, laneAt(a, index), laneAt(b, index)); };
    return newVector(L, mapLanes(lane));
}

Value binaryMetamethod(Global& global, Value a, Value b, Metamethod method) {
    const Value handler = metamethod(global, a, method);
    return handler.isNil() ? metamethod(global, b, method) : handler;
}

/// Comparisons take a metamethod only if both sides have the same one.
Value sharedMetamethod(Global& global, Value a, Value b, Metamethod method) {
    const Value handler = metamethod(global, a, method);
    return !handler.isNil() && rawEqual(handler, metamethod(global, b, method)) ? handler
                                                                                : Value::nil();
}

bool order(lua_State* L, Value a, Value b, bool orEqual) {
    Global& global = *L->global;
    if (a.isNumber() && b.isNumber())
        return orEqual ? a.asNumber() <= b.asNumber() : a.asNumber() < b.asNumber();
    if (a.isString() && b.isString())
        return compareStrings(a.asString(), b.asString()) < (orEqual ? 1 : 0);
    if (typeOf(a) == typeOf(b)) {
        const Metamethod method = orEqual ? Metamethod::Le : Metamethod::Lt;
        if (const Value handler = sharedMetamethod(global, a, b, method); !handler.isNil())
            return !callWith(L, handler, {a, b}).isFalsy();
        if (const Value handler = sharedMetamethod(global, a, b, Metamethod::Lt); !handler.isNil())
            return callWith(L, handler, {b, a}).isFalsy();
    }
    raiseError(L,
               {"attempt to compare ", typeText(L, a), orEqual ? " <= " : " < ", typeText(L, b)});
}

bool isText(Value value) {
    return value.isString() || value.isNumber();
}

/// Code with no loop or call in it can join any amount of text, so this is a safepoint.
Value joinAt(lua_State* L, ptrdiff_t first, int count) {
    if (L->global->heap.isOverdue()) [[unlikely]] {
        collectIfDue(L);
        if (const Closure* closure = runningClosure(L);
            closure != nullptr && !closure->isHost() && L->hiddenSlots == 0)
            pollInterrupt(L);
    }
    return collectingIfRefused(L, [&] {
        return Value::of(joinStrings(L, {L->base + first, static_cast<size_t>(count)}));
    });
}

} // namespace

Value getIndexed(lua_State* L, Value object, Value key) {
    Global& global = *L->global;
    for (int depth = 0; depth < kMaxIndexChain; ++depth) {
        if (object.isTable()) {
            if (const Value value = rawGet(global, object.asTable(), key); !value.isNil())
                return value;
        } else if (object.isVector() && key.isString() && laneOf(key.asString()) >= 0) {
            return Value::canonical(object.asVector()->lanes[laneOf(key.asString())]);
        }
        const Value handler = metamethod(global, object, Metamethod::Index);
        if (handler.isFunction())
            return callWith(L, handler, {object, key});
        if (handler.isNil()) {
            if (!object.isTable())
                raiseIndexError(L, object, key);
            return handler;
        }
        object = handler;
    }
    raiseError(L, "'__index' chain too long; possible loop");
}

void setIndexed(lua_State* L, Value object, Value key, Value value, bool isName) {
    Global& global = *L->global;
    for (int depth = 0; depth < kMaxIndexChain; ++depth) {
        const Value handler = metamethod(global, object, Metamethod::NewIndex);
        if (object.isTable() &&
            (handler.isNil() || !rawGet(global, object.asTable(), key).isNil())) {
            Table* table = object.asTable();
            if (table->isReadOnly())
                raiseReadOnly(L);
            if (isName)
                rawSetField(L, table, key.asString(), value);
            else
                rawSet(L, table, key, value);
            return;
        }
        if (handler.isNil())
            raiseIndexError(L, object, key);
        if (handler.isFunction()) {
            callWith(L, handler, {object, key, value});
            return;
        }
        object = handler;
    }
    raiseError(L, "'__newindex' chain too long; possible loop");
}

void setIndexedInFrame(lua_State* L, Value object, Value key, Value value, bool isName) {
    // Native code may have these nowhere else.
    ensureStack(L, 3);
    L->top = std::ranges::copy(std::array{object, key, value}, L->top).out;
    collectingIfRefused(L, [&] { setIndexed(L, object, key, value, isName); });
    L->top -= 3;
}

Value loadImport(lua_State* L, Table* environment, ImportSite& site) {
    Value value = tryLoadImport(*L->global, environment, site);
    if (value != Value::absent())
        return value;
    value = getIndexed(L, Value::of(environment), Value::of(site.global));
    return site.member != nullptr ? getIndexed(L, value, Value::of(site.member)) : value;
}

Value getMethod(lua_State* L, Value object, FieldSite& site) {
    Global& global = *L->global;
    if (!object.isTable()) {
        const Value handler = metamethod(global, object, Metamethod::Namecall);
        if (!handler.isNil()) {
            site.wasRun = true;
            noteOtherType(global, site, object);
            L->namecall = site.name;
            return handler;
        }
    }
    Value method = tryLoadField(global, object, site);
    if (method == Value::absent())
        method = getIndexed(L, object, Value::of(site.name));
    if (method.isNil())
        raiseError(L, {"attempt to call missing method '", site.name->view(), "' of ",
                       typeText(L, object)});
    return method;
}

Value arithmetic(lua_State* L, Metamethod method, Value a, Value b) {
    if (a.isVector() || b.isVector()) {
        if (const Value result = vectorArithmetic(L, method, a, b); result != Value::absent())
            return result;
    } else if (isText(a) && isText(b)) {
        if (const std::optional<double> x = toNumber(a), y = toNumber(b); x && y)
            return Value::number(apply(method, *x, *y));
    }
    const Value handler = binaryMetamethod(*L->global, a, b, method);
    if (!handler.isNil())
        return callWith(L, handler, {a, b});
    const std::string_view left = typeText(L, a);
    const std::string_view right = typeText(L, b);
    raiseError(L, {"attempt to perform arithmetic (",
                   kMetamethodNames[static_cast<size_t>(method)].substr(2), ") on ", left,
                   left == right ? "" : " and ", left == right ? "" : right});
}

Value length(lua_State* L, Value value) {
    if (value.isString())
        return Value::number(value.asString()->size);
    const Value handler = metamethod(*L->global, value, Metamethod::Len);
    if (handler.isNil()) {
        if (!value.isTable())
            raiseError(L, {"attempt to get length of a ", typeText(L, value), " value"});
        return Value::number(rawLength(value.asTable()));
    }
    const Value result = callWith(L, handler, {value, Value::nil()});
    if (!result.isNumber())
        raiseError(L, "'__len' must return a number");
    return result;
}

bool equal(lua_State* L, Value a, Value b) {
    const bool mayHaveHandler =
        a.isTable() ? b.isTable()
                    : objectOf<Userdata>(a) != nullptr && objectOf<Userdata>(b) != nullptr;
    if (mayHaveHandler)
        if (const Value handler = sharedMetamethod(*L->global, a, b, Metamethod::Eq);
            !handler.isNil())
            return !callWith(L, handler, {a, b}).isFalsy();
    return rawEqual(a, b);
}

bool lessThan(lua_State* L, Value a, Value b) {
    return order(L, a, b, false);
}

bool lessOrEqual(lua_State* L, Value a, Value b) {
    return order(L, a, b, true);
}

Value concatenate(lua_State* L, ptrdiff_t first, int count) {
    // From the right, as the operator associates, taking each run of text at once.
    while (count > 1) {
        Value* parts = L->base + first;
        int run = 0;
        while (run < count && isText(parts[count - 1 - run]))
            ++run;
        if (run >= 2) {
            count -= run - 1;
            const Value joined = joinAt(L, first + count - 1, run);
            L->base[first + count - 1] = joined;
            continue;
        }
        const Value a = parts[count - 2];
        const Value b = parts[count - 1];
        const Value handler = binaryMetamethod(*L->global, a, b, Metamethod::Concat);
        if (handler.isNil())
            raiseError(L, {"attempt to concatenate ", typeText(L, a), " with ", typeText(L, b)});
        const Value result = callWith(L, handler, {a, b});
        L->base[first + --count - 1] = result;
    }
    return L->base[first];
}

Value interpolate(lua_State* L, ptrdiff_t first, int count) {
    for (ptrdiff_t slot = first; slot < first + count; ++slot) {
        if (!isText(L->base[slot])) {
            const String* text = toDisplayString(L, L->base[slot]);
            L->base[slot] = Value::of(text);
        }
    }
    return joinAt(L, first, count);
}

} // namespace kalua::vm
