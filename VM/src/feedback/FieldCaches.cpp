#include "feedback/FieldCaches.h"

#include "feedback/KeyedAccess.h"
#include "objects/Types.h"

#include <utility>

namespace kalua::vm {

namespace {

void copyInto(FieldCache& to, const FieldCache& from) {
    to.shape = from.shape;
    to.mask = from.mask;
    to.offset = from.offset;
    to.retryOn = from.retryOn;
}

void noteShape(FieldSite& site, Shape* shape) {
    site.metSlots |= shape->count != 0;
    site.metOpen |= shape->isOpen;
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

/// `own` is where `table` has the name, or null.
void notePlace(FieldSite& site, const Table* table, const Value* own) {
    if (site.metOtherPlace)
        return;
    const size_t slot =
        (reinterpret_cast<uintptr_t>(own) - reinterpret_cast<uintptr_t>(table->slots)) /
        sizeof(Value);
    site.metOtherPlace = slot >= table->shape->count || (site.metOwnSlot && slot != site.usualSlot);
    site.metOwnSlot = true;
    site.usualSlot = static_cast<uint8_t>(slot);
}

Value loadFromTable(Global& global, Table* table, FieldSite& site) {
    Shape* shape = table->shape;
    const Value* own = findName(table, site.name);
    const bool isMissing = own == nullptr || own->isNil();
    site.metMissing |= isMissing;
    notePlace(site, table, own);
    site.metInherited |= isMissing && table->metatable != nullptr;
    if (site.shape != shape && !(shape->isOpen && shape->find(site.name) < 0)) {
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
    return isMissing ? tryLoadInherited(global, table, site.name) : *own;
}

} // namespace

bool fillLoad(Global& global, FieldCache& cache, Shape* shape, String* name) {
    const int slot = shape->find(name);
    if (slot < 0 && shape->isOpen)
        return false;
    const Inherited inherited = findInherited(shape->inherits, name);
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

Inherited findInherited(Value start, String* name) {
    name->small |= String::kInherited;
    Value next = start;
    for (int depth = 0; next.isTable() && depth < kLongestChain; ++depth) {
        Table* table = next.asTable();
        if ((table->flags & flag::kDetached) != 0)
            return {};
        table->flags |= flag::kWatched;
        if (Value* place = findName(table, name))
            return {true, table, place};
        next = table->shape->inherits;
    }
    return {next.isNil()};
}

Value findFrozen(Table* environment, const ImportSite& path) {
    Value value = Value::of(environment);
    for (String* name : {path.global, path.member}) {
        if (name == nullptr)
            break;
        const Inherited found = findInherited(value, name);
        if (found.holder == nullptr || !hasFixedFields(found.holder) || found.place->isNil())
            return Value::absent();
        value = *found.place;
    }
    return value;
}

void noteOtherType(Global& global, FieldSite& site, Value object) {
    const auto* userdata = objectOf<Userdata>(object);
    Table* metatable = userdata != nullptr ? userdata->metatable : nullptr;
    if (site.metSeveralTypes || (site.hostType == metatable && metatable != nullptr))
        return;
    site.metOtherType = true;
    site.metSeveralTypes = metatable == nullptr || site.hostType != nullptr;
    site.hostType = site.metSeveralTypes ? nullptr : metatable;
    if (site.hostType != nullptr)
        global.collector.mark(site.hostType); // only a major collection checks weak references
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
    if (object.isString())
        site.metString = true;
    else
        noteOtherType(global, site, object);
    const Value methods = metamethod(global, object, Metamethod::Index);
    if (!methods.isTable())
        return Value::absent();
    const Value value = tryLoadName(global, methods.asTable(), site.name);
    site.shape = nullptr; // so that the next table is noted
    return value;
}

bool tryStoreField(lua_State* L, Value object, FieldSite& site, Value value) {
    Global& global = *L->global;
    site.wasRun = true;
    if (!object.isTable()) {
        noteOtherType(global, site, object);
        return false;
    }
    Table* table = object.asTable();
    Shape* shape = table->shape;
    noteShape(site, shape);
    const Value* own = findName(table, site.name);
    const bool isMissing = own == nullptr || own->isNil();
    site.metMissing |= isMissing;
    notePlace(site, table, own);
    auto& stores = cachesOf(global).sharedStores;
    FieldCache& shared = stores[hashAddresses(shape, site.name) % stores.size()];
    if (shared.shape == shape && shared.name == site.name && storeCached(L, table, shared, value)) {
        copyInto(site, shared);
        return true;
    }

    if (table->isReadOnly() ||
        (isMissing && !metamethod(global, table->metatable, Metamethod::NewIndex).isNil())) {
        site.metUncached = true;
        return false;
    }
    rawSetField(L, table, site.name, value);
    const int slot = table->shape->find(site.name);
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
    const bool isOther = std::exchange(site.lastEnvironment, environment) != environment;
    const bool hasChanged = std::exchange(site.shape, environment->shape) != environment->shape;
    if (isOther && site.environments < ImportSite::kManyEnvironments)
        ++site.environments;
    // To watch each of many environments would have any change to one empty all caches.
    const bool mayBeFrozen = site.environments < ImportSite::kManyEnvironments &&
                             (isOther || hasChanged || !site.isUncached);
    Value value = mayBeFrozen ? findFrozen(environment, site) : Value::absent();
    site.isUncached = value == Value::absent();
    if (!site.isUncached) {
        // Dependents are emptied by major collections only, so no minor one may free the key.
        global.collector.mark(environment);
        site.environment = environment;
        site.value = value;
        enlist(cachesOf(global).dependentImports, site);
        return value;
    }
    value = tryLoadName(global, environment, site.global);
    if (site.member == nullptr)
        return value;
    return value.isTable() ? tryLoadName(global, value.asTable(), site.member) : Value::absent();
}

} // namespace kalua::vm
