#include "feedback/FieldCaches.h"

#include "feedback/KeyedAccess.h"
#include "objects/Types.h"

#include <utility>

namespace kalua::vm {

namespace {

constexpr int kMaxCachedChain = 16;

void copyInto(FieldCache& to, const FieldCache& from) {
    to.shape = from.shape;
    to.mask = from.mask;
    to.offset = from.offset;
    to.retryOn = from.retryOn;
}

void noteShape(FieldSite& site, Shape* shape) {
    if (site.metMoreShapes)
        return;
    for (const Shape* known : site.shapes)
        if (known == shape)
            return;
    for (Shape*& known : site.shapes) {
        if (known == nullptr) {
            known = shape;
            return;
        }
    }
    site.metMoreShapes = true;
}

Value loadUncached(Global& global, Table* table, String* name) {
    return tryLoadKey(global, table, Value::of(name));
}

/// The value of a name in the hash part, or nil. Entries keep their order, so the one that had the
/// name last time nearly always has it still.
Value loadFromHash(Global& global, const Table* table, FieldSite& site) {
    HashPart* hash = table->hash;
    const Value key = Value::of(site.name);
    if (site.entry >= hash->used || hash->entries()[site.entry].key != key) {
        const Value* place = findInHash(global, table, key);
        if (place == nullptr)
            return Value::nil();
        site.entry = reinterpret_cast<const HashPart::Entry*>(place - 1) - hash->entries();
    }
    site.metUncached = true;
    return hash->entries()[site.entry].value;
}

Value loadFromTable(Global& global, Table* table, FieldSite& site) {
    Shape* shape = table->shape;
    if (shape->isOpen && table->hash != nullptr)
        if (const Value value = loadFromHash(global, table, site); !value.isNil())
            return value;
    if (site.shape != shape) {
        if (shape->isOpen && shape->count == 0) {
            site.metUncached = true;
            return loadUncached(global, table, site.name);
        }
        FieldCache& shared = sharedLoadOf(global, shape, site.name);
        if ((shared.shape == shape && shared.name == site.name) ||
            fillLoad(global, shared, shape, site.name)) {
            copyInto(site, shared);
            if (shape->inherits.isTable())
                enlist<FieldCache>(cachesOf(global).dependentFields, site);
        }
    }
    if (site.shape == shape)
        if (const Value value = site.load(table); value != site.retryOn)
            return value;
    site.metUncached = true;
    return loadUncached(global, table, site.name);
}

} // namespace

bool fillLoad(Global& global, FieldCache& cache, Shape* shape, String* name) {
    const int slot = global.shapes.findSlot(shape, name);
    if ((slot < 0 && shape->isOpen) || !name->isShort())
        return false;
    const Inherited inherited = findInherited(global, shape->inherits, name);
    if (slot < 0 && !inherited.isKnown)
        return false;
    const Value* place = inherited.place != nullptr ? inherited.place : &kNoItems.end;
    cache.shape = shape;
    cache.name = name;
    cache.mask = slot >= 0 ? ~uintptr_t{0} : 0;
    cache.offset = slot >= 0 ? slot * sizeof(Value) : reinterpret_cast<uintptr_t>(place);
    cache.retryOn =
        inherited.isKnown && inherited.place == nullptr ? Value::absent() : Value::nil();
    if (shape->inherits.isTable())
        enlist(cachesOf(global).dependentFields, cache);
    return true;
}

Inherited findInherited(Global& global, Value start, String* name) {
    // A store could come through an equal string, which would lack the mark.
    if (!name->isShort())
        return {};
    name->small |= String::kInherited;
    Value next = start;
    for (int depth = 0; next.isTable() && depth < kMaxCachedChain; ++depth) {
        Table* table = next.asTable();
        if ((table->flags & flag::kDetached) != 0)
            return {};
        table->flags |= flag::kWatched;
        if (Value* place = findField(global, table, name))
            return {true, table, place};
        next = table->shape->inherits;
    }
    return {next.isNil()};
}

Value findFrozen(Global& global, Table* environment, const ImportSite& path) {
    Value value = Value::of(environment);
    for (String* name : {path.global, path.member}) {
        if (name == nullptr)
            break;
        const Inherited found = findInherited(global, value, name);
        if (found.holder == nullptr || !hasFixedFields(found.holder) || found.place->isNil())
            return Value::absent();
        value = *found.place;
    }
    return value;
}

Value tryLoadField(Global& global, Value object, FieldSite& site) {
    site.wasRun = true;
    if (object.isTable()) {
        noteShape(site, object.asTable()->shape);
        return loadFromTable(global, object.asTable(), site);
    }
    if (const int lane = object.isVector() ? laneOf(site.name) : -1; lane >= 0) {
        site.metVector = true;
        return Value::canonical(object.asVector()->lanes[lane]);
    }
    (object.isString() ? site.metString : site.metOtherType) = true;
    const Value methods = metamethod(global, object, Metamethod::Index);
    if (!methods.isTable())
        return Value::absent();
    const Value value = loadUncached(global, methods.asTable(), site.name);
    site.shape = nullptr; // so that the next table is noted
    return value;
}

bool tryStoreField(lua_State* L, Value object, FieldSite& site, Value value) {
    Global& global = *L->global;
    site.wasRun = true;
    if (!object.isTable()) {
        site.metOtherType = true;
        return false;
    }
    Table* table = object.asTable();
    Shape* shape = table->shape;
    noteShape(site, shape);
    auto& stores = cachesOf(global).sharedStores;
    FieldCache& shared = stores[hashAddresses(shape, site.name) % stores.size()];
    if (shared.shape == shape && shared.name == site.name && storeCached(L, table, shared, value)) {
        copyInto(site, shared);
        return true;
    }

    if (table->isReadOnly() ||
        (!metamethod(global, table->metatable, Metamethod::NewIndex).isNil() &&
         rawGetField(global, table, site.name).isNil())) {
        site.metUncached = true;
        return false;
    }
    rawSetField(L, table, site.name, value);
    const int slot = global.shapes.findSlot(table->shape, site.name);
    // Replacing `__index` may detach a table, which the fast path would not notice.
    if (slot < 0 || (table->shape == shape && slot == shape->indexSlot)) {
        site.metUncached = true;
        return true;
    }
    shared.shape = shape;
    shared.name = site.name;
    shared.offset = slot * sizeof(Value);
    shared.becomes = table->shape;
    copyInto(site, shared);
    return true;
}

Value tryLoadImport(Global& global, Table* environment, ImportSite& site) {
    const Value value = findFrozen(global, environment, site);
    if (value != Value::absent()) {
        // Dependents are emptied by major collections only, so no minor one may free the key.
        global.collector.mark(environment);
        site.environment = environment;
        site.value = value;
        enlist(cachesOf(global).dependentImports, site);
    }
    return value;
}

} // namespace kalua::vm
