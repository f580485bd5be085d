// The hash part of tables.
#include "objects/Hashing.h"
#include "objects/TableParts.h"

#include <algorithm>
#include <bit>

namespace kalua::vm {

namespace {

bool isComparedByContent(Value key) {
    return key.isVector() || objectOf<IntegerBox>(key) != nullptr ||
           objectOf<LightBox>(key) != nullptr;
}

uint32_t hashContent(const Global& global, Value key) {
    if (key.isVector()) {
        uint32_t hash = 0;
        for (const float lane : key.asVector()->lanes) // adding zero turns -0 into 0
            hash = hashWord(uint64_t{hash} << 32 | std::bit_cast<uint32_t>(lane + 0.0F),
                            global.hashSeed);
        return hash;
    }
    if (const auto* integer = objectOf<IntegerBox>(key))
        return hashWord(static_cast<uint64_t>(integer->value), global.hashSeed);
    if (const auto* light = objectOf<LightBox>(key))
        return hashWord(reinterpret_cast<uintptr_t>(light->pointer), global.hashSeed);
    return hashWord(key.bits, global.hashSeed);
}

inline uint32_t hashKey(const Global& global, Value key) {
    if (key.isString())
        return key.asString()->hash;
    if (key.isVector() || key.has(Tag::Other)) [[unlikely]]
        return hashContent(global, key);
    return hashWord(key.bits, global.hashSeed);
}

inline void append(const Global& global, HashPart* hash, HashPart::Entry entry) {
    appendEntry(hash, entry, hashKey(global, entry.key));
}

} // namespace

Value* findInHash(Global& global, const Table* table, Value key) {
    assert(!key.isString());
    HashPart* hash = table->hash;
    if (hash == nullptr)
        return nullptr;
    const uint32_t code = hashKey(global, key);
    if (!isComparedByContent(key)) [[likely]]
        return hash->findByBits(key, code);
    for (uint32_t index = hash->buckets()[code & (hash->capacity - 1)]; index != HashPart::kEnd;
         index = hash->links()[index])
        if (rawEqual(key, hash->entries()[index].key))
            return &hash->entries()[index].value;
    return nullptr;
}

void insertInHash(lua_State* L, Table* table, Value key, Value value) {
    append(*L->global, table->hash, {key, value});
    writeBarrier(L, table, key);
    writeBarrier(L, table, value);
}

void resizeHash(lua_State* L, Table* table, size_t extra) {
    HashPart* old = table->hash;
    const auto isLive = [](const HashPart::Entry& entry) { return !entry.value.isNil(); };
    const auto live = static_cast<size_t>(std::ranges::count_if(entriesOf(table), isLive));
    HashPart* hash = nullptr;
    if (live + extra != 0) {
        // A quarter more, so that a table that loses a key for each it gains is rebuilt rarely.
        const size_t capacity =
            std::bit_ceil(std::max<size_t>(live + std::max(extra, live / 4), 4));
        if (capacity > Table::kMaxItems)
            raiseError(L, "table overflow");
        hash = allocate<HashPart>(L, Kind::Storage, HashPart::bytesFor(capacity));
        hash->capacity = static_cast<uint32_t>(capacity);
        hash->small = old != nullptr ? old->small : 0;
        hash->used = 0;
        hash->firstUsed = 0;
        std::fill_n(hash->buckets(), capacity, HashPart::kEnd);
        for (const HashPart::Entry& entry : entriesOf(table))
            if (isLive(entry))
                append(*L->global, hash, entry);
    }
    table->hash = hash;
    notePartsMoved(L, table);
    if (old != nullptr)
        discardPart(L, old, HashPart::bytesFor(old->capacity));
}

void rehash(lua_State* L, Table* table) {
    if (!absorbDenseRun(L, table) || isHashFull(table))
        resizeHash(L, table, 1);
}

} // namespace kalua::vm
