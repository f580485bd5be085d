// The array part of a table, as the libraries use it.
#pragma once

#include "runtime/State.h"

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

} // namespace kalua::vm::lib
