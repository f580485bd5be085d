// The header of every heap object, and the objects that are little more than their bytes.
#pragma once

#include "bytecode/Opcodes.h"
#include "luaconf.h"
#include "objects/Value.h"

#include <array>
#include <cstddef>
#include <string_view>
#include <utility>

namespace kalua::vm {

enum class Kind : uint8_t {
    Free,
    Storage,
    Vector,
    Integer,
    Light,
    Buffer,
    Cell,
    Table,
    Closure,
    Shape,
    String,
    Userdata,
    Thread,
    Proto,
    Embedded, ///< a Storage that lies within its owner, and so is no object of its own
};

/// Bits of `Object::flags`. One test of the byte tells a store whether it has anything else to do.
namespace flag {
/// The two mark bits take turns, so that a major collection unmarks everything at once.
inline constexpr uint8_t kMarks = 3;
/// Scanned by the collector and not written since: the next store of a pointer must tell it.
inline constexpr uint8_t kClean = 4;
inline constexpr uint8_t kReadOnly = 8;
/// Some cache relies on which keys this table has and on where they are kept.
inline constexpr uint8_t kWatched = 16;
inline constexpr uint8_t kMetatable = 32;
/// Nothing may watch this table. A metatable stopped naming it as `__index`, so shapes that name it
/// may be wrong; or it has changed too often.
inline constexpr uint8_t kDetached = 64;
/// A table may have nils among the items before its `arrayEnd`.
inline constexpr uint8_t kHoles = 128;

/// What sends the addition of a key to the slow path.
inline constexpr uint8_t kBlocksNewKeys = kReadOnly | kWatched | kClean;
} // namespace flag

struct Object {
    Kind kind;
    uint8_t flags;
    uint8_t category; ///< the host's memory category
    uint8_t small;    ///< a byte for the kind to use
};

/// The array, fields or hash part of a table, or the bytes behind appended strings. It holds no
/// references of its own: whoever owns it scans it.
struct Storage : Object {
    uint32_t capacity;

    [[nodiscard]] bool isEmbedded() const { return kind == Kind::Embedded; }
    Value* values() { return reinterpret_cast<Value*>(this + 1); }
    static Storage* of(const void* content) {
        return const_cast<Storage*>(static_cast<const Storage*>(content)) - 1;
    }
};

inline constexpr int kLaneCount = LUA_VECTOR_SIZE;
using Lanes = std::array<float, kLaneCount>;

/// The lanes that `lane(index)` gives.
template <typename Lane>
Lanes mapLanes(Lane lane) {
    return [&]<int... index>(std::integer_sequence<int, index...>) {
        return Lanes{static_cast<float>(lane(index))...};
    }
    (std::make_integer_sequence<int, kLaneCount>());
}

struct Vector : Object {
    static constexpr Tag kTag = Tag::Vector;
    Lanes lanes;
};

struct IntegerBox : Object {
    static constexpr Tag kTag = Tag::Other;
    static constexpr Kind kKind = Kind::Integer;
    int64_t value;
};

/// A light userdata with a tag, or with an address too wide for a value.
struct LightBox : Object {
    static constexpr Tag kTag = Tag::Other;
    static constexpr Kind kKind = Kind::Light;
    int32_t tag;
    void* pointer;
};

/// Whether it is a value that upstream keeps in place. The collector has the use of its `small`.
inline bool isBox(const Object* object) {
    return object->kind == Kind::Vector || object->kind == Kind::Integer ||
           object->kind == Kind::Light;
}

/// The home of a captured variable that is assigned after its declaration.
struct Cell : Object {
    static constexpr Tag kTag = Tag::Other;
    static constexpr Kind kKind = Kind::Cell;
    Value value;
};

struct Buffer : Object {
    static constexpr Tag kTag = Tag::Other;
    static constexpr Kind kKind = Kind::Buffer;
    static constexpr size_t kMaxSize = size_t{1} << 30;
    uint32_t size;

    char* data() { return reinterpret_cast<char*>(this + 1); }
};

/// Its data is aligned to 16 bytes.
struct Userdata : Object {
    static constexpr Tag kTag = Tag::Other;
    static constexpr Kind kKind = Kind::Userdata;
    /// Tags beyond the host's. With the first, a `void (*)(void*)` follows the data, unaligned.
    static constexpr uint8_t kOwnDestructorTag = 254;
    static constexpr uint8_t kProxyTag = 255;
    uint32_t size;
    Table* metatable;

    [[nodiscard]] uint8_t tag() const { return small; }
    char* data() { return reinterpret_cast<char*>(this + 1); }
};

/// Strings are interned, and so equal only if identical, but for those that share their bytes with
/// the strings that they were appended to; see Strings.cpp.
struct String : Object {
    static constexpr Tag kTag = Tag::String;
    /// Up to this size a string is always interned.
    static constexpr size_t kMaxShort = kLongestUniqueString;
    static constexpr size_t kMaxSize = size_t{1} << 30;
    static constexpr int16_t kNoAtom = INT16_MIN;

    // Bits of `small`.
    static constexpr uint8_t kShared = 1; ///< the bytes are in a Storage
    static constexpr uint8_t kInterned = 2;
    static constexpr uint8_t kJoined = 4;    ///< has been the result of `..`
    static constexpr uint8_t kInherited = 8; ///< was looked up through a watched table
    static constexpr uint8_t kEpoch = 16;    ///< `Collector::epoch` when it was interned
    static constexpr uint8_t kExtended = 32; ///< no more may be appended to it in place

    uint32_t size;
    const char* bytes;
    uint32_t hash; ///< 0 until it is needed, unless the string is interned
    int16_t atom;
    uint16_t metamethodBit; ///< nonzero for the name of a metamethod that shapes keep track of

    /// Then it is equal only to itself.
    [[nodiscard]] bool isShort() const { return size <= kMaxShort; }
    [[nodiscard]] bool isInterned() const { return (small & kInterned) != 0; }
    /// Not terminated, and valid only until the next collection. See `stableBytes`.
    [[nodiscard]] std::string_view view() const { return {bytes, size}; }
    Storage*& sharedStorage() { return *reinterpret_cast<Storage**>(this + 1); }
};

/// The object if `value` is a T, for the kinds that share `Tag::Other`.
template <typename T>
T* objectOf(Value value) {
    return value.has(Tag::Other) && value.asObject()->kind == T::kKind ? value.as<T>() : nullptr;
}

inline bool isInteger(Value value) {
    return value.has(Tag::SmallInteger) || objectOf<IntegerBox>(value) != nullptr;
}

inline int64_t asInteger(Value value) {
    return value.has(Tag::SmallInteger) ? static_cast<int64_t>(value.bits << 16) >> 16
                                        : value.as<IntegerBox>()->value;
}

/// Equality of two objects with the same tag and different addresses.
bool equalByContent(Value a, Value b);

inline bool rawEqual(Value a, Value b) {
    if (a.isNumber())
        return a.asNumber() == b.asNumber();
    if (a == b)
        return !a.isVector() || equalByContent(a, b);
    return (a.bits ^ b.bits) >> kTagShift == 0 && a.isObject() && equalByContent(a, b);
}

/// One of the LUA_T constants.
int typeOf(Value value);

} // namespace kalua::vm
