// All strings are interned, but for those made by appending, which would else take quadratic time.
// The keys of tables are always interned: there an appended string stands for its interned *twin*,
// or is interned itself if it has none.
//
// Appending. When a long result of `..` is first the left operand of `..`, the program is probably
// building a string, so the new result gets its bytes in a Storage with room to spare. The next
// append writes into that room and makes only a new header; the older strings are prefixes of the
// same bytes. What they lack is a terminator, so `sealBytes` gives one to whoever asks: the longest
// string by closing the Storage to appends, any other by a copy.
#include "objects/Strings.h"

#include "objects/Bytes.h"
#include "objects/Hashing.h"
#include "objects/State.h"

#include <algorithm>
#include <bit>

namespace kalua::vm {

namespace {

constexpr size_t kFewestPlaces = 2048;
constexpr size_t kBytesPerPlace = sizeof(void*) + sizeof(uint32_t);
/// The set grows when it is half full, and shrinks when less than this share of it is.
constexpr size_t kSparseShare = 16;

struct SharedBytes : Storage {
    uint32_t used;
    bool isSealed;

    char* data() { return reinterpret_cast<char*>(this + 1); }
};

SharedBytes* newSharedBytes(lua_State* L, std::string_view start, size_t capacity) {
    auto* shared = allocate<SharedBytes>(L, Kind::Storage, sizeof(SharedBytes) + capacity + 1);
    shared->capacity = static_cast<uint32_t>(capacity);
    shared->used = static_cast<uint32_t>(start.size());
    shared->isSealed = false;
    std::memcpy(shared->data(), start.data(), start.size());
    return shared;
}

String* allocateString(lua_State* L, size_t size, size_t inlineBytes) {
    auto* string = allocate<String>(L, Kind::String, sizeof(String) + inlineBytes);
    string->size = static_cast<uint32_t>(size);
    string->bytes = reinterpret_cast<char*>(string + 1);
    string->hash = 0;
    string->atom = String::kNoAtom;
    string->metamethodBit = 0;
    return string;
}

void checkSize(lua_State* L, size_t size) {
    if (size > String::kMaxSize)
        raiseError(L, "memory allocation error: block too big");
}

/// Whether it looks like a string that is being built. One that has been appended to before is more
/// likely the start of many strings, which may well be equal.
bool isGrowing(const String* string) {
    return !string->isShort() &&
           (string->small & (String::kJoined | String::kExtended)) == String::kJoined;
}

/// A string of `size` bytes that begins with `left`; the caller writes the rest at `rest`.
String* extend(lua_State* L, String* left, size_t size, char*& rest) {
    auto* shared = (left->small & String::kShared) != 0
                       ? static_cast<SharedBytes*>(left->sharedStorage())
                       : nullptr;
    assert(shared == nullptr || shared->used == left->size);
    if (shared == nullptr || shared->isSealed || size > shared->capacity)
        shared = newSharedBytes(L, left->view(), size + size / 2);
    String* string = allocateString(L, size, sizeof(void*));
    string->small = String::kShared;
    string->sharedStorage() = shared;
    string->bytes = shared->data();
    shared->used = static_cast<uint32_t>(size);
    rest = shared->data() + left->size;
    left->small |= String::kExtended;
    return string;
}

void copyParts(char* to, std::span<const std::string_view> parts) {
    for (const std::string_view part : parts)
        to = copyBytes(to, part);
}

} // namespace

inline String* StringSet::find(const Global& global, std::string_view text, uint32_t hash) {
    const size_t mask = capacity_ - 1;
    for (size_t place = hash & mask; hashes_[place] != 0;) {
        if (hashes_[place] == hash) {
            String* found = strings_[place];
            if (global.collector.isCondemned(found)) [[unlikely]] {
                // Its bytes may be gone, and to mark it would make it old. So it is left to the
                // sweep.
                remove(found);
                found->small &= ~String::kInterned;
                continue;
            }
            if (haveSameBytes(found->view(), text))
                return found;
        }
        place = (place + 1) & mask;
    }
    return nullptr;
}

inline void StringSet::reserve(lua_State* L) {
    if (size_ * 2 >= capacity_) [[unlikely]] {
        const size_t larger = std::max(kFewestPlaces, capacity_ * 2);
        moveTo(*L->global, allocateRaw(L, larger * kBytesPerPlace), larger);
    }
}

// It searches for itself, since allocating the string may have swept, and so removed others.
inline String* StringSet::add(const Global& global, String* string, uint32_t hash) {
    string->hash = hash;
    string->small |= String::kInterned | global.collector.epoch;
    const size_t mask = capacity_ - 1;
    size_t place = hash & mask;
    while (hashes_[place] != 0)
        place = (place + 1) & mask;
    hashes_[place] = hash;
    strings_[place] = string;
    ++size_;
    return string;
}

String* StringSet::intern(lua_State* L, std::string_view text) {
    const Global& global = *L->global;
    reserve(L);
    const uint32_t hash = hashBytes(text, global.hashSeed);
    if (String* found = find(global, text, hash))
        return found;
    String* string = allocateString(L, text.size(), text.size() + 1);
    *copyBytes(reinterpret_cast<char*>(string + 1), text) = '\0';
    return add(global, string, hash);
}

String* StringSet::intern(lua_State* L, String* filled) {
    const Global& global = *L->global;
    reserve(L);
    const uint32_t hash = hashOf(global, filled);
    String* found = find(global, filled->view(), hash);
    return found != nullptr ? found : add(global, filled, hash);
}

String* StringSet::internAppended(lua_State* L, String* string) {
    if (String* twin = findTwin(*L->global, string))
        return twin;
    // Interned strings are terminated, and stay so.
    sealBytes(L, string);
    string->small |= String::kExtended;
    return intern(L, string);
}

String* StringSet::findTwin(Global& global, String* string) {
    const uint32_t hash = hashOf(global, string);
    Twins& known = twins_[hash % twins_.size()];
    if (known.appended != string || known.interned == nullptr)
        known = {string, find(global, string->view(), hash)};
    return known.interned;
}

void StringSet::remove(const String* string) {
    if (capacity_ == 0)
        return;
    const size_t mask = capacity_ - 1;
    size_t hole = string->hash & mask;
    while (hashes_[hole] != string->hash || strings_[hole] != string)
        hole = (hole + 1) & mask;
    // Close the hole with each later string that a search could otherwise no longer reach.
    for (size_t place = (hole + 1) & mask; hashes_[place] != 0; place = (place + 1) & mask) {
        if (((place - hashes_[place]) & mask) >= ((place - hole) & mask)) {
            hashes_[hole] = hashes_[place];
            strings_[hole] = strings_[place];
            hole = place;
        }
    }
    hashes_[hole] = 0;
    --size_;
}

void StringSet::shrink(Global& global) {
    // Short-lived strings would make a small set grow again at once.
    const size_t smaller = std::max(std::bit_ceil(size_ * 4), kFewestPlaces * kSparseShare);
    if (size_ * kSparseShare >= capacity_ || smaller >= capacity_)
        return;
    if (void* memory = tryAllocateRaw(global, smaller * kBytesPerPlace))
        moveTo(global, memory, smaller);
}

void StringSet::moveTo(Global& global, void* memory, size_t newCapacity) {
    StringSet moved;
    moved.strings_ = static_cast<String**>(memory);
    moved.hashes_ = reinterpret_cast<uint32_t*>(moved.strings_ + newCapacity);
    moved.capacity_ = newCapacity;
    moved.size_ = size_;
    std::fill_n(moved.hashes_, newCapacity, 0);
    for (size_t from = 0; from < capacity_; ++from) {
        if (hashes_[from] == 0)
            continue;
        size_t place = hashes_[from] & (newCapacity - 1);
        while (moved.hashes_[place] != 0)
            place = (place + 1) & (newCapacity - 1);
        moved.hashes_[place] = hashes_[from];
        moved.strings_[place] = strings_[from];
    }
    destroy(global);
    *this = moved;
}

void StringSet::destroy(Global& global) {
    freeRaw(global, strings_, capacity_ * kBytesPerPlace);
    *this = {};
}

String* newString(lua_State* L, std::string_view text) {
    if (text.size() == 1)
        if (String* character = L->global->names.characters[static_cast<uint8_t>(text[0])])
            return character;
    checkSize(L, text.size());
    return L->global->strings.intern(L, text);
}

String* newBlankString(lua_State* L, size_t size, char*& bytes) {
    checkSize(L, size);
    String* string = allocateString(L, size, size + 1);
    bytes = reinterpret_cast<char*>(string + 1);
    bytes[size] = '\0';
    return string;
}

String* joinStrings(lua_State* L, std::span<const Value> parts) {
    constexpr size_t kBatch = 16;
    if (parts.size() > kBatch) {
        const size_t half = parts.size() / 2;
        const std::array halves{Value::of(joinStrings(L, parts.first(half))),
                                Value::of(joinStrings(L, parts.subspan(half)))};
        return joinStrings(L, halves);
    }

    // Left uninitialized: clearing these would cost more than most joins.
    union Room {
        Room() {} // NOLINT(modernize-use-equals-default)
        std::array<std::string_view, kBatch> texts;
    } room;
    std::array<NumberText, kBatch> digits;
    size_t size = 0;
    for (size_t index = 0; index < parts.size(); ++index) {
        const Value part = parts[index];
        room.texts[index] = part.isString() ? part.asString()->view()
                                            : formatNumber(part.asNumber(), digits[index]);
        size += room.texts[index].size();
    }
    std::span<const std::string_view> texts(room.texts.data(), parts.size());

    if (size <= String::kMaxShort) {
        std::array<char, String::kMaxShort> bytes;
        copyParts(bytes.data(), texts);
        return newString(L, {bytes.data(), size});
    }
    checkSize(L, size);
    char* rest = nullptr;
    String* string = nullptr;
    if (parts[0].isString() && isGrowing(parts[0].asString())) {
        string = extend(L, parts[0].asString(), size, rest);
        copyParts(rest, texts.subspan(1));
    } else {
        string = newBlankString(L, size, rest);
        copyParts(rest, texts);
        string = L->global->strings.intern(L, string);
    }
    string->small |= String::kJoined;
    return string;
}

const char* sealBytes(lua_State* L, String* string) {
    auto* shared = static_cast<SharedBytes*>(string->sharedStorage());
    if (shared->used != string->size) {
        shared = newSharedBytes(L, string->view(), string->size);
        string->sharedStorage() = shared;
        string->bytes = shared->data();
        touch(L, string);
    }
    shared->isSealed = true;
    shared->data()[shared->used] = '\0';
    return string->bytes;
}

uint32_t hashOf(const Global& global, String* string) {
    if (string->hash == 0) [[unlikely]]
        string->hash = hashBytes(string->view(), global.hashSeed);
    return string->hash;
}

} // namespace kalua::vm
