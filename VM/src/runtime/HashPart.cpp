// The hash part of tables.
#include "runtime/Errors.h"
#include "runtime/FieldCaches.h"
#include "runtime/Hashing.h"
#include "runtime/TableParts.h"

#include <algorithm>
#include <bit>

namespace kalua::vm {

namespace {

/// Integer keys move to the array part if they fill this share of the room they take there,
constexpr size_t kDenseShare = 4;
/// and only from a hash part of this size, so that a few scattered keys leave `#t` alone.
constexpr uint32_t kMinSizeToMove = 8;

bool isComparedByContent(Value key) {
    if (key.isString())
        return !key.asString()->isShort();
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
    if (key.isString()) {
        String* string = key.asString();
        return string->isShort() ? string->hash : hashOf(global, string);
    }
    if (key.isVector() || key.has(Tag::Other)) [[unlikely]]
        return hashContent(global, key);
    return hashWord(key.bits, global.hashSeed);
}

inline void append(const Global& global, HashPart* hash, HashPart::Entry entry) {
    appendEntry(hash, entry, hashKey(global, entry.key));
}

std::span<HashPart::Entry> usedEntries(HashPart* hash) {
    return hash != nullptr ? std::span(hash->entries(), hash->used) : std::span<HashPart::Entry>();
}

/// The end that the array part should have to take in the dense run of integer keys after it.
uint32_t denseEnd(const Table* table) {
    struct Band {
        uint32_t count = 0;
        uint32_t highest = 0;
    };
    std::array<Band, 32> bands{};
    for (const HashPart::Entry& entry : usedEntries(table->hash)) {
        if (const int64_t index = indexOf(entry.key); index >= 0 && !entry.value.isNil()) {
            Band& band = bands[std::bit_width(static_cast<uint32_t>(index) - table->arrayEnd)];
            ++band.count;
            band.highest = std::max(band.highest, static_cast<uint32_t>(index));
        }
    }
    uint32_t end = table->arrayEnd;
    size_t count = 0;
    for (const Band& band : bands) {
        count += band.count;
        if (band.count != 0 && count * kDenseShare > band.highest - table->arrayEnd)
            end = band.highest + 1;
    }
    return end;
}

} // namespace

Value* findInHash(Global& global, const Table* table, Value key) {
    HashPart* hash = table->hash;
    if (hash == nullptr)
        return nullptr;
    const uint32_t code = hashKey(global, key);
    if (!isComparedByContent(key)) [[likely]]
        return findByBits(hash, key, code);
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
    const auto live = static_cast<size_t>(std::ranges::count_if(usedEntries(old), isLive));
    HashPart* hash = nullptr;
    if (live + extra != 0) {
        // A quarter more, so that a table that loses a key for each it gains is rebuilt rarely.
        const size_t capacity =
            std::bit_ceil(std::max<size_t>(live + std::max(extra, live / 4), 4));
        if (capacity > Table::kMaxItems)
            raiseError(L, "table overflow");
        hash = allocate<HashPart>(L, Kind::Storage, HashPart::bytesFor(capacity));
        hash->capacity = static_cast<uint32_t>(capacity);
        hash->used = 0;
        hash->lastVisited = 0;
        std::fill_n(hash->buckets(), capacity, HashPart::kEnd);
        for (const HashPart::Entry& entry : usedEntries(old))
            if (isLive(entry))
                append(*L->global, hash, entry);
    }
    table->hash = hash;
    notePartsMoved(L, table);
    if (old != nullptr)
        discardPart(L, old, HashPart::bytesFor(old->capacity));
}

void rehash(lua_State* L, Table* table) {
    if (table->hash != nullptr && table->hash->used >= kMinSizeToMove) {
        if (const uint32_t end = denseEnd(table); end > table->arrayEnd) {
            absorbItems(L, table, end);
            resizeHash(L, table, 0);
            return;
        }
    }
    resizeHash(L, table, 1);
}

void absorbItems(lua_State* L, Table* table, uint32_t newEnd) {
    Global& global = *L->global;
    const auto entryOf = [&](uint32_t index) -> HashPart::Entry* {
        Value* found = findInHash(global, table, Value::number(index));
        return found != nullptr ? reinterpret_cast<HashPart::Entry*>(found - 1) : nullptr;
    };
    for (; newEnd <= Table::kMaxItems; ++newEnd)
        if (const HashPart::Entry* next = entryOf(newEnd); next == nullptr || next->value.isNil())
            break;
    if (newEnd > table->arrayCapacity())
        growArray(L, table, std::max<size_t>(newEnd, size_t{2} * table->arrayEnd));

    const auto move = [&](HashPart::Entry& entry, int64_t index) {
        table->array[index] = entry.value;
        writeBarrier(L, table, entry.value); // the collector may be part of the way through
        entry = {Value::absent(), Value::nil()};
    };
    const std::span<HashPart::Entry> entries = usedEntries(table->hash);
    size_t moved = 0;
    if (newEnd - table->arrayEnd < entries.size()) {
        for (uint32_t index = table->arrayEnd; index < newEnd; ++index) {
            if (HashPart::Entry* entry = entryOf(index)) {
                move(*entry, index);
                ++moved;
            }
        }
    } else {
        for (HashPart::Entry& entry : entries) {
            if (const int64_t index = indexOf(entry.key); index >= 0 && index < newEnd) {
                move(entry, index);
                ++moved;
            }
        }
    }
    table->arrayEnd = newEnd;
    // Without a hash part, appends take the fast path again.
    if (moved != 0 && moved == entries.size())
        resizeHash(L, table, 0);
}

} // namespace kalua::vm
