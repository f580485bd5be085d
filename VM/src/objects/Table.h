// Tables have three parts, which iteration visits in this order:
//
//  - The array part holds the integer keys from 0 up to its nominal size; see ArrayPart.cpp. It is
//    nil from `arrayEnd` to its capacity.
//  - Slots hold the fields that the shape names. They start inside the table's own cell.
//  - The hash part holds the rest in order of insertion. A name gets a slot only while the hash
//    part is empty, so the order never depends on hashes, addresses or tier.
//
// Neither reading nor removing a key moves anything. Everything here is raw: no metamethods, and no
// check of `isReadOnly`.
#pragma once

#include "bytecode/Module.h"
#include "objects/Shape.h"

#include <algorithm>
#include <optional>

namespace kalua::vm {

/// Chained through indices. `capacity` entries follow the header, then as many buckets and links.
/// Its `small` is its nominal size, which is 0 or a power of two, and at least that of its keys.
struct HashPart : Storage {
    static constexpr uint32_t kEnd = ~uint32_t{0};

    struct Entry {
        Value key; ///< absent once collected
        Value value;
    };

    uint32_t used;
    /// No entry before this one has a value, so `next` on a set that is a queue need not skip them.
    uint32_t firstUsed;

    Entry* entries() { return reinterpret_cast<Entry*>(this + 1); }
    uint32_t* buckets() { return reinterpret_cast<uint32_t*>(entries() + capacity); }
    uint32_t* links() { return buckets() + capacity; }
    /// For a key that is equal only to its own bits, and whose hash is `code`.
    Value* findByBits(Value key, uint32_t code) {
        for (uint32_t index = buckets()[code & (capacity - 1)]; index != kEnd;
             index = links()[index])
            if (entries()[index].key == key)
                return &entries()[index].value;
        return nullptr;
    }
    static size_t bytesFor(size_t capacity) {
        return sizeof(HashPart) + capacity * (sizeof(Entry) + 2 * sizeof(uint32_t));
    }
};

struct Table : Object {
    static constexpr Tag kTag = Tag::Table;
    static constexpr uint32_t kMaxItems = 1U << 26;
    static constexpr uint32_t kMaxInlineSlots = 24;
    static constexpr uint32_t kMaxInlineItems = 16;
    /// Up to here an array keeps its nominal size in `small`. Beyond, that is kLargeArray, and the
    /// nominal size is what the capacity allows.
    static constexpr uint32_t kMaxSmallItems = bytecode::TableTemplate::kMaxSmallItems;
    static constexpr uint8_t kLargeArray = UINT8_MAX;

    uint32_t arrayEnd; ///< one past the last item that may be non-nil
    Shape* shape;
    Value* slots;
    Value* array; ///< the content of a Storage, never null
    Table* metatable;
    HashPart* hash;

    [[nodiscard]] uint32_t slotCapacity() const { return small; }
    [[nodiscard]] uint32_t arrayCapacity() const { return Storage::of(array)->capacity; }
    [[nodiscard]] bool isReadOnly() const { return (flags & flag::kReadOnly) != 0; }
    [[nodiscard]] bool hasHoles() const { return (flags & flag::kHoles) != 0; }
    /// The index of the last item that may be non-nil, or 0.
    [[nodiscard]] uint32_t lastItem() const { return std::max(arrayEnd, 1U) - 1; }
    Value* inlineSlots() { return reinterpret_cast<Value*>(this + 1); }
};

/// The array part of every table that has none. It is never written.
struct NoItems {
    Storage header;
    Value end;
};
extern const NoItems kNoItems;

/// Room for the keys 1 to `items`, which is its nominal size, for `fields` named fields, and for
/// `pairs` other keys.
Table* newTable(lua_State* L, uint32_t items = 0, uint32_t fields = 0, uint32_t pairs = 0);
/// A table with the shape, metatable and content of `source`, but not frozen.
Table* cloneTable(lua_State* L, const Table* source);
/// Removes everything and keeps the room.
void clearTable(lua_State* L, Table* table);
void setReadOnly(lua_State* L, Table* table, bool readOnly);
/// `metatable` may be null.
void setMetatable(lua_State* L, Table* table, Table* metatable);

// Where the value of a key is kept, or null. The value there may be nil.

inline Value* findName(const Table* table, const String* name) {
    assert(name->isInterned());
    const Shape* shape = table->shape;
    if (const int slot = shape->find(name); slot >= 0)
        return &table->slots[slot];
    return shape->isOpen && table->hash != nullptr
               ? table->hash->findByBits(Value::of(name), name->hash)
               : nullptr;
}

/// For any string.
Value* findField(Global& global, const Table* table, String* name);
/// For any key but a string.
Value* findInHash(Global& global, const Table* table, Value key);

Value rawGet(Global& global, const Table* table, Value key);

inline Value rawGetField(Global& global, const Table* table, String* name) {
    const Value* found = findField(global, table, name);
    return found != nullptr ? *found : Value::nil();
}

inline Value rawGetItem(Global& global, const Table* table, int64_t index) {
    if (static_cast<uint64_t>(index) < table->arrayEnd)
        return table->array[index];
    const Value* found = table->hash != nullptr
                             ? findInHash(global, table, Value::number(static_cast<double>(index)))
                             : nullptr;
    return found != nullptr ? *found : Value::nil();
}

/// These include the write barrier. `rawSet` raises an error for a nil or NaN key. `rawSetField` is
/// for names fixed in a program or a host, which may get slots.
void rawSet(lua_State* L, Table* table, Value key, Value value);
void rawSetField(lua_State* L, Table* table, String* name, Value value);
void rawSetItem(lua_State* L, Table* table, int64_t index, Value value);

/// Stores nil at an index below `arrayEnd`. No other store of nil into the array part is allowed,
/// unless `noteHoles` follows.
void clearItem(Global& global, Table* table, uint32_t index) noexcept;
void noteHoles(Table* table) noexcept;
/// Readies the keys from `first` to `last` to be written in the array part, nil or not, after which
/// `tidyItems` must follow. `first` is at most just past the nominal size, which grows to fit:
/// exactly, or else with room for more.
void openItems(lua_State* L, Table* table, uint32_t first, size_t last, bool isExact);
/// Takes note of any nil among the items from `first` to `last`, which were just written.
void tidyItems(Global& global, Table* table, uint32_t first, uint32_t last);

/// Whether `arrayEnd` can take a value that is not nil with no more to do than increasing it.
inline bool canAppend(const Table* table) {
    return table->arrayEnd < table->arrayCapacity() && table->hash == nullptr;
}

inline uint32_t nominalSize(const Table* table) {
    const Storage* items = Storage::of(table->array);
    if (items->small == Table::kLargeArray)
        return items->capacity - 1;
    return table->lastItem() > items->small ? std::bit_ceil(table->lastItem()) : items->small;
}

/// The length of a table with holes.
uint32_t findBorder(const Table* table) noexcept;

inline uint32_t rawLength(const Table* table) {
    return table->hasHoles() ? findBorder(table) : table->lastItem();
}

/// A place in an iteration, starting from 0. Below kPastItems it is the last index visited.
using Cursor = uint32_t;
inline constexpr Cursor kPastItems = 1U << 30;
inline constexpr Cursor kPastSlots = kPastItems + Shape::kMaxKeys;

/// Moves to the next pair, or returns false at the end.
bool advance(const Table* table, Cursor& cursor, Value& key, Value& value);
/// The cursor just after `key`, which may be nil, if the table has that key.
std::optional<Cursor> findCursor(Global& global, const Table* table, Value key);
/// The same, or an error.
Cursor cursorAfter(lua_State* L, const Table* table, Value key);

} // namespace kalua::vm
