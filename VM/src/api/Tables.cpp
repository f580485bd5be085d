// Tables and metatables.
#include "api/Stack.h"
#include "execution/Operations.h"
#include "feedback/FieldCaches.h"

#include <algorithm>

using namespace kalua::vm;
using namespace kalua::vm::api;

namespace {

Table* writableAt(lua_State* L, int index) {
    Table* table = tableToChange(L, index);
    if (table->isReadOnly()) [[unlikely]]
        raiseReadOnly(L);
    return table;
}

/// Pushes the pair after `cursor`, if there is one.
bool pushNextPair(lua_State* L, const Table* table, Cursor& cursor) {
    reserve(L, 2);
    if (!advance(table, cursor, L->top[0], L->top[1]))
        return false;
    L->top += 2;
    return true;
}

} // namespace

void lua_createtable(lua_State* L, int items, int fields) {
    KALUA_ENTER(lua_createtable, L, items, fields);
    // The hint does not say which keys are names. A large one is taken to be for a map.
    const auto keys = static_cast<uint32_t>(std::max(fields, 0));
    const bool isRecord = keys <= Shape::kMaxKeys;
    pushMade(L, [&] {
        return newTable(L, static_cast<uint32_t>(std::max(items, 0)), isRecord ? keys : 0,
                        isRecord ? 0 : keys);
    });
}

void lua_clonetable(lua_State* L, int index) {
    KALUA_ENTER(lua_clonetable, L, index);
    pushMade(L, [&] { return cloneTable(L, tableAt(L, index)); });
}

void lua_cleartable(lua_State* L, int index) {
    KALUA_ENTER(lua_cleartable, L, index);
    clearTable(L, writableAt(L, index));
}

int lua_gettable(lua_State* L, int index) {
    KALUA_ENTER(lua_gettable, L, index);
    const Value found = getIndexed(L, valueAt(L, index), L->top[-1]);
    pop(L);
    return pushAndGetType(L, found);
}

int lua_getfield(lua_State* L, int index, const char* name) {
    KALUA_ENTER(lua_getfield, L, index, name);
    return pushAndGetType(L, getIndexed(L, valueAt(L, index), Value::of(newString(L, name))));
}

int lua_rawget(lua_State* L, int index) {
    KALUA_ENTER(lua_rawget, L, index);
    const Table* table = tableAt(L, index);
    return pushAndGetType(L, rawGet(*L->global, table, pop(L)));
}

int lua_rawgetfield(lua_State* L, int index, const char* name) {
    KALUA_ENTER(lua_rawgetfield, L, index, name);
    return pushAndGetType(L, rawGetField(*L->global, tableAt(L, index), newString(L, name)));
}

int lua_rawgeti(lua_State* L, int index, int item) {
    KALUA_ENTER(lua_rawgeti, L, index, item);
    return pushAndGetType(L, rawGetItem(*L->global, tableAt(L, index), item));
}

int lua_rawgetptagged(lua_State* L, int index, void* pointer, int tag) {
    KALUA_ENTER(lua_rawgetptagged, L, index, pointer, tag);
    const Value key = newLightUserdata(L, pointer, tag);
    const int type = pushAndGetType(L, rawGet(*L->global, tableAt(L, index), key));
    afterBoxing(L, key);
    return type;
}

void lua_settable(lua_State* L, int index) {
    KALUA_ENTER(lua_settable, L, index);
    setIndexed(L, valueToChange(L, index), L->top[-2], L->top[-1]);
    L->top -= 2;
}

void lua_setfield(lua_State* L, int index, const char* name) {
    KALUA_ENTER(lua_setfield, L, index, name);
    setIndexed(L, valueToChange(L, index), Value::of(newString(L, name)), L->top[-1], true);
    pop(L);
}

void lua_rawset(lua_State* L, int index) {
    KALUA_ENTER(lua_rawset, L, index);
    rawSet(L, writableAt(L, index), L->top[-2], L->top[-1]);
    L->top -= 2;
}

void lua_rawsetfield(lua_State* L, int index, const char* name) {
    KALUA_ENTER(lua_rawsetfield, L, index, name);
    rawSetField(L, writableAt(L, index), newString(L, name), L->top[-1]);
    pop(L);
}

void lua_rawseti(lua_State* L, int index, int item) {
    KALUA_ENTER(lua_rawseti, L, index, item);
    rawSetItem(L, writableAt(L, index), item, L->top[-1]);
    pop(L);
}

void lua_rawsetptagged(lua_State* L, int index, void* pointer, int tag) {
    KALUA_ENTER(lua_rawsetptagged, L, index, pointer, tag);
    const Value key = newLightUserdata(L, pointer, tag);
    rawSet(L, writableAt(L, index), key, L->top[-1]);
    pop(L);
    afterBoxing(L, key);
}

int lua_next(lua_State* L, int index) {
    KALUA_ENTER(lua_next, L, index);
    const Table* table = tableAt(L, index);
    Cursor cursor = cursorAfter(L, table, L->top[-1]);
    pop(L);
    return pushNextPair(L, table, cursor);
}

int lua_rawiter(lua_State* L, int index, int cursor) {
    KALUA_ENTER(lua_rawiter, L, index, cursor);
    assert(cursor >= 0);
    auto next = static_cast<Cursor>(cursor);
    return pushNextPair(L, tableAt(L, index), next) ? static_cast<int>(next) : -1;
}

int lua_getreadonly(lua_State* L, int index) {
    return tableAt(L, index)->isReadOnly();
}

void lua_setreadonly(lua_State* L, int index, int enabled) {
    KALUA_ENTER(lua_setreadonly, L, index, enabled);
    setReadOnly(L, tableToChange(L, index), enabled != 0);
}

// Caches and native code are told when a global or a library changes, so they need no promise.
void lua_setsafeenv(lua_State* /*L*/, int /*index*/, int /*enabled*/) {}

int lua_getmetatable(lua_State* L, int index) {
    KALUA_ENTER(lua_getmetatable, L, index);
    const Table* metatable = metatableOf(*L->global, valueAt(L, index));
    if (metatable != nullptr)
        push(L, Value::of(metatable));
    return metatable != nullptr;
}

int lua_setmetatable(lua_State* L, int index) {
    KALUA_ENTER(lua_setmetatable, L, index);
    const Value object = valueToChange(L, index);
    const Value given = L->top[-1];
    assert(given.isTable() || given.isNil());
    Table* metatable = given.isTable() ? given.asTable() : nullptr;
    if (object.isTable()) {
        setMetatable(L, writableAt(L, index), metatable);
    } else if (auto* userdata = objectOf<Userdata>(object)) {
        userdata->metatable = metatable;
        writeBarrier(L, userdata, given);
    } else {
        L->global->metatables[typeOf(object)] = metatable;
        invalidateDependents(*L->global);
    }
    pop(L);
    return 1;
}
