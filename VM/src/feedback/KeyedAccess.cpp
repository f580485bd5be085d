// Nearly all such keys are equal only to their own bits: interned strings, numbers, tables. For
// those the common cases are settled here without a further call.
#include "feedback/KeyedAccess.h"

#include "feedback/FieldCaches.h"
#include "objects/TableParts.h"
#include "objects/Types.h"

namespace kalua::vm {

namespace {

bool isName(Value key) {
    return key.isString() && key.asString()->isInterned();
}

/// Zero has two spellings, and the numbers that the array part may hold are not in the hash part.
bool isHashedByBits(const Table* table, Value key) {
    if (!key.isNumber())
        return key.isTable() || key.isFunction() || key.isBoolean() || key.isSmallLight() ||
               key.has(Tag::SmallInteger) || objectOf<Userdata>(key) != nullptr;
    return key.asNumber() > std::max(table->arrayEnd, 1U) || key.asNumber() < 0;
}

/// A small whole number may reset the size of the array part, and so may the one just past that.
bool leavesArrayAlone(const Table* table, Value key) {
    return !key.isNumber() || key.asNumber() < 0 ||
           key.asNumber() > std::max(table->arrayCapacity(), Table::kMaxSmallItems + 1);
}

[[gnu::noinline]] Value loadAlongChain(Global& global, Table* table, Value key) {
    for (int depth = 0; depth < kLongestChain; ++depth) {
        const Value value = rawGet(global, table, key);
        if (!value.isNil() || table->metatable == nullptr)
            return value;
        const Value next = metamethod(global, table->metatable, Metamethod::Index);
        if (!next.isTable())
            return next.isNil() ? next : Value::absent();
        table = next.asTable();
    }
    return Value::absent();
}

/// Only methods are cached. Other chains, such as an interpreter's scopes, change too often to
/// watch.
[[gnu::noinline]] Value loadInherited(Global& global, Table* table, String* name) {
    Shape* shape = table->shape;
    FieldCache& shared = sharedLoadOf(global, shape, name);
    if (shared.shape == shape && shared.name == name)
        if (const Value value = shared.load(table); value != shared.retryOn)
            return value;
    const Value value = tryLoadInherited(global, table, name);
    if (value.isFunction() && shape->inherits.isTable() && fillLoad(global, shared, shape, name))
        global.collector.mark(name); // caches are emptied by major collections only
    return value;
}

} // namespace

Value tryLoadInherited(Global& global, const Table* table, const String* name) noexcept {
    for (int depth = 1; depth < kLongestChain; ++depth) {
        const Value next = metamethod(global, table->metatable, Metamethod::Index);
        if (!next.isTable())
            return next.isNil() ? next : Value::absent();
        table = next.asTable();
        if (const Value* place = findName(table, name); place != nullptr && !place->isNil())
            return *place;
    }
    return Value::absent();
}

Value tryLoadName(Global& global, const Table* table, const String* name) noexcept {
    const Value* place = findName(table, name);
    return place != nullptr && !place->isNil() ? *place : tryLoadInherited(global, table, name);
}

Value tryLoadKey(Global& global, Table* table, Value key) noexcept {
    const Value* place = nullptr;
    if (isName(key)) [[likely]] {
        place = findName(table, key.asString());
        if (place != nullptr && !place->isNil())
            return *place;
        return table->metatable == nullptr ? Value::nil()
                                           : loadInherited(global, table, key.asString());
    }
    if (key.isNumber() && table->hash == nullptr && table->metatable == nullptr) {
        const auto index = static_cast<uint64_t>(indexOf(key));
        return index < table->arrayEnd ? table->array[index] : Value::nil();
    }
    if (!isHashedByBits(table, key))
        return loadAlongChain(global, table, key);
    if (table->hash != nullptr)
        place = table->hash->findByBits(key, hashWord(key.bits, global.hashSeed));
    if (place != nullptr && !place->isNil())
        return *place;
    return table->metatable == nullptr ? Value::nil() : loadAlongChain(global, table, key);
}

bool storeKeyDirectly(lua_State* L, Table* table, Value key, Value value) {
    Global& global = *L->global;
    if (table->isReadOnly())
        return false;
    Value* place = nullptr;
    uint32_t code = 0;
    bool mayInsert = false;
    if (isName(key) && (table->flags & (flag::kWatched | flag::kMetatable)) == 0) {
        place = findName(table, key.asString());
        code = key.asString()->hash;
        mayInsert = table->shape->isOpen && key.asString()->metamethodBit == 0;
    } else if (table->hash != nullptr && isHashedByBits(table, key)) {
        code = hashWord(key.bits, global.hashSeed);
        place = table->hash->findByBits(key, code);
        mayInsert = leavesArrayAlone(table, key);
        if (!mayInsert && place != nullptr && place->isNil())
            place = nullptr;
    }
    if ((place == nullptr || place->isNil()) && table->metatable != nullptr &&
        (table->metatable->shape->metamethods & bitOf(Metamethod::NewIndex)) != 0)
        return false;
    if (place != nullptr) {
        storeInPlace(L, table, place, value);
    } else if (mayInsert && !value.isNil() && !isHashFull(table)) {
        appendEntry(table->hash, {key, value}, code);
        writeBarrier(L, table, key);
        writeBarrier(L, table, value);
    } else {
        rawSet(L, table, key, value);
    }
    return true;
}

} // namespace kalua::vm
