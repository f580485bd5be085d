// Walking a table. After the items from 1 up come item 0, the slots, and the hash part.
#include "objects/TableParts.h"

namespace kalua::vm {

bool advance(const Table* table, Cursor& cursor, Value& key, Value& value) {
    if (cursor < kPastItems) {
        for (uint32_t index = cursor + 1; index < table->arrayEnd; ++index) {
            if (!table->array[index].isNil()) {
                cursor = index;
                key = Value::number(index);
                value = table->array[index];
                return true;
            }
        }
        cursor = kPastItems;
        if (!table->array[0].isNil()) {
            key = Value::number(0);
            value = table->array[0];
            return true;
        }
    }
    for (uint32_t slot = cursor - kPastItems; slot < table->shape->count; ++slot) {
        if (!table->slots[slot].isNil()) {
            cursor = kPastItems + slot + 1;
            key = table->shape->keyAt(slot);
            value = table->slots[slot];
            return true;
        }
    }
    HashPart* hash = table->hash;
    if (hash == nullptr)
        return false;
    const uint32_t start = std::max(std::max(cursor, kPastSlots) - kPastSlots, hash->firstUsed);
    uint32_t index = start;
    while (index < hash->used && hash->entries()[index].value.isNil())
        ++index;
    if (start == hash->firstUsed)
        hash->firstUsed = index;
    if (index >= hash->used)
        return false;
    cursor = kPastSlots + index + 1;
    key = hash->entries()[index].key;
    value = hash->entries()[index].value;
    return true;
}

std::optional<Cursor> findCursor(Global& global, const Table* table, Value key) {
    if (key.isNil())
        return 0;
    const auto afterItem = [](int64_t index) { return index == 0 ? kPastItems : Cursor(index); };
    const int64_t index = indexOf(key);
    if (index >= 0 && index < table->arrayEnd)
        return afterItem(index);

    const Value* place =
        key.isString() ? findField(global, table, key.asString()) : findInHash(global, table, key);
    if (place == nullptr) {
        // The loop may have removed the last items, which shortens the array.
        if (index >= 0 && index <= nominalSize(table))
            return afterItem(index);
        return std::nullopt;
    }
    if (place >= table->slots && place < table->slots + table->shape->count)
        return kPastItems + static_cast<Cursor>(place - table->slots) + 1;
    const auto* entry = reinterpret_cast<const HashPart::Entry*>(place - 1);
    return kPastSlots + static_cast<Cursor>(entry - table->hash->entries()) + 1;
}

Cursor cursorAfter(lua_State* L, const Table* table, Value key) {
    const std::optional<Cursor> cursor = findCursor(*L->global, table, key);
    if (!cursor)
        raiseError(L, "invalid key to 'next'");
    return *cursor;
}

} // namespace kalua::vm
