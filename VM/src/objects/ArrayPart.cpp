// The array part of tables, and what `#` gives when it has holes.
//
// The language allows any border there, but libraries count on upstream's answer. So this follows a
// model of upstream, fitted to its answers:
//
//  - An array has a *nominal size*, set by its constructor. The keys up to it are in the array
//    part, and neither they nor the one after it are in the hash part.
//  - The length is that size if the last item is there, and else what a search below it finds.
//  - A store of a new key, even of nil, resets the size if the key is just past it, or if the hash
//    part is nominally full. It becomes the largest power of two that is more than half used,
//    extended over the keys that follow, and then by as much again. Where a table has too many keys
//    to follow that, a small key resets it when the hash part is really full.
//
// Only the items and the nominal size are visible to a program. Capacity, `arrayEnd` and
// `flag::kHoles` may differ between tiers.
//
// An array without holes pays for none of this. Its length is `arrayEnd - 1`, and it grows into its
// spare capacity unnoticed, since its nominal size would simply be the next power of two. One with
// holes has no capacity beyond its nominal size.
#include "objects/TableParts.h"

#include <algorithm>
#include <bit>

namespace kalua::vm {

namespace {

constexpr uint32_t kMinCapacity = 5;
/// With more keys than this outside the array, a hash part is not watched for being nominally full.
constexpr uint32_t kMostModelledKeys = 16;
/// Beyond the small sizes, keys move to the array if they fill this share of the room they take.
constexpr size_t kDenseShare = 4;
constexpr uint32_t kFewestKeysToMove = 8;
/// How many items may be looked at, for each nil stored, to find that an array has no holes left.
constexpr ptrdiff_t kTidyingPerStore = 8;

bool isPresent(Value value) {
    return !value.isNil();
}

/// The keys from 1 to `last` that have a value in the hash part.
size_t countHashedKeys(const Table* table, uint32_t last) {
    return std::ranges::count_if(
        entriesOf(table),
        [&](const HashPart::Entry& entry) {
            return isPresent(entry.value) && indexOf(entry.key) >= 1 && indexOf(entry.key) <= last;
        });
}

/// Those in either part, with `newKey`.
size_t countKeys(const Table* table, uint32_t last, uint32_t newKey) {
    const uint32_t items = std::min(last, table->lastItem());
    return (table->hasHoles() ? std::count_if(table->array + 1, table->array + 1 + items, isPresent)
                              : items) +
           countHashedKeys(table, last) + (newKey <= last ? 1 : 0);
}

/// The largest power of two that is more than half used, or 0.
uint32_t findHalfUsedPower(const Table* table, uint32_t newKey) {
    // Each count rules out all the powers that it is too small for.
    size_t count =
        std::min<size_t>(table->lastItem() + entriesOf(table).size() + 1, Table::kMaxItems);
    do {
        const auto power = static_cast<uint32_t>(std::bit_ceil(count));
        count = countKeys(table, power, newKey);
        if (count * 2 > power)
            return power;
    } while (count != 0);
    return 0;
}

/// Moves `size` over the keys that follow it, among them `newKey`.
uint32_t extended(lua_State* L, const Table* table, uint32_t size, uint32_t newKey = 0) {
    while (size + 1 == newKey || isPresent(rawGetItem(*L->global, table, size + 1)))
        if (++size > Table::kMaxItems)
            raiseError(L, "table overflow");
    return size;
}

/// The keys with a value that are not items of the array.
size_t countOtherKeys(const Table* table) {
    return std::count_if(table->slots, table->slots + table->shape->count, isPresent) +
           std::ranges::count_if(entriesOf(table), isPresent, &HashPart::Entry::value) +
           (isPresent(table->array[0]) ? 1 : 0);
}

bool isModelled(const Table* table, uint32_t size, int64_t index) {
    return std::max<int64_t>(size, index) <= Table::kMaxSmallItems &&
           table->shape->count + entriesOf(table).size() <= kMostModelledKeys;
}

bool isNominallyFull(const Table* table) {
    const size_t keys = countOtherKeys(table);
    return keys >= std::max(nominalHashSize(keys),
                            table->hash != nullptr ? table->hash->small : uint8_t{0});
}

Storage* newItems(lua_State* L, uint32_t items) {
    size_t capacity = items + 1;
    if (items <= Table::kMaxSmallItems) {
        const size_t cell =
            kCellSizes[sizeClassOf(storageBytes(std::max(items + 1, kMinCapacity)))];
        capacity =
            std::min<size_t>((cell - sizeof(Storage)) / sizeof(Value), Table::kMaxSmallItems + 1);
    }
    auto* storage = allocate<Storage>(L, Kind::Storage, storageBytes(capacity));
    storage->capacity = static_cast<uint32_t>(capacity);
    return storage;
}

/// Makes `storage`, whose first `kept` values are set, the array part.
void install(Table* table, Storage* storage, uint32_t kept, uint32_t size) {
    std::fill(storage->values() + kept, storage->values() + storage->capacity, Value::nil());
    storage->small = size <= Table::kMaxSmallItems ? size : Table::kLargeArray;
    table->array = storage->values();
    table->arrayEnd = std::max(kept, 1U);
}

/// Finds out whether there are holes, and gives how many items that took looking at.
size_t findHoles(Table* table) {
    const uint32_t before = table->arrayEnd;
    while (table->arrayEnd > 1 && table->array[table->arrayEnd - 1].isNil())
        --table->arrayEnd;
    Value* const end = table->array + table->arrayEnd;
    const Value* hole = std::find(table->array + 1, end, Value::nil());
    if (hole == end)
        table->flags &= ~flag::kHoles;
    else
        noteHoles(table);
    return before - table->arrayEnd + (hole - table->array);
}

void findHolesIfPaidFor(Global& global, Table* table, ptrdiff_t stores) {
    global.tidyingCredit += stores * kTidyingPerStore;
    if (global.tidyingCredit > 0)
        global.tidyingCredit -= static_cast<ptrdiff_t>(findHoles(table));
}

/// Moves the keys from `first` to `last` out of the hash part, and tells whether it had any.
bool absorb(lua_State* L, Table* table, uint32_t first, uint32_t last) {
    bool hasMoved = false;
    const auto move = [&](HashPart::Entry& entry, uint32_t index) {
        table->array[index] = entry.value;
        table->arrayEnd = std::max(table->arrayEnd, index + 1);
        writeBarrier(L, table, entry.value); // the collector may be part of the way through
        entry = {Value::absent(), Value::nil()};
        hasMoved = true;
    };
    if (last - first < entriesOf(table).size()) {
        for (uint32_t index = first; index <= last; ++index)
            if (Value* found = findInHash(*L->global, table, Value::number(index)))
                move(*reinterpret_cast<HashPart::Entry*>(found - 1), index);
    } else {
        for (HashPart::Entry& entry : entriesOf(table))
            if (const int64_t index = indexOf(entry.key); index >= first && index <= last)
                move(entry, index);
    }
    return hasMoved;
}

/// Gives the array that nominal size, and the capacity for it. If memory runs out, nothing that a
/// program can see has changed.
void resize(lua_State* L, Table* table, uint32_t size) {
    const uint32_t before = nominalSize(table);
    const uint32_t kept = std::min(table->arrayEnd, size + 1);
    const std::span cut(table->array + kept, table->array + table->arrayEnd);
    const auto spilled = static_cast<size_t>(std::ranges::count_if(cut, isPresent));
    if (spilled != 0)
        resizeHash(L, table, spilled + 1);

    Storage* const old = Storage::of(table->array);
    const size_t oldBytes = storageBytes(old->capacity);
    const bool growsInPlace = oldBytes > kMaxCellSize && size > before;
    Storage* storage = old;
    if (growsInPlace) {
        storage = L->global->heap.resizeLarge(L, old, storageBytes(size + 1));
        storage->capacity = size + 1;
    } else if (size >= old->capacity || old->small == Table::kLargeArray) {
        storage = newItems(L, size);
        std::copy_n(table->array, kept, storage->values());
        touch(L, table);
    }
    for (const Value& item : cut)
        if (isPresent(item))
            insertInHash(L, table, Value::number(static_cast<double>(&item - table->array)), item);
    install(table, storage, kept, size);
    if (storage != old && !growsInPlace)
        discardPart(L, old, oldBytes);

    const bool hasAbsorbed = size > before && absorb(L, table, before + 1, size);
    if (hasAbsorbed || table->hasHoles())
        findHoles(table);
    // Without a hash part, appends take the fast path again.
    if (hasAbsorbed && std::ranges::none_of(entriesOf(table), isPresent, &HashPart::Entry::value))
        resizeHash(L, table, 0);
}

/// Resets the nominal size for the store of a new key, and gives it.
uint32_t reset(lua_State* L, Table* table, uint32_t newKey) {
    const uint32_t before = nominalSize(table);
    uint32_t power = findHalfUsedPower(table, newKey);
    // A long queue that is still fairly full would only move to the hash part and back.
    if (before > Table::kMaxSmallItems && newKey == before + 1 && power < before &&
        countKeys(table, std::bit_ceil(before), newKey) * kDenseShare > before)
        power = std::min(std::bit_ceil(newKey), Table::kMaxItems);
    const uint32_t end = extended(L, table, power, newKey);
    const uint32_t size = extended(L, table, std::min(2 * end - power, Table::kMaxItems), newKey);

    size_t outside = 0;
    const bool willHaveHash = table->hash != nullptr || size < before || newKey > size;
    if (willHaveHash && isModelled(table, before, newKey)) {
        outside = countOtherKeys(table) - countHashedKeys(table, end) +
                  std::count_if(table->array + std::min(end + 1, table->arrayEnd),
                                table->array + table->arrayEnd, isPresent) +
                  (newKey > end ? 1 : 0);
    }
    if (size != before)
        resize(L, table, size);
    if (table->hash == nullptr && newKey > size)
        resizeHash(L, table, 1);
    if (table->hash != nullptr)
        table->hash->small = nominalHashSize(outside);
    return size;
}

bool resetsSize(Global& global, const Table* table, uint32_t size, uint32_t index, Value value) {
    const Value* place = findInHash(global, table, Value::number(index));
    // A loop over the table may remove a key, even twice, and put it back.
    if (place != nullptr && (isPresent(*place) || value.isNil() || index != size + 1))
        return false;
    if (index == size + 1 && isPresent(value))
        return true;
    if (isModelled(table, size, index))
        return index == size + 1 || isNominallyFull(table);
    // A hash part that is really full is about to be rebuilt, which pays for counting its keys.
    return index <= Table::kMaxSmallItems && place == nullptr && isPresent(value) &&
           table->hash != nullptr && isHashFull(table);
}

/// Whether `index` extends a full array that has no other numeric keys. A reset would then find the
/// next power of two.
bool extendsDenseArray(const Table* table, uint32_t size, uint32_t index, Value value) {
    return index == size + 1 && size == table->lastItem() && index <= Table::kMaxItems &&
           table->hash == nullptr && !table->hasHoles() && isPresent(value);
}

void setPastEnd(lua_State* L, Table* table, uint32_t index, Value value) {
    uint32_t size = nominalSize(table);
    if (extendsDenseArray(table, size, index, value)) [[likely]] {
        size = std::bit_ceil(index);
        resize(L, table, size);
    } else if (index > size && resetsSize(*L->global, table, size, index, value)) {
        size = reset(L, table, index);
    }
    if (index > size)
        return setInHash(L, table, Value::number(index), value);
    if (value.isNil())
        return;
    if (index >= table->arrayCapacity())
        resize(L, table, size);
    if (index > table->lastItem() + 1) {
        // All the way, so that filling in the rest takes the fast path.
        noteHoles(table);
        table->arrayEnd = table->arrayCapacity();
    }
    table->arrayEnd = std::max(table->arrayEnd, index + 1);
    table->array[index] = value;
    writeBarrier(L, table, value);
}

} // namespace

void giveItems(lua_State* L, Table* table, uint32_t items, uint32_t size) {
    if (items > Table::kMaxItems)
        raiseError(L, "table overflow");
    assert(items == size || std::max(items, size) <= Table::kMaxSmallItems);
    install(table, newItems(L, items), 0, size);
}

void noteHoles(Table* table) noexcept {
    settleNominalSize(table);
    Storage* items = Storage::of(table->array);
    items->capacity = std::min(items->capacity, nominalSize(table) + 1);
    table->flags |= flag::kHoles;
}

void clearItem(Global& global, Table* table, uint32_t index) noexcept {
    assert(index < table->arrayEnd);
    table->array[index] = Value::nil();
    if (index == 0)
        return;
    if (table->hasHoles()) {
        if (table->array[table->lastItem()].isNil())
            findHolesIfPaidFor(global, table, 1);
        else
            global.tidyingCredit += kTidyingPerStore;
        return;
    }
    if (index != table->lastItem())
        return noteHoles(table);
    settleNominalSize(table);
    --table->arrayEnd;
}

void rawSetItem(lua_State* L, Table* table, int64_t index, Value value) {
    if (static_cast<uint64_t>(index) > Table::kMaxItems + 1)
        return setInHash(L, table, Value::number(static_cast<double>(index)), value);
    if (index >= table->arrayEnd)
        return setPastEnd(L, table, static_cast<uint32_t>(index), value);
    if (value.isNil())
        return clearItem(*L->global, table, static_cast<uint32_t>(index));
    table->array[index] = value;
    writeBarrier(L, table, value);
}

void openItems(lua_State* L, Table* table, uint32_t first, size_t last, bool isExact) {
    if (last > Table::kMaxItems)
        raiseError(L, "table overflow");
    const uint32_t before = nominalSize(table);
    ensure(first >= 1 && first <= before + 1, "a run of items starts outside the array");
    auto size = std::max(before, static_cast<uint32_t>(last));
    if (size > before) {
        if (!isExact && size > Table::kMaxSmallItems)
            size = std::clamp(2 * before, size, Table::kMaxItems);
        resize(L, table, extended(L, table, size));
    } else if (last >= table->arrayCapacity()) {
        resize(L, table, size);
    }
    if (first > table->lastItem() + 1)
        noteHoles(table);
    table->arrayEnd = std::max(table->arrayEnd, static_cast<uint32_t>(last) + 1);
}

void tidyItems(Global& global, Table* table, uint32_t first, uint32_t last) {
    if (!std::all_of(table->array + first, table->array + last + 1, isPresent))
        noteHoles(table);
    if (table->hasHoles())
        findHolesIfPaidFor(global, table, last - first + 1);
}

bool absorbDenseRun(lua_State* L, Table* table) {
    if (entriesOf(table).size() < kFewestKeysToMove)
        return false;
    struct Band {
        uint32_t count = 0;
        uint32_t highest = 0;
    };
    const uint32_t size = nominalSize(table);
    // By the least power of two that reaches from the array's end to the key.
    std::array<Band, std::bit_width(Table::kMaxItems) + 1> bands{};
    for (const HashPart::Entry& entry : entriesOf(table)) {
        const int64_t index = indexOf(entry.key);
        if (index > size && index <= Table::kMaxItems && isPresent(entry.value)) {
            Band& band = bands[std::bit_width(static_cast<uint32_t>(index) - size - 1)];
            ++band.count;
            band.highest = std::max(band.highest, static_cast<uint32_t>(index));
        }
    }
    uint32_t last = 0;
    size_t count = 0;
    for (const Band& band : bands)
        if (count += band.count; band.count != 0 && count * kDenseShare > band.highest - size)
            last = band.highest;
    if (last <= Table::kMaxSmallItems)
        return false;
    resize(L, table, extended(L, table, std::bit_ceil(last)));
    resizeHash(L, table, 0);
    return true;
}

uint32_t findBorder(const Table* table) noexcept {
    const auto has = [&](uint32_t index) {
        return index < table->arrayEnd && isPresent(table->array[index]);
    };
    const uint32_t size = nominalSize(table);
    if (size == 0 || has(size))
        return size;
    // Not plain bisection: the span shrinks by the same amount whichever way a probe goes.
    uint32_t first = 1;
    for (uint32_t span = size; span > 1; span -= span / 2)
        first += has(first + span / 2) ? span / 2 : 0;
    return has(first) ? first : first - 1;
}

} // namespace kalua::vm
