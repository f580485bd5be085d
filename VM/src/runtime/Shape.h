// Shapes: what tables with the same named fields have in common.
//
// A shape lists the keys of a table's slots, and says what the table inherits from: the table that
// its metatable's `__index` named when the metatable was set. It does not say which metatable that
// was, so objects that each have their own `{__index = Class}` share a shape and its caches.
//
// The shape of a table without a metatable is a *layout*. Layouts form a tree whose edges add a key
// or open the table, which lets string keys into its hash part. Every other shape is a leaf on its
// layout, so it does not matter whether the metatable came before the fields or after. Only names
// in the program's text add keys, up to kMaxKeys of them, so a table used as a map never makes
// shapes. Edges are weak, and a major collection prunes them. So is what a shape inherits from: the
// metatable keeps that alive for as long as it names it.
#pragma once

#include "runtime/Object.h"

namespace kalua::vm {

struct Global;

/// The first kTrackedMetamethods have a bit in `Shape::metamethods`.
enum class Metamethod : uint8_t {
    Index,
    NewIndex,
    Eq,
    Len,
    Mode,
    Call,
    Iter,
    Namecall,
    Metatable,
    ToString,
    Type,
    Add,
    Sub,
    Mul,
    Div,
    FloorDiv,
    Mod,
    Pow,
    Negate,
    Lt,
    Le,
    Concat,
};
inline constexpr size_t kTrackedMetamethods = 11;
inline constexpr std::array<std::string_view, 22> kMetamethodNames{
    "__index",     "__newindex", "__eq",   "__len", "__mode", "__call",  "__iter", "__namecall",
    "__metatable", "__tostring", "__type", "__add", "__sub",  "__mul",   "__div",  "__idiv",
    "__mod",       "__pow",      "__unm",  "__lt",  "__le",   "__concat"};

constexpr uint16_t bitOf(Metamethod method) {
    const auto index = static_cast<size_t>(method);
    return index < kTrackedMetamethods ? uint16_t(1U << index) : 0;
}

struct Shape : Object {
    static constexpr uint32_t kMaxKeys = 128;

    uint16_t metamethods; ///< those that the table may have
    int16_t indexSlot;    ///< of the key `__index`, or -1
    uint32_t count;
    bool isOpen;
    Shape* layout;
    /// The inherited table; nil without a metatable; absent if the metatable must be asked.
    Value inherits;
    /// Strings, after a count of how many are in use. A chain of shapes shares one list.
    Storage* keyList;
    Shape* parent;
    Value edge;
    Shape* nextInBucket;
    /// Of a layout: where setting a metatable led last time, or the layout itself.
    Shape* lastInheriting;

    [[nodiscard]] Value keyAt(uint32_t slot) const { return keyList->values()[slot + 1]; }
    /// The slot of `name`, or -1. Linear; hot paths go through a cache.
    [[nodiscard]] int find(const String* name) const;
};

/// All edges of a state's shape tree, by parent and label.
class ShapeTree {
public:
    void create(lua_State* L);
    void destroy(Global& global);

    [[nodiscard]] Shape* root() const { return empty; }
    Shape* withKey(lua_State* L, Shape* shape, String* name);
    /// For a table that gets a name, which may be that of a metamethod, in its hash part.
    Shape* opened(lua_State* L, Shape* shape, uint16_t metamethodBit);
    Shape* inheriting(lua_State* L, Shape* shape, Value inherits);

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

    Shape* empty = nullptr;
    Shape** buckets = nullptr;
    size_t bucketCount = 0;
    size_t size = 0;
};

} // namespace kalua::vm
