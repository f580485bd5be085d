// Reading and writing tables.
#include "runtime/Table.h"

#include "runtime/Errors.h"
#include "runtime/FieldCaches.h"
#include "runtime/Hashing.h"
#include "runtime/TableParts.h"

#include <algorithm>
#include <cmath>

namespace kalua::vm {

const NoItems kNoItems{{{Kind::Storage, 0, 0, 1}, 0}, Value::nil()};

namespace {

constexpr uint32_t kMinArrayCapacity = 5;
/// A full array of some size that is this sparse moves to the hash part rather than grow, so that a
/// queue takes room for what it holds and not for all it ever held.
constexpr size_t kSparseShare = 8;
constexpr uint32_t kMinSparseSize = 1024;

size_t storageBytes(size_t capacity) {
    return sizeof(Storage) + capacity * sizeof(Value);
}

bool spillIfSparse(lua_State* L, Table* table) {
    const std::span items(table->array, table->arrayEnd);
    if (items.size() < kMinSparseSize || !items[1].isNil())
        return false;
    const size_t live = items.size() - std::ranges::count(items, Value::nil());
    if (live * kSparseShare > items.size() || !items[0].isNil())
        return false;
    resizeHash(L, table, live + 1);
    for (size_t index = 0; index < items.size(); ++index)
        if (!items[index].isNil())
            insertInHash(L, table, Value::number(static_cast<double>(index)), items[index]);
    Storage* old = Storage::of(table->array);
    table->array = const_cast<Value*>(&kNoItems.end);
    table->arrayEnd = 0;
    discardPart(L, old, storageBytes(old->capacity));
    return true;
}

void store(lua_State* L, Table* table, Value* place, Value value) {
    *place = value;
    writeBarrier(L, table, value);
}

void setShape(lua_State* L, Table* table, Shape* shape) {
    table->shape = shape;
    if (!L->global->collector.isMarked(shape))
        touch(L, table);
}

void setInHash(lua_State* L, Table* table, Value key, Value value) {
    if (Value* place = findInHash(*L->global, table, key)) {
        store(L, table, place, value);
    } else if (!value.isNil()) {
        if (isHashFull(table)) {
            rehash(L, table);
            rawSet(L, table, key, value); // it may belong in the array part now
        } else {
            insertInHash(L, table, key, value);
        }
    }
}

void addName(lua_State* L, Table* table, String* name, Value value, bool mayGetSlot) {
    ShapeTree& shapes = L->global->shapes;
    Shape* shape = table->shape;
    if (mayGetSlot && !shape->isOpen && shape->count < Shape::kMaxKeys &&
        (table->hash == nullptr || table->hash->used == 0)) {
        if (shape->count == table->slotCapacity())
            growSlots(L, table);
        setShape(L, table, shapes.withKey(L, shape, name));
        store(L, table, &table->slots[shape->count], value);
        return;
    }
    if (!shape->isOpen || (name->metamethodBit & ~shape->metamethods) != 0)
        setShape(L, table, shapes.opened(L, shape, name->metamethodBit));
    while (isHashFull(table))
        rehash(L, table);
    insertInHash(L, table, Value::of(name), value);
}

void setName(lua_State* L, Table* table, String* name, Value value, bool mayGetSlot) {
    Value* place = findField(*L->global, table, name);
    if ((table->flags & (flag::kWatched | flag::kMetatable)) != 0) [[unlikely]]
        noteFieldChange(L, table, name, place, value);
    if (place != nullptr)
        store(L, table, place, value);
    else if (!value.isNil() || (mayGetSlot && !table->shape->isOpen))
        addName(L, table, name, value, mayGetSlot);
}

} // namespace

void discardPart(lua_State* L, Storage* part, size_t bytes) {
    if (bytes > kMaxCellSize)
        L->global->heap.freeLarge(*L->global, part);
}

void growArray(lua_State* L, Table* table, size_t capacity) {
    capacity = std::min<size_t>(capacity, Table::kMaxItems + 1);
    const size_t bytes = storageBytes(capacity);
    Storage* old = Storage::of(table->array);
    Storage* items = nullptr;
    if (storageBytes(old->capacity) > kMaxCellSize) {
        items = L->global->heap.resizeLarge(L, old, bytes);
    } else {
        items = allocate<Storage>(L, Kind::Storage, bytes);
        if (bytes <= kMaxCellSize)
            capacity = (kCellSizes[sizeClassOf(bytes)] - sizeof(Storage)) / sizeof(Value);
        std::copy_n(table->array, table->arrayEnd, items->values());
        touch(L, table);
    }
    items->capacity = static_cast<uint32_t>(capacity);
    std::fill(items->values() + table->arrayEnd, items->values() + capacity, Value::nil());
    table->array = items->values();
    table->arrayEnd = std::max(table->arrayEnd, 1U);
}

void growSlots(lua_State* L, Table* table) {
    const uint32_t capacity = std::min((table->slotCapacity() * 2 + 2) | 1, Shape::kMaxKeys);
    auto* slots = allocate<Storage>(L, Kind::Storage, storageBytes(capacity));
    slots->capacity = capacity;
    std::copy_n(table->slots, table->shape->count, slots->values());
    table->slots = slots->values();
    table->small = static_cast<uint8_t>(capacity);
    notePartsMoved(L, table);
}

Value* findField(Global& global, Table* table, String* name) {
    const Shape* shape = table->shape;
    if (const int slot = shape->count != 0 ? findSlot(global, shape, name) : -1; slot >= 0)
        return &table->slots[slot];
    return shape->isOpen ? findInHash(global, table, Value::of(name)) : nullptr;
}

Value rawGet(Global& global, Table* table, Value key) {
    if (key.isString())
        return rawGetField(global, table, key.asString());
    if (const int64_t index = indexOf(key); index >= 0)
        return rawGetItem(global, table, index);
    const Value* found = findInHash(global, table, key);
    return found != nullptr ? *found : Value::nil();
}

void rawSetField(lua_State* L, Table* table, String* name, Value value) {
    setName(L, table, name, value, name->isShort());
}

void rawSetItem(lua_State* L, Table* table, int64_t index, Value value) {
    const uint32_t end = table->arrayEnd;
    if (static_cast<uint64_t>(index) >= end) {
        const bool isNext = index >= 0 && index <= std::max(end, 1U) && index <= Table::kMaxItems;
        if (isNext && value.isNil())
            return;
        if (!isNext || (index == table->arrayCapacity() && spillIfSparse(L, table))) {
            setInHash(L, table, Value::number(static_cast<double>(index)), value);
            return;
        }
        if (index >= table->arrayCapacity())
            growArray(L, table, std::max(kMinArrayCapacity, end * 2));
        if (table->hash != nullptr)
            absorbItems(L, table, static_cast<uint32_t>(index) + 1);
        else
            table->arrayEnd = static_cast<uint32_t>(index) + 1;
    }
    store(L, table, &table->array[index], value);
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

void reserveItems(lua_State* L, Table* table, size_t last, bool extend) {
    if (last > Table::kMaxItems)
        raiseError(L, "table overflow");
    if (last >= table->arrayCapacity())
        growArray(L, table, std::max(last + 1, size_t{2} * table->arrayEnd));
    if (extend && last >= table->arrayEnd)
        absorbItems(L, table, static_cast<uint32_t>(last) + 1);
}

uint32_t findBorder(Table* table) {
    uint32_t end = table->arrayEnd;
    while (end > 1 && table->array[end - 1].isNil())
        --end;
    table->arrayEnd = end;
    return end - 1;
}

void clearTable(lua_State* L, Table* table) {
    String* index = L->global->metamethodNames[static_cast<size_t>(Metamethod::Index)];
    if ((table->flags & flag::kMetatable) != 0)
        noteFieldChange(L, table, index, findField(*L->global, table, index), Value::nil());
    notePartsMoved(L, table);
    std::fill_n(table->array, table->arrayEnd, Value::nil());
    std::fill_n(table->slots, table->shape->count, Value::nil());
    if (HashPart* hash = table->hash) {
        hash->used = 0;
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
    Value inherits = Value::nil();
    if (metatable != nullptr) {
        const Shape* layout = metatable->shape;
        String* name = global.metamethodNames[static_cast<size_t>(Metamethod::Index)];
        const Value index = layout->indexSlot >= 0 ? metatable->slots[layout->indexSlot]
                                                   : rawGetField(global, metatable, name);
        inherits = index.isTable() ? index : Value::absent();
        metatable->flags |= flag::kMetatable;
    }
    table->shape = global.shapes.inheriting(L, table->shape, inherits);
    table->metatable = metatable;
    notePartsMoved(L, table);
}

} // namespace kalua::vm
