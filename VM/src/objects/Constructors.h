// Making tables and cells.
#pragma once

#include "objects/State.h"

#include <algorithm>

namespace kalua::vm {

/// What a new table has room for, and the nominal sizes of its array and hash parts.
struct TableSizes {
    uint32_t items;
    uint32_t fields;
    uint32_t pairs;
    uint32_t nominalItems;
    uint32_t nominalPairs;
};

/// The cell of a table with that many slots and that much array capacity inside it.
constexpr size_t tableBytes(size_t fields, size_t capacity) {
    return sizeof(Table) + fields * sizeof(Value) +
           (capacity != 0 ? sizeof(Storage) + capacity * sizeof(Value) : 0);
}

/// The header of an array part that lies inside its table.
constexpr Storage embeddedItems(uint32_t capacity, uint32_t nominalSize) {
    return {{Kind::Embedded, 0, 0, static_cast<uint8_t>(nominalSize)}, capacity};
}

/// The slots that `shape` names are the caller's to fill.
Table* newShapedTable(lua_State* L, Shape* shape, const TableSizes& sizes);
/// The same with room for at least `fields`.
inline Table* newShapedTable(lua_State* L, Shape* shape, TableSizes sizes, uint32_t fields) {
    sizes.fields = std::max(sizes.fields, fields);
    return newShapedTable(L, shape, sizes);
}
/// Gives a new table, which has the room, its first items.
inline void fillItems(Table* table, std::span<const Value> values) {
    bool hasHoles = false;
    for (size_t index = 0; index < values.size(); ++index) {
        table->array[index + 1] = values[index];
        hasHoles |= values[index].isNil();
    }
    if (!values.empty())
        table->arrayEnd = static_cast<uint32_t>(values.size()) + 1;
    if (hasHoles) [[unlikely]]
        noteHoles(table);
}

void setList(lua_State* L, Table* table, uint32_t first, std::span<const Value> values);

inline Cell* newCell(lua_State* L, Value value) {
    auto* cell = allocate<Cell>(L, Kind::Cell);
    cell->value = value;
    return cell;
}

inline void setCell(lua_State* L, Cell* cell, Value value) {
    cell->value = value;
    writeBarrier(L, cell, value);
}

} // namespace kalua::vm
