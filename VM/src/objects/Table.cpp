// Reading and writing tables.
#include "objects/Table.h"

#include "objects/Hashing.h"
#include "objects/TableParts.h"
#include "objects/Types.h"

#include <algorithm>
#include <cmath>

namespace kalua::vm {

const NoItems kNoItems{{{Kind::Embedded, 0, 0, 0}, 0}, Value::nil()};

namespace {

void setShape(lua_State* L, Table* table, Shape* shape) {
    table->shape = shape;
    if (!L->global->collector.isMarked(shape))
        touch(L, table);
}

/// Before a store of `value` to `name`, which is at `place` or else new, in a table that is watched
/// or a metatable.
void noteFieldChange(lua_State* L, Table* table, const String* name, const Value* place,
                     Value value) {
    if (place == nullptr) {
        if ((table->flags & flag::kWatched) != 0 && (name->small & String::kInherited) != 0)
            invalidateWatchers(*L->global, table);
    } else if (name->metamethodBit == bitOf(Metamethod::Index) && *place != value) {
        notePartsMoved(L, table);
        if ((table->flags & flag::kMetatable) != 0 && place->isTable()) {
            place->asTable()->flags |= flag::kDetached;
            notePartsMoved(L, place->asTable());
        }
    }
}

void addName(lua_State* L, Table* table, String* name, Value value, bool mayGetSlot) {
    ShapeTree& shapes = L->global->shapes;
    Shape* shape = table->shape;
    if (mayGetSlot && !shape->isOpen && shape->count < Shape::kMaxKeys &&
        (table->hash == nullptr || table->hash->used == 0)) {
        Shape* next = shapes.withKey(L, shape, name);
        if (shape->count == table->slotCapacity()) {
            noteOutgrown(*L->global, next);
            growSlots(L, table);
        }
        setShape(L, table, next);
        table->slots[shape->count] = value;
        writeBarrier(L, table, value);
        return;
    }
    if (!shape->isOpen || (name->metamethodBit & ~shape->metamethods) != 0)
        setShape(L, table, shapes.opened(L, shape, name->metamethodBit));
    while (isHashFull(table))
        rehash(L, table);
    insertInHash(L, table, Value::of(name), value);
}

void setName(lua_State* L, Table* table, String* name, Value value, bool mayGetSlot) {
    if (!name->isInterned()) [[unlikely]]
        name = L->global->strings.internAppended(L, name);
    Value* place = findName(table, name);
    if ((table->flags & (flag::kWatched | flag::kMetatable)) != 0) [[unlikely]]
        noteFieldChange(L, table, name, place, value);
    if (place != nullptr)
        storeInPlace(L, table, place, value);
    else if (!value.isNil() || (mayGetSlot && !table->shape->isOpen))
        addName(L, table, name, value, mayGetSlot);
}

} // namespace

void setInHash(lua_State* L, Table* table, Value key, Value value) {
    if (Value* place = findInHash(*L->global, table, key))
        return storeInPlace(L, table, place, value);
    if (value.isNil())
        return;
    if (isHashFull(table)) {
        const uint32_t size = nominalSize(table);
        rehash(L, table);
        if (nominalSize(table) != size)
            return rawSet(L, table, key, value); // it may belong in the array part now
    }
    insertInHash(L, table, key, value);
}

void discardPart(lua_State* L, Storage* part, size_t bytes) {
    if (bytes > kMaxCellSize)
        L->global->heap.freeLarge(*L->global, part);
}

void growSlots(lua_State* L, Table* table) {
    const uint32_t capacity = std::min((table->slotCapacity() * 2 + 2) | 1, Shape::kMaxKeys);
    auto* slots = allocate<Storage>(L, Kind::Storage, storageBytes(capacity));
    slots->capacity = capacity;
    copyValues(table->slots, table->shape->count, slots->values());
    table->slots = slots->values();
    table->small = static_cast<uint8_t>(capacity);
    notePartsMoved(L, table);
}

Value* findField(Global& global, const Table* table, String* name) {
    if (!name->isInterned()) [[unlikely]]
        name = global.strings.findTwin(global, name);
    return name != nullptr ? findName(table, name) : nullptr;
}

Value rawGet(Global& global, const Table* table, Value key) {
    if (key.isString())
        return rawGetField(global, table, key.asString());
    if (const int64_t index = indexOf(key); index >= 0)
        return rawGetItem(global, table, index);
    const Value* found = findInHash(global, table, key);
    return found != nullptr ? *found : Value::nil();
}

void rawSetField(lua_State* L, Table* table, String* name, Value value) {
    setName(L, table, name, value, true);
}

void rawSet(lua_State* L, Table* table, Value key, Value value) {
    if (key.isString()) {
        setName(L, table, key.asString(), value, false);
        return;
    }
    if (const int64_t index = indexOf(key); index >= 0) {
        rawSetItem(L, table, index, value);
        return;
    }
    if (key.isNil())
        raiseError(L, "table index is nil");
    if (key.isNumber() && std::isnan(key.asNumber()))
        raiseError(L, "table index is NaN");
    if (key.isVector() && !rawEqual(key, key))
        raiseError(L, "table index contains NaN");
    setInHash(L, table, key, value);
}

void clearTable(lua_State* L, Table* table) {
    String* index = L->global->names.of(Metamethod::Index);
    if ((table->flags & flag::kMetatable) != 0)
        noteFieldChange(L, table, index, findField(*L->global, table, index), Value::nil());
    notePartsMoved(L, table);
    if (table->arrayEnd != 0) {
        std::fill_n(table->array, table->arrayEnd, Value::nil());
        settleNominalSize(table);
        table->arrayEnd = 1;
        table->flags &= ~flag::kHoles;
    }
    std::fill_n(table->slots, table->shape->count, Value::nil());
    if (HashPart* hash = table->hash) {
        hash->small = std::max(hash->small, nominalHashSize(hash->used));
        hash->used = hash->firstUsed = 0;
        std::fill_n(hash->buckets(), hash->capacity, HashPart::kEnd);
    }
}

void setReadOnly(lua_State* L, Table* table, bool readOnly) {
    table->flags = (table->flags & ~flag::kReadOnly) | (readOnly ? flag::kReadOnly : 0);
    if (!readOnly)
        notePartsMoved(L, table);
}

void setMetatable(lua_State* L, Table* table, Table* metatable) {
    Global& global = *L->global;
    Value index = Value::nil();
    if (metatable != nullptr) {
        index = metamethod(global, metatable, Metamethod::Index);
        metatable->flags |= flag::kMetatable;
    }
    table->shape = index.isTable()
                       ? global.shapes.inheritingIfLasting(L, table->shape, index.asTable())
                       : global.shapes.inheriting(L, table->shape,
                                                  metatable != nullptr ? Value::absent() : index);
    table->metatable = metatable;
    notePartsMoved(L, table);
}

} // namespace kalua::vm
