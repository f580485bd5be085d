#include "objects/Constructors.h"

#include "objects/TableParts.h"

#include <cstring>

namespace kalua::vm {

namespace {

/// A table with `capacity` items in its own cell, which the caller must set, as it must the slots.
[[gnu::always_inline]] inline Table* allocateTable(lua_State* L, Shape* shape, uint32_t fields,
                                                   uint32_t capacity, uint32_t nominalItems) {
    if (capacity == 0)
        fields += fields % 2; // the cell is a multiple of two slots anyway
    auto* table = allocate<Table>(L, Kind::Table, tableBytes(fields, capacity));
    table->small = static_cast<uint8_t>(fields);
    table->arrayEnd = 0;
    table->shape = shape;
    table->slots = table->inlineSlots();
    table->array = const_cast<Value*>(&kNoItems.end);
    table->metatable = nullptr;
    table->hash = nullptr;
    if (capacity != 0) {
        auto* storage = reinterpret_cast<Storage*>(table->inlineSlots() + fields);
        *storage = embeddedItems(capacity, nominalItems);
        table->array = storage->values();
        table->arrayEnd = 1;
    }
    return table;
}

/// For one whose items are few and have no holes, and that has no hash part.
Table* cloneSmallList(lua_State* L, const Table* source) {
    const uint32_t fields = source->shape->count;
    const uint32_t end = source->arrayEnd;
    Table* table = allocateTable(L, source->shape, fields, end, nominalSize(source));
    table->metatable = source->metatable;
    table->arrayEnd = end;
    copyValues(source->slots, fields, table->inlineSlots());
    copyValues(source->array, end, table->array);
    return table;
}

} // namespace

Table* newShapedTable(lua_State* L, Shape* shape, const TableSizes& sizes) {
    const uint32_t items = sizes.items;
    const uint32_t capacity = items != 0 && items <= Table::kMaxInlineItems ? items + 1 : 0;
    Table* table = allocateTable(L, shape, std::min(sizes.fields, Shape::kMaxKeys), capacity,
                                 sizes.nominalItems);
    if (capacity != 0)
        fillValues(table->array, capacity, Value::nil());
    else if (items != 0)
        giveItems(L, table, items, sizes.nominalItems);
    if (sizes.pairs != 0) {
        resizeHash(L, table, sizes.pairs);
        table->hash->small = nominalHashSize(sizes.nominalPairs);
    }
    return table;
}

Table* newTable(lua_State* L, uint32_t items, uint32_t fields, uint32_t pairs) {
    return newShapedTable(L, L->global->shapes.root(), {items, fields, pairs, items, pairs});
}

Table* cloneTable(lua_State* L, const Table* source) {
    const uint32_t size = nominalSize(source);
    if (source->hash == nullptr && !source->hasHoles() && source->arrayEnd > 1 &&
        source->lastItem() <= Table::kMaxInlineItems && size <= Table::kMaxSmallItems)
        return cloneSmallList(L, source);
    const bool hasArray = size != 0 || !source->array[0].isNil();
    const uint32_t items =
        size > Table::kMaxSmallItems ? size : std::max(source->lastItem(), hasArray ? 1U : 0U);
    Table* table = newShapedTable(L, source->shape, {items, source->shape->count, 0, size, 0});
    table->metatable = source->metatable;
    copyValues(source->slots, source->shape->count, table->slots);
    if (hasArray) {
        copyValues(source->array, source->arrayEnd, table->array);
        table->arrayEnd = source->lastItem() + 1;
        if (source->hasHoles())
            noteHoles(table);
    }
    if (const HashPart* hash = source->hash) {
        const size_t bytes = HashPart::bytesFor(hash->capacity);
        auto* copy = allocate<HashPart>(L, Kind::Storage, bytes);
        std::memcpy(reinterpret_cast<char*>(copy) + sizeof(Object),
                    reinterpret_cast<const char*>(hash) + sizeof(Object), bytes - sizeof(Object));
        copy->small = hash->small;
        table->hash = copy;
    }
    return table;
}

void setList(lua_State* L, Table* table, uint32_t first, std::span<const Value> values) {
    if (values.empty())
        return;
    // Keys that the constructor has stored meanwhile may have made the array smaller.
    const uint32_t start = std::min(first, nominalSize(table) + 1);
    const size_t last = first + values.size() - 1;
    openItems(L, table, start, last, true);
    std::ranges::copy(values, table->array + first);
    tidyItems(*L->global, table, start, static_cast<uint32_t>(last));
    touch(L, table);
}

} // namespace kalua::vm
