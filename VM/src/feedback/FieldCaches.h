// Inline caches for named fields and imports.
//
// A site caches one shape. Behind all sites stand two shared caches by shape and name, so a site
// that meets many shapes costs one more probe.
//
// A shape says which table is inherited from, but not what that table holds. So a cache that looked
// along the chain *watches* the tables on it, and holds the address of the value rather than the
// value: classes may change their fields at no cost. All such caches are emptied when a watched
// table gains a name that some cache looked for, moves its fields, or changes its metatable.
#pragma once

#include "feedback/Caches.h"

namespace kalua::vm {

/// What a table, and those that it inherits from, say about a name.
struct Inherited {
    bool isKnown = false;
    Table* holder = nullptr; ///< null if none of them has it
    Value* place = nullptr;
};

/// Watches the tables that the answer relies on.
Inherited findInherited(Value start, String* name);
/// Whether it is frozen, and not weak either, since the collector clears even a frozen table.
inline bool hasFixedFields(const Table* table) {
    return table->isReadOnly() &&
           (table->metatable == nullptr ||
            (table->metatable->shape->metamethods & bitOf(Metamethod::Mode)) == 0);
}
/// The value of an import if only frozen tables hold its parts, and otherwise absent.
Value findFrozen(Table* environment, const ImportSite& path);

inline FieldCache& sharedLoadOf(Global& global, const Shape* shape, const String* name) {
    return cachesOf(global).sharedLoads[hashAddresses(shape, name) % Caches::kSharedLoads];
}

/// Tells whether a cache can serve this load. If not, it is left as it was.
bool fillLoad(Global& global, FieldCache& cache, Shape* shape, String* name);

/// For a receiver that the site has no cache for.
void noteOtherType(Global& global, FieldSite& site, Value object);

/// These answer through the caches, and refill the site. They give absent or false, having done
/// nothing, where a metamethod or an error may be due, so they never call.
Value tryLoadField(Global& global, Value object, FieldSite& site);
bool tryStoreField(lua_State* L, Value object, FieldSite& site, Value value);
Value tryLoadImport(Global& global, Table* environment, ImportSite& site);

/// The store of a site whose shape matches. False if it takes the slow path after all, which alone
/// can tell whether a table with a hash part may have one more slot.
inline bool storeCached(lua_State* L, Table* table, const FieldCache& cache, Value value) {
    Value* place = table->slots + cache.offset / sizeof(Value);
    const bool isNew = cache.becomes != cache.shape;
    if (isNew ? (table->flags & flag::kBlocksNewKeys) != 0 ||
                    cache.offset / sizeof(Value) >= table->slotCapacity() || table->hash != nullptr
              : table->isReadOnly())
        return false;
    if ((isNew || place->isNil()) && table->metatable != nullptr &&
        (table->metatable->shape->metamethods & bitOf(Metamethod::NewIndex)) != 0)
        return false;
    table->shape = cache.becomes;
    *place = value;
    writeBarrier(L, table, value);
    return true;
}

/// The lane that `name` selects in a vector, or -1.
inline int laneOf(const String* name) {
    const int letter = name->size == 1 ? name->bytes[0] | ' ' : 0;
    if (letter == 'w')
        return kLaneCount == 4 ? 3 : -1;
    return letter >= 'x' && letter <= 'z' ? letter - 'x' : -1;
}

} // namespace kalua::vm
