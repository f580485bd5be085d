// What the files that implement tables share.
#pragma once

#include "runtime/State.h"

namespace kalua::vm {

/// An entry for a key that the table lacks, and that belongs in the hash part.
void insertInHash(lua_State* L, Table* table, Value key, Value value);
/// Makes room in a full hash part, which may move integer keys to the array part.
void rehash(lua_State* L, Table* table);
/// Moves the keys that the array part now covers, or is next to, out of the hash part.
void absorbItems(lua_State* L, Table* table, uint32_t newEnd);
/// Rebuilds the hash part without its removed entries and with room for `extra` more.
void resizeHash(lua_State* L, Table* table, size_t extra);
void growArray(lua_State* L, Table* table, size_t capacity);
void growSlots(lua_State* L, Table* table);
/// Returns a replaced part to the host at once if it is large.
void discardPart(lua_State* L, Storage* part, size_t bytes);

/// For a key that is equal only to its own bits, and whose hash is `code`.
inline Value* findByBits(HashPart* hash, Value key, uint32_t code) {
    HashPart::Entry* entries = hash->entries();
    for (uint32_t index = hash->buckets()[code & (hash->capacity - 1)]; index != HashPart::kEnd;
         index = hash->links()[index])
        if (entries[index].key == key)
            return &entries[index].value;
    return nullptr;
}

inline void appendEntry(HashPart* hash, HashPart::Entry entry, uint32_t code) {
    const uint32_t index = hash->used++;
    uint32_t& bucket = hash->buckets()[code & (hash->capacity - 1)];
    hash->entries()[index] = entry;
    hash->links()[index] = bucket;
    bucket = index;
}

inline bool isHashFull(const Table* table) {
    return table->hash == nullptr || table->hash->used == table->hash->capacity;
}

/// The key as an index, or -1 if it is no whole number that an array could hold.
inline int64_t indexOf(Value key) {
    const double number = key.asNumber();
    if (!(number >= 0 && number <= Table::kMaxItems))
        return -1;
    const auto index = static_cast<int64_t>(number);
    return static_cast<double>(index) == number ? index : -1;
}

} // namespace kalua::vm
