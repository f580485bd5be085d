// The array part of a table, as the libraries use it.
#pragma once

#include "runtime/State.h"

#include <algorithm>

namespace kalua::vm::lib {

inline void appendItem(lua_State* L, Table* table, Value value) {
    const uint32_t index = rawLength(table) + 1;
    if (index == table->arrayEnd && canAppend(table)) [[likely]] {
        table->array[index] = value;
        table->arrayEnd = index + 1;
        writeBarrier(L, table, value);
    } else {
        rawSetItem(L, table, index, value);
    }
}

/// A new table with the items from 1 to `count` in its array part, all nil. Setting them needs no
/// barrier until something collects.
inline Table* newList(lua_State* L, uint32_t count, uint32_t fields = 0) {
    Table* table = newTable(L, count, fields);
    if (count != 0)
        table->arrayEnd = count + 1;
    return table;
}

inline Table* newFilledList(lua_State* L, uint32_t count, Value filler) {
    Table* table = newList(L, count);
    if (!filler.isNil())
        std::fill_n(table->array + 1, count, filler);
    return table;
}

/// `position` is from 1 to `length`, which is the table's.
inline Value removeItem(lua_State* L, Table* table, uint32_t position, uint32_t length) {
    if (position != length)
        L->global->collector.beforeShuffling(table);
    Value* items = table->array;
    const Value removed = items[position];
    std::copy(items + position + 1, items + length + 1, items + position);
    items[length] = Value::nil();
    if (table->arrayEnd == length + 1)
        --table->arrayEnd;
    return removed;
}

} // namespace kalua::vm::lib
