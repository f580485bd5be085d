#include "objects/Shape.h"

#include "objects/State.h"

#include <algorithm>
#include <utility>

namespace kalua::vm {

int Shape::find(const String* name) const {
    const Value key = Value::of(name);
    for (uint32_t slot = 0; slot < count; ++slot)
        if (keyAt(slot) == key)
            return static_cast<int>(slot);
    return -1;
}

void ShapeTree::create(lua_State* L) {
    empty_ = allocate<Shape>(L, Kind::Shape);
    *empty_ = {*empty_, 0,       -1,           0,       false, empty_, Value::nil(),
               nullptr, nullptr, Value::nil(), nullptr, empty_};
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
    const Value key = Value::of(name);

    const uint32_t slot = shape->count;
    Storage* keys = shape->keyList;
    if (keys == nullptr || keys->values()[0].bits != slot || slot == keys->capacity) {
        const uint32_t capacity = std::max(6U, slot * 2);
        keys =
            allocate<Storage>(L, Kind::Storage, sizeof(Storage) + (capacity + 1) * sizeof(Value));
        keys->capacity = capacity;
        for (uint32_t index = 0; index < slot; ++index)
            keys->values()[index + 1] = shape->keyAt(index);
    }
    Shape* next = derive(L, shape, key);
    keys->values()[0].bits = slot + 1;
    keys->values()[slot + 1] = key;
    next->keyList = keys;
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

void ShapeTree::prune(uint8_t markBit) {
    slotCaches_ = {};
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
            shape->inherits = shape->edge = Value::absent();
            *place = shape->nextInBucket;
            --size_;
        }
    }
}

} // namespace kalua::vm
