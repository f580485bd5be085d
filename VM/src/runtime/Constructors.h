// Making tables and closures for the instructions that construct them.
#pragma once

#include "runtime/State.h"

#include <algorithm>

namespace kalua::vm {

/// How many of a site's tables are looked at before its sizes count as settled.
inline constexpr uint32_t kSampledTables = 8;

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

void sampleSite(lua_State* L, TableSite& site, Table* table, uint32_t givenItems);
/// Before a sweep: sites take the sizes of their samples, and let go of them.
void learnFromSamples(Global& global);

inline Table* newTableAt(lua_State* L, TableSite& site, uint32_t givenItems) {
    Table* table = newShapedTable(L, site.shape, site);
    if (site.made < kSampledTables) [[unlikely]]
        sampleSite(L, site, table, givenItems);
    return table;
}

inline Table* newRecord(lua_State* L, TableSite& site, const Value* values) {
    Table* table = newTableAt(L, site, 0);
    for (uint32_t slot = 0, count = site.shape->count; slot < count; ++slot)
        table->slots[slot] = values[slot];
    return table;
}

inline Table* newArray(lua_State* L, TableSite& site, const Value* values, uint32_t count) {
    Table* table = newTableAt(L, site, count);
    fillItems(table, {values, count});
    return table;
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

/// The closure that a SharedClosure instruction gives for the one it has just made.
Closure* shareClosure(lua_State* L, Closure* made);

} // namespace kalua::vm
