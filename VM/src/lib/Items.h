// The array part of a table, as the libraries use it.
#pragma once

#include "objects/Runs.h"
#include "objects/State.h"

#include <algorithm>

namespace kalua::vm::lib {

/// Whether the keys from `first` to `last` all lie before `arrayEnd`. Any store may change that.
inline bool isInArray(const Table* table, int64_t first, int64_t last) {
    return first >= 1 && last < table->arrayEnd;
}

/// Appends if there is nothing more to it than a store.
inline bool tryAppendItem(lua_State* L, Table* table, Value value) {
    if (table->hasHoles() || table->arrayEnd == 0 || !canAppend(table) || value.isNil())
        return false;
    table->array[table->arrayEnd++] = value;
    writeBarrier(L, table, value);
    return true;
}

inline void appendItem(lua_State* L, Table* table, Value value) {
    if (!tryAppendItem(L, table, value)) [[unlikely]]
        rawSetItem(L, table, rawLength(table) + 1, value);
}

/// A new table whose items from 1 to `count` the caller must set, to anything but nil. That needs
/// no barrier until something collects.
inline Table* newList(lua_State* L, uint32_t count) {
    Table* table = newTable(L, count);
    if (count != 0)
        table->arrayEnd = count + 1;
    return table;
}

inline Table* newFilledList(lua_State* L, uint32_t count, Value filler) {
    if (filler.isNil())
        return newTable(L, count);
    Table* table = newList(L, count);
    fillValues(table->array + 1, count, filler);
    return table;
}

inline bool isEqualOnlyToItself(Value value) {
    if (value.isNumber())
        return value.asNumber() < 0 || value.asNumber() > 0;
    return value.isTable() || value.isFunction() || objectOf<Userdata>(value) != nullptr ||
           (value.isString() && value.asString()->isShort());
}

/// The first index from `first` whose item has the bits of `wanted` or is nil, or else `arrayEnd`.
inline uint32_t skipToItem(const Table* table, uint32_t first, Value wanted) {
    const std::span items(table->array + first, table->array + table->arrayEnd);
    const auto found = table->hasHoles()
                           ? std::ranges::find_if(
                                 items, [&](Value item) { return item == wanted || item.isNil(); })
                           : std::find(items.begin(), items.end(), wanted);
    return first + static_cast<uint32_t>(found - items.begin());
}

/// `position` is from 1 to `length`, which is the table's.
inline Value removeItem(lua_State* L, Table* table, uint32_t position, uint32_t length) {
    assert(isInArray(table, position, length));
    if (position != length)
        L->global->collector.beforeShuffling(table);
    Value* items = table->array;
    const Value removed = items[position];
    std::copy(items + position + 1, items + length + 1, items + position);
    clearItem(*L->global, table, length);
    return removed;
}

} // namespace kalua::vm::lib
