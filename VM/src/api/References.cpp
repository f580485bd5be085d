// References are indices into a table: the registry for strong ones, and a table with weak values
// for the others. In both, a released index holds the number of the next released one.
#include "api/Stack.h"

using namespace kalua::vm;
using namespace kalua::vm::api;

namespace {

/// A collected value leaves a hole, so the weak table's length cannot tell which indices are in
/// use. This item, which is no reference, counts them instead.
constexpr int kWeakCountItem = 0;

int numberAt(lua_State* L, const Table* table, int index) {
    return static_cast<int>(rawGetItem(*L->global, table, index).asNumber());
}

int reuse(lua_State* L, Table* table, int& firstFree, Value value) {
    const int reference = firstFree;
    firstFree = numberAt(L, table, reference);
    rawSetItem(L, table, reference, value);
    return reference;
}

int release(lua_State* L, Table* table, int& firstFree, int reference) {
    if (reference > LUA_REFNIL) {
        rawSetItem(L, table, reference, Value::number(firstFree));
        firstFree = reference;
    }
    return LUA_NOREF;
}

Table* weakReferencesOf(lua_State* L) {
    Global& global = *L->global;
    if (global.collector.weakReferences == nullptr) {
        Table* metatable = newTable(L, 0, 1);
        rawSetField(L, metatable, global.names.of(Metamethod::Mode), Value::of(newString(L, "v")));
        Table* table = newTable(L, 4);
        setMetatable(L, table, metatable);
        rawSetItem(L, table, kWeakCountItem, Value::number(0));
        global.collector.weakReferences = table;
    }
    return global.collector.weakReferences;
}

} // namespace

int lua_ref(lua_State* L, int index) {
    KALUA_ENTER(lua_ref, L, index);
    const Value value = valueAt(L, index);
    if (value.isNil())
        return LUA_REFNIL;
    Global& global = *L->global;
    Table* registry = tableToChange(L, LUA_REGISTRYINDEX);
    if (apiOf(global).freeReference != 0)
        return reuse(L, registry, apiOf(global).freeReference, value);
    const int reference = static_cast<int>(rawLength(registry)) + 1;
    rawSetItem(L, registry, reference, value);
    return reference;
}

int lua_unref(lua_State* L, int reference) {
    KALUA_ENTER(lua_unref, L, reference);
    return release(L, tableToChange(L, LUA_REGISTRYINDEX), apiOf(*L->global).freeReference,
                   reference);
}

int lua_weakref(lua_State* L, int index) {
    KALUA_ENTER(lua_weakref, L, index);
    const Value value = valueAt(L, index);
    if (value.isNil())
        return LUA_REFNIL;
    Table* table = weakReferencesOf(L);
    if (apiOf(*L->global).freeWeakReference != 0)
        return reuse(L, table, apiOf(*L->global).freeWeakReference, value);
    const int reference = numberAt(L, table, kWeakCountItem) + 1;
    rawSetItem(L, table, reference, value);
    rawSetItem(L, table, kWeakCountItem, Value::number(reference));
    return reference;
}

int lua_weakunref(lua_State* L, int reference) {
    KALUA_ENTER(lua_weakunref, L, reference);
    return release(L, L->global->collector.weakReferences, apiOf(*L->global).freeWeakReference,
                   reference);
}

int lua_getweakref(lua_State* L, int reference) {
    KALUA_ENTER(lua_getweakref, L, reference);
    Global& global = *L->global;
    return pushAndGetType(L, reference > LUA_REFNIL
                                 ? rawGetItem(global, global.collector.weakReferences, reference)
                                 : Value::nil());
}

void lua_setembeddergc(lua_State* L, lua_EmbedderGc callback) {
    KALUA_ENTER(lua_setembeddergc, L, callback);
    L->global->collector.embedderGc = callback;
}
