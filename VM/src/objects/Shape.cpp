#include "objects/Shape.h"

#include "objects/State.h"

#include <algorithm>
#include <utility>

namespace kalua::vm {

namespace {

constexpr uint32_t kFewestKeys = 6;
/// With fewer short-lived parents in a collector's cycle, any parent gets its shapes at once.
constexpr size_t kManyFleeting = 1024;
constexpr uint8_t kEmptyIndex = KeyList::kFree;

constexpr uint32_t indexSizeFor(uint32_t capacity) {
    return std::bit_ceil(2 * capacity);
}

void append(KeyList* list, Value key) {
    const uint32_t mask = indexSizeFor(list->capacity) - 1;
    uint32_t place = key.asString()->hash & mask;
    while (list->index()[place] != KeyList::kFree)
        place = (place + 1) & mask;
    list->index()[place] = static_cast<uint8_t>(list->used);
    list->keys()[list->used++] = key;
}

/// A list with the keys of `shape`, and room for more.
KeyList* copyKeys(lua_State* L, const Shape* shape) {
    const uint32_t capacity = std::clamp(2 * shape->count, kFewestKeys, Shape::kMaxKeys);
    auto* list = allocate<KeyList>(
        L, Kind::Storage, sizeof(KeyList) + capacity * sizeof(Value) + indexSizeFor(capacity));
    list->capacity = capacity;
    list->used = 0;
    std::fill_n(list->index(), indexSizeFor(capacity), KeyList::kFree);
    for (uint32_t slot = 0; slot < shape->count; ++slot)
        append(list, shape->keyAt(slot));
    return list;
}

} // namespace

// A table only ever moves to descendants of its layout, so one flag serves for all of those.
bool mayBeOutgrown(const Shape* shape) {
    for (const Shape* layout = shape->layout; layout != nullptr; layout = layout->parent)
        if (layout->wasOutgrown)
            return true;
    return false;
}

void watchInlineSlots(Shape* shape) {
    for (Shape* layout = shape->layout; layout != nullptr; layout = layout->parent)
        layout->isWatched = true;
}

void noteOutgrown(Global& global, Shape* shape) {
    shape->layout->wasOutgrown = true;
    if (std::exchange(shape->layout->isWatched, false))
        invalidateDependents(global);
}

void ShapeTree::create(lua_State* L) {
    empty_ = allocate<Shape>(L, Kind::Shape);
    const Object header = *empty_;
    *empty_ = {};
    static_cast<Object&>(*empty_) = header;
    empty_->indexSlot = -1;
    empty_->layout = empty_->lastInheriting = empty_;
    empty_->inherits = empty_->edge = Value::nil();
    empty_->index = &kEmptyIndex;
    grow(L);
}

void ShapeTree::destroy(Global& global) {
    freeRaw(global, buckets_, bucketCount_ * sizeof(void*));
}

size_t ShapeTree::bucketOf(const Shape* parent, Value edge) const {
    return hashWord(edge.bits, reinterpret_cast<uintptr_t>(parent) << 20) & (bucketCount_ - 1);
}

Shape* ShapeTree::find(const Shape* parent, Value edge) const {
    Shape* shape = buckets_[bucketOf(parent, edge)];
    while (shape != nullptr && (shape->parent != parent || shape->edge != edge))
        shape = shape->nextInBucket;
    return shape;
}

Shape* ShapeTree::derive(lua_State* L, Shape* parent, Value edge) {
    if (size_ >= bucketCount_)
        grow(L);
    auto* shape = allocate<Shape>(L, Kind::Shape);
    const Object header = *shape;
    *shape = *parent;
    static_cast<Object&>(*shape) = header;
    shape->parent = parent;
    shape->edge = edge;
    shape->isWatched = false;
    shape->layout = shape->lastInheriting = shape;
    return shape;
}

void ShapeTree::link(lua_State* L, Shape* shape) {
    shape->nextInBucket = std::exchange(buckets_[bucketOf(shape->parent, shape->edge)], shape);
    ++size_;
    Global& global = *L->global;
    global.collector.mark(shape);
    global.collector.mark(shape->inherits); // only a major collection checks weak references
    noteMetamethods(global, shape->metamethods);
}

void ShapeTree::noteMetamethods(Global& global, uint16_t bits) {
    if ((bits & ~metamethods_) != 0) {
        metamethods_ |= bits;
        invalidateDependents(global);
    }
}

void ShapeTree::grow(lua_State* L) {
    const size_t count = std::max<size_t>(512, bucketCount_ * 2);
    auto* larger = static_cast<Shape**>(allocateRaw(L, count * sizeof(void*)));
    std::fill_n(larger, count, nullptr);
    const std::span old(buckets_, bucketCount_);
    buckets_ = larger;
    bucketCount_ = count;
    for (Shape* list : old) {
        while (Shape* shape = list) {
            list = shape->nextInBucket;
            shape->nextInBucket =
                std::exchange(buckets_[bucketOf(shape->parent, shape->edge)], shape);
        }
    }
    freeRaw(*L->global, old.data(), old.size_bytes());
}

Shape* ShapeTree::withKey(lua_State* L, Shape* shape, String* name) {
    Shape* layout = find(shape->layout, Value::of(name));
    return inheriting(L, layout != nullptr ? layout : addKey(L, shape->layout, name),
                      shape->inherits);
}

Shape* ShapeTree::addKey(lua_State* L, Shape* shape, String* name) {
    assert(name->isInterned());
    const uint32_t slot = shape->count;
    KeyList* keys = shape->keyList;
    if (keys == nullptr || keys->used != slot || slot == keys->capacity)
        keys = copyKeys(L, shape);
    Shape* next = derive(L, shape, Value::of(name));
    append(keys, Value::of(name));
    next->keyList = keys;
    next->index = keys->index();
    next->indexMask = static_cast<uint8_t>(indexSizeFor(keys->capacity) - 1);
    next->count = slot + 1;
    next->metamethods |= name->metamethodBit;
    if (name->metamethodBit == bitOf(Metamethod::Index))
        next->indexSlot = static_cast<int16_t>(slot);
    link(L, next);
    return next;
}

Shape* ShapeTree::opened(lua_State* L, Shape* shape, uint16_t metamethodBit) {
    const Value edge = Value::number(metamethodBit);
    Shape* layout = find(shape->layout, edge);
    if (layout == nullptr) {
        layout = derive(L, shape->layout, edge);
        layout->isOpen = true;
        layout->metamethods |= metamethodBit;
        link(L, layout);
    }
    return inheriting(L, layout, shape->inherits);
}

Shape* ShapeTree::inheriting(lua_State* L, Shape* shape, Value inherits) {
    Shape* layout = shape->layout;
    if (inherits.isNil())
        return layout;
    if (layout->lastInheriting->inherits == inherits)
        return layout->lastInheriting;
    Shape* next = find(layout, inherits);
    if (next == nullptr) {
        next = derive(L, layout, inherits);
        next->layout = layout;
        next->inherits = inherits;
        link(L, next);
    }
    layout->lastInheriting = next;
    return next;
}

Shape* ShapeTree::inheritingIfLasting(lua_State* L, Shape* shape, const Table* parent) {
    const bool isNewcomer = fleetingBefore_ >= kManyFleeting &&
                            (parent->flags & (flag::kMetatable | flag::kWatched)) == 0 &&
                            std::ranges::find(newcomers_, parent) == newcomers_.end();
    if (isNewcomer)
        newcomers_[fleeting_++ % newcomers_.size()] = parent;
    return inheriting(L, shape, isNewcomer ? Value::absent() : Value::of(parent));
}

void ShapeTree::prune(uint8_t markBit) {
    const auto isDead = [&](const Object* object) { return (object->flags & markBit) == 0; };
    const auto isOrphan = [&](const Shape* shape) {
        return shape->inherits.isTable() && isDead(shape->inherits.asTable());
    };
    const auto forgetIfDead = [&](Shape* shape) {
        if (isDead(shape->lastInheriting) || isOrphan(shape->lastInheriting))
            shape->lastInheriting = shape;
    };
    forgetIfDead(empty_);
    for (Shape* bucket : std::span(buckets_, bucketCount_))
        for (Shape* shape = bucket; shape != nullptr; shape = shape->nextInBucket)
            if (!isDead(shape))
                forgetIfDead(shape);

    for (Shape*& bucket : std::span(buckets_, bucketCount_)) {
        for (Shape** place = &bucket; Shape* shape = *place;) {
            if (!isDead(shape) && !isOrphan(shape)) {
                place = &shape->nextInBucket;
                continue;
            }
            fleeting_ += isOrphan(shape) ? 1 : 0;
            shape->inherits = shape->edge = Value::absent();
            *place = shape->nextInBucket;
            --size_;
        }
    }
    fleetingBefore_ = std::exchange(fleeting_, 0);
}

} // namespace kalua::vm
