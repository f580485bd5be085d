// Marking: the gray stack, the barrier's slow paths, and weak tables.
#include "objects/Types.h"
#include "objects/gc/HostMemory.h"
#include "objects/gc/References.h"

#include <algorithm>
#include <cstring>
#include <utility>

namespace kalua::vm {

namespace {

/// A table with more values than this is scanned in slices of as many, and not again for a store.
constexpr size_t kHugeTable = 2048;
/// What scanning an object costs beyond its values, in bytes of the marking budget.
constexpr size_t kObjectCost = 64;

struct Marker {
    Collector& collector;

    void operator()(Object* object) const { collector.mark(object); }
    void operator()(Value value) const { collector.mark(value); }
};

struct Weakness {
    bool keys = false;
    bool values = false;
};

Weakness weaknessOf(Global& global, const Table* table) {
    if (table == global.collector.weakReferences)
        return {false, true};
    const Value mode = metamethod(global, table->metatable, Metamethod::Mode);
    if (!mode.isString())
        return {};
    const std::string_view text = mode.asString()->view();
    return {text.find('k') != std::string_view::npos, text.find('v') != std::string_view::npos};
}

/// Strings and boxes are values: a program can make them again, so a weak table keeps them.
bool hasIdentity(Value value) {
    if (value.has(Tag::Other))
        return value.asObject()->kind != Kind::Integer && value.asObject()->kind != Kind::Light;
    return value.isTable() || value.isFunction();
}

bool hasReferences(const Object* object) {
    switch (object->kind) {
    case Kind::Storage:
    case Kind::Vector:
    case Kind::Integer:
    case Kind::Light:
    case Kind::Buffer: return false;
    case Kind::String: return (object->small & String::kShared) != 0;
    default: return true;
    }
}

size_t valueCount(const Table* table) {
    return table->arrayEnd + table->shape->count + 2 * entriesOf(table).size();
}

/// Whether it has no hash part, and is surely neither weak nor huge.
bool isPlain(const Table* table) {
    return table->hash == nullptr && table->arrayEnd + table->shape->count <= kHugeTable &&
           (table->metatable == nullptr ||
            (table->metatable->shape->metamethods & bitOf(Metamethod::Mode)) == 0);
}

} // namespace

[[gnu::noinline]] bool ObjectStack::grow(Global& global) {
    const size_t larger = std::max<size_t>(256, capacity_ * 2);
    auto* moved = static_cast<Object**>(
        askHost(global, items_, capacity_ * sizeof(void*), larger * sizeof(void*)));
    if (moved == nullptr)
        return false;
    items_ = moved;
    capacity_ = larger;
    return true;
}

void ObjectStack::destroy(Global& global) {
    if (items_ != nullptr)
        global.allocator(global.allocatorData, items_, capacity_ * sizeof(void*), 0);
    *this = {};
}

/// Marks each object a few steps after it was named, by when it has been fetched from memory.
class Collector::Lookahead {
public:
    explicit Lookahead(Collector& collector) : collector_(collector) {}

    void operator()(Value value) {
        if (value.isObject())
            (*this)(value.asObject());
    }
    void operator()(Object* object) {
        __builtin_prefetch(object);
        __builtin_prefetch(reinterpret_cast<const char*>(object) + sizeof(Table) + sizeof(Value));
        if (end_ - first_ == waiting_.size())
            markOldest();
        waiting_[end_++ % waiting_.size()] = object;
    }

    [[nodiscard]] bool empty() const { return first_ == end_; }
    void markOldest() { collector_.mark(waiting_[first_++ % waiting_.size()]); }

private:
    Collector& collector_;
    std::array<Object*, 16> waiting_;
    size_t first_ = 0;
    size_t end_ = 0;
};

void Collector::pushGray(Object* object) {
    if (!gray_.push(global_, object))
        grayOverflowed_ = true;
}

void Collector::markFresh(Object* object) {
    assert(object->kind != Kind::Free);
    object->flags = (object->flags & ~(flag::kMarks | flag::kClean)) | markBit;
    if (hasReferences(object))
        pushGray(object);
}

void Collector::touch(Object* object) {
    object->flags &= ~flag::kClean;
    if (isMarked(object))
        pushGray(object);
}

[[gnu::flatten]] void Collector::noteStore(Object* object, Object* value) {
    const auto* table = static_cast<Table*>(object);
    const bool isHuge = object->kind == Kind::Table &&
                        (table->arrayEnd > kHugeTable || valueCount(table) > kHugeTable);
    if (!isHuge || !isMarked(object))
        return touch(object);
    if (!isMarked(value)) {
        promotedBytes_ += kCellAlignment;
        markFresh(value);
    }
}

[[gnu::flatten]] void Collector::markRoots() {
    Marker marker{*this};
    visitRoots(global_, marker);
}

[[gnu::flatten]] size_t Collector::drainStack(size_t budget) {
    Lookahead later(*this);
    size_t done = 0;
    for (;;) {
        if (gray_.empty() || done >= budget) {
            if (later.empty())
                return done;
            later.markOldest();
            continue;
        }
        Object* object = gray_.pop();
        auto* table = static_cast<Table*>(object);
        if (object->kind == Kind::Table && isPlain(table) && table != weakReferences) [[likely]] {
            table->flags |= flag::kClean;
            Marker now{*this};
            visitTableParts(table, now);
            visitTableValues(table, later);
            done += kObjectCost + valueCount(table) * sizeof(Value);
        } else if (object->kind == Kind::Closure) {
            object->flags |= flag::kClean;
            visitClosure(static_cast<Closure*>(object), later);
            done += kObjectCost;
        } else {
            done += scan(object);
        }
    }
}

bool Collector::drain(size_t budget) {
    size_t done = 0;
    bool isFinished = false;
    while (done < budget && !isFinished) {
        if (!gray_.empty()) {
            done += drainStack(budget - done);
        } else if (sliced_.table != nullptr) {
            done += scanSlice(kHugeTable);
        } else if (!hugeTables_.empty()) {
            done += scan(hugeTables_.pop());
        } else if (grayOverflowed_) {
            grayOverflowed_ = false;
            global_.heap.forEachObject([&](Object* object, size_t) {
                if (isMarked(object) && (object->flags & flag::kClean) == 0)
                    done += scan(object);
            });
        } else {
            isFinished = true;
        }
    }
    markingWork_ += done;
    return isFinished;
}

[[gnu::noinline]] size_t Collector::scan(Object* object) {
    object->flags |= flag::kClean;
    if (object->kind == Kind::Table)
        return scanTable(static_cast<Table*>(object));
    if (object->kind == Kind::Thread)
        return scanThread(static_cast<lua_State*>(object));
    Marker marker{*this};
    visitReferences(object, marker);
    if (object->kind == Kind::Userdata) {
        auto* userdata = static_cast<Userdata*>(object);
        if (userdata->tag() < LUA_UTAG_LIMIT)
            if (const lua_UserdataMark notify = global_.hostTypes.markers[userdata->tag()])
                notify(global_.mainThread, userdata->data());
    }
    return kObjectCost;
}

size_t Collector::scanThread(lua_State* thread) {
    Marker marker{*this};
    visitThreadFields(thread, marker);
    VisitorOf visitor(marker);
    const auto now = static_cast<uint32_t>(cycle + 1);
    return kObjectCost + markStack(thread, visitor, std::exchange(thread->markedIn, now) == now);
}

[[gnu::flatten]] size_t Collector::scanTable(Table* table) {
    Marker marker{*this};
    visitTableParts(table, marker);
    const size_t values = valueCount(table);
    // With no room to remember the table, its references count as strong this time.
    if (const Weakness weak = weaknessOf(global_, table);
        (weak.keys || weak.values) && weakTables_.push(global_, table)) [[unlikely]] {
        scanWeakTable(table, weak.keys, weak.values);
    } else if (values > kHugeTable && sliced_.table == nullptr) {
        std::ranges::for_each(std::span(table->slots, table->shape->count), marker);
        sliced_ = {table, 0, 0, false};
        return kObjectCost;
    } else if (values > kHugeTable && hugeTables_.push(global_, table)) {
        table->flags &= ~flag::kClean;
        return kObjectCost;
    } else {
        visitTableValues(table, marker);
        scanEntries(table, entriesOf(table), false);
    }
    return kObjectCost + values * sizeof(Value);
}

void Collector::scanWeakTable(Table* table, bool hasWeakKeys, bool hasWeakValues) {
    const auto keep = [&](Value value, bool isWeak) {
        if (!isWeak || !hasIdentity(value))
            mark(value);
        else
            hasWeakEntries_ = true;
    };
    visitTableValues(table, [&](Value value) { keep(value, hasWeakValues); });
    for (const HashPart::Entry& entry : entriesOf(table)) {
        keep(entry.key, hasWeakKeys || entry.value.isNil());
        keep(entry.value, hasWeakValues);
    }
}

bool Collector::scanEntries(Table* table, std::span<const HashPart::Entry> entries, bool isListed) {
    for (const HashPart::Entry& entry : entries) {
        // A removed key holds its place only while the program might still name it.
        if (entry.value.isNil() && hasIdentity(entry.key) && !isMarked(entry.key.asObject())) {
            isListed = isListed || weakTables_.push(global_, table);
            if (isListed)
                continue;
        }
        mark(entry.key);
        mark(entry.value);
    }
    return isListed;
}

// The parts may have changed since the last slice. If entries moved, the table is gray again.
[[gnu::flatten]] size_t Collector::scanSlice(size_t values) {
    const auto next = [&](auto all, size_t& done) {
        const auto rest = all.subspan(std::min(done, all.size()));
        const auto slice = rest.first(std::min(values, rest.size()));
        done += slice.size();
        return slice;
    };
    Table* table = sliced_.table;
    const std::span items = next(std::span(table->array, table->arrayEnd), sliced_.item);
    const std::span entries = next(entriesOf(table), sliced_.entry);
    Lookahead later(*this);
    for (const Value item : items)
        later(item);
    while (!later.empty())
        later.markOldest();
    sliced_.isListed = scanEntries(table, entries, sliced_.isListed);
    if (items.size() < values && entries.size() < values)
        sliced_ = {};
    return items.size_bytes() + entries.size_bytes();
}

void Collector::clearWeakTable(Table* table) const {
    const auto isDead = [&](Value value) {
        return value.isObject() && !isMarked(value.asObject());
    };
    for (Value& item : std::span(table->array, table->arrayEnd)) {
        if (isDead(item)) {
            item = Value::nil();
            noteHoles(table);
        }
    }
    for (Value& field : std::span(table->slots, table->shape->count))
        if (isDead(field))
            field = Value::nil();
    for (HashPart::Entry& entry : entriesOf(table))
        if (isDead(entry.key))
            entry = {Value::absent(), Value::nil()};
        else if (isDead(entry.value))
            entry.value = Value::nil();
}

void Collector::markEmbedderReferences() {
    const auto markReference = [](lua_State* L, int reference) {
        Global& owner = *L->global;
        if (owner.collector.weakReferences != nullptr)
            owner.collector.mark(rawGetItem(owner, owner.collector.weakReferences, reference));
    };
    // What the host marks may lead to more of its own objects.
    for (bool markedMore = true; markedMore;) {
        embedderGc(global_.mainThread, markReference);
        markedMore = !gray_.empty() || grayOverflowed_;
        drain(SIZE_MAX);
    }
}

void Collector::markCodeConstants() {
    Marker marker{*this};
    visitCodeConstants(global_, marker);
    drain(SIZE_MAX);
    ensure(weakTables_.empty(), "native code kept a table alive");
}

void Collector::entomb(Object* object) {
    assert(!isMarked(object));
    finalize(global_, object);
    *object = {Kind::Storage, markBit, object->category, 0};
}

// A key that was passed over as removed may have had a value since. That store fills the old entry,
// and its barrier sees only the value.
void Collector::markRestoredKeys() {
    const size_t listed = weakTables_.all().size();
    for (size_t index = 0; index < listed; ++index) {
        const auto* table = static_cast<const Table*>(weakTables_.all()[index]);
        if (weaknessOf(global_, table).keys)
            continue;
        for (const HashPart::Entry& entry : entriesOf(table))
            if (!entry.value.isNil())
                mark(entry.key);
    }
}

void Collector::finishMarking() {
    markRestoredKeys();
    markRoots();
    drain(SIZE_MAX);
    if (embedderGc != nullptr)
        markEmbedderReferences();
    while (!weakTables_.empty())
        clearWeakTable(static_cast<Table*>(weakTables_.pop()));
}

} // namespace kalua::vm
