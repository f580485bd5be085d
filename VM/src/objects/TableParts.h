// What the files that implement tables share.
#pragma once

#include "objects/Runs.h"
#include "objects/State.h"

namespace kalua::vm {

/// An entry for a key that the table lacks, and that belongs in the hash part.
void insertInHash(lua_State* L, Table* table, Value key, Value value);
/// Stores a value for a key that is not in the array part, nor next to it.
void setInHash(lua_State* L, Table* table, Value key, Value value);
/// Makes room in a full hash part, which may move integer keys to the array part.
void rehash(lua_State* L, Table* table);
/// Gives the array part room for the keys 1 to `items`, and that nominal size. It has none yet.
void giveItems(lua_State* L, Table* table, uint32_t items, uint32_t size);
/// Moves a long and fairly dense run of keys out of the hash part, and tells whether it had one.
bool absorbDenseRun(lua_State* L, Table* table);
/// Rebuilds the hash part without its removed entries and with room for `extra` more.
void resizeHash(lua_State* L, Table* table, size_t extra);
void growSlots(lua_State* L, Table* table);
/// Returns a replaced part to the host at once if it is large.
void discardPart(lua_State* L, Storage* part, size_t bytes);

/// After a table got new parts, or a new metatable.
inline void notePartsMoved(lua_State* L, Table* table) {
    touch(L, table);
    if ((table->flags & flag::kWatched) != 0) [[unlikely]] {
        table->flags &= ~flag::kWatched;
        invalidateWatchers(*L->global, table);
    }
}

/// A store to a place that `findName` or `findInHash` gave.
inline void storeInPlace(lua_State* L, Table* table, Value* place, Value value) {
    if (HashPart* hash = table->hash; hash != nullptr && place->isNil()) {
        // For a slot this is beyond any entry.
        const uintptr_t distance =
            reinterpret_cast<uintptr_t>(place) - reinterpret_cast<uintptr_t>(hash->entries());
        hash->firstUsed = std::min<uintptr_t>(hash->firstUsed, distance / sizeof(HashPart::Entry));
    }
    *place = value;
    writeBarrier(L, table, value);
}

inline void appendEntry(HashPart* hash, HashPart::Entry entry, uint32_t code) {
    const uint32_t index = hash->used++;
    uint32_t& bucket = hash->buckets()[code & (hash->capacity - 1)];
    hash->entries()[index] = entry;
    hash->links()[index] = bucket;
    bucket = index;
}

inline std::span<HashPart::Entry> entriesOf(const Table* table) {
    if (table->hash == nullptr)
        return {};
    return {table->hash->entries(), table->hash->used};
}

constexpr size_t storageBytes(size_t capacity) {
    return sizeof(Storage) + capacity * sizeof(Value);
}

/// The nominal size of a hash part with that many keys. It matters only while they are few.
constexpr uint8_t nominalHashSize(size_t keys) {
    return keys != 0 ? std::bit_ceil(std::min<size_t>(keys, Table::kMaxSmallItems)) : 0;
}

/// Writes down a nominal size that was implied by `arrayEnd`, before that changes.
inline void settleNominalSize(Table* table) {
    if (Storage* items = Storage::of(table->array); items->small != Table::kLargeArray)
        items->small = static_cast<uint8_t>(nominalSize(table));
}

inline bool isHashFull(const Table* table) {
    return table->hash == nullptr || table->hash->used == table->hash->capacity;
}

/// The key as an index, or -1 if it is no whole number that an array could hold or end at.
inline int64_t indexOf(Value key) {
    const double number = key.asNumber();
    if (!(number >= 0 && number <= Table::kMaxItems + 1))
        return -1;
    const auto index = static_cast<int64_t>(number);
    return static_cast<double>(index) == number ? index : -1;
}

} // namespace kalua::vm
