// Shapes: what tables with the same named fields have in common.
//
// A shape lists the keys of a table's slots, and says what the table inherits from: the table that
// its metatable's `__index` named when the metatable was set, or else that the metatable must be
// asked. It does not say which metatable that was, so objects that each have their own `{__index =
// Class}` share a shape and its caches.
//
// The shape of a table without a metatable is a *layout*. Layouts form a tree whose edges add a key
// or open the table, which lets string keys into its hash part. Every other shape is a leaf on its
// layout, so it does not matter whether the metatable came before the fields or after. Only names
// in the program's text add keys, up to kMaxKeys of them, so a table used as a map never makes
// shapes. Edges are weak, and a major collection prunes them. So is what a shape inherits from: the
// metatable keeps that alive for as long as it names it.
#pragma once

#include "bytecode/Metamethods.h"
#include "objects/Hashing.h"
#include "objects/Object.h"

namespace kalua::vm {

struct Global;

/// The keys of a chain of shapes, each of which has the first so many. `capacity` keys follow the
/// header, and then their index: slots by the hash of their key, with open addressing. A key that
/// came later never lies before an earlier one in a search, so a shape takes those for free places.
struct KeyList : Storage {
    static constexpr uint8_t kFree = UINT8_MAX;

    uint32_t used;
    uint32_t padding;

    Value* keys() { return reinterpret_cast<Value*>(this + 1); }
    uint8_t* index() { return reinterpret_cast<uint8_t*>(keys() + capacity); }
};

struct Shape : Object {
    static constexpr uint32_t kMaxKeys = 128;

    uint16_t metamethods; ///< those that the table may have
    int16_t indexSlot;    ///< of the key `__index`, or -1
    uint32_t count;
    bool isOpen;
    uint8_t indexMask;
    /// Of a layout: a table has outgrown the slots in its own cell on getting this layout.
    bool wasOutgrown;
    /// Of a layout: native code may rely on that not being so.
    bool isWatched;
    Shape* layout;
    /// The inherited table; nil without a metatable; absent if the metatable must be asked.
    Value inherits;
    KeyList* keyList;
    const uint8_t* index; ///< that of the list; never null
    Shape* parent;
    Value edge;
    Shape* nextInBucket;
    /// Of a layout: where setting a metatable led last time, or the layout itself.
    Shape* lastInheriting;

    [[nodiscard]] Value keyAt(uint32_t slot) const { return keyList->keys()[slot]; }
    /// The slot of `name`, which is interned, or -1.
    [[nodiscard]] int find(const String* name) const {
        for (uint32_t place = name->hash;; ++place) {
            const uint8_t slot = index[place & indexMask];
            if (slot >= count)
                return -1;
            if (keyAt(slot) == Value::of(name))
                return slot;
        }
    }
};

/// Whether any table of this shape may have its slots outside its own cell.
bool mayBeOutgrown(const Shape* shape);
/// Has `noteOutgrown` invalidate native code if that comes to be so.
void watchInlineSlots(Shape* shape);
/// Call this before a table that is about to get `shape` moves its slots out of its cell.
void noteOutgrown(Global& global, Shape* shape);

/// All edges of a state's shape tree, by parent and label.
class ShapeTree {
public:
    void create(lua_State* L);
    void destroy(Global& global);

    [[nodiscard]] Shape* root() const { return empty_; }
    Shape* withKey(lua_State* L, Shape* shape, String* name);
    /// For a table that gets a name, which may be that of a metamethod, in its hash part.
    Shape* opened(lua_State* L, Shape* shape, uint16_t metamethodBit);
    Shape* inheriting(lua_State* L, Shape* shape, Value inherits);
    /// The same, but its tables may have to ask their metatables if `parent` looks short-lived, as
    /// the scopes of an interpreter are. A shape for each would cost more than it saves.
    Shape* inheritingIfLasting(lua_State* L, Shape* shape, const Table* parent);

    /// The bits of the metamethods that any table has ever had a key for.
    [[nodiscard]] uint16_t metamethodsInUse() const { return metamethods_; }
    /// Some table has, or may soon have, the metamethods with these bits.
    void noteMetamethods(Global& global, uint16_t bits);

    /// Forgets the shapes that a major collection did not mark. One that inherits from a dead table
    /// leaves the tree too, and from then on has its tables ask their metatables.
    void prune(uint8_t markBit);

private:
    Shape* find(const Shape* parent, Value edge) const;
    Shape* derive(lua_State* L, Shape* parent, Value edge);
    void link(lua_State* L, Shape* shape);
    Shape* addKey(lua_State* L, Shape* layout, String* name);
    void grow(lua_State* L);
    [[nodiscard]] size_t bucketOf(const Shape* parent, Value edge) const;

    Shape* empty_ = nullptr;
    Shape** buckets_ = nullptr;
    size_t bucketCount_ = 0;
    size_t size_ = 0;
    uint16_t metamethods_ = 0;
    /// How many parents have proved short-lived or been taken for that, before and since the last
    /// major collection.
    size_t fleetingBefore_ = 0;
    size_t fleeting_ = 0;
    /// The last that were, which may be dead.
    std::array<const Table*, 8> newcomers_{};
};

} // namespace kalua::vm
