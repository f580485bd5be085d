// A constructor samples its first tables, and gives later ones the room that those grew to. From
// then on it samples one now and then. It takes the room back if most of it goes unused, and gives
// more if many outgrow it.
#pragma once

#include "feedback/Sites.h"

namespace kalua::vm {

/// How many of a site's tables are looked at before its sizes count as settled.
inline constexpr uint32_t kSampledTables = 8;

inline constexpr uint32_t kTablesPerLateSample = 128;
inline constexpr uint8_t kSpareFields = 6;

/// For a table that has just been counted as made.
void sampleSite(lua_State* L, TableSite& site, Table* table, uint32_t givenItems);
/// Whether a later sample could change its sizes.
bool mayBeRevised(const TableSite& site);

inline void noteTable(lua_State* L, TableSite& site, Table* table, uint32_t givenItems) {
    if (++site.made <= kSampledTables || site.made == kSampledTables + kTablesPerLateSample)
        [[unlikely]]
        sampleSite(L, site, table, givenItems);
}

inline Table* newTableAt(lua_State* L, TableSite& site, uint32_t givenItems) {
    Table* table = site.made < kSampledTables
                       ? newShapedTable(L, site.shape, site, site.fields + site.spareFields)
                       : newShapedTable(L, site.shape, site);
    noteTable(L, site, table, givenItems);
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

} // namespace kalua::vm
