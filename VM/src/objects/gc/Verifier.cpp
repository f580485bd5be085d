// The heap and barrier verifier.
#include "objects/TableParts.h"
#include "objects/gc/References.h"

#include <algorithm>

namespace kalua::vm {

namespace {

Tag tagOf(Kind kind) {
    switch (kind) {
    case Kind::Vector: return Tag::Vector;
    case Kind::String: return Tag::String;
    case Kind::Closure: return Tag::Function;
    case Kind::Table: return Tag::Table;
    default: return Tag::Other;
    }
}

struct Checker {
    const Collector& collector;
    bool mustBeMarked = false;
    const char* fault = nullptr;

    void operator()(Object* object) {
        if (object->kind == Kind::Free)
            fault = "a reference leads to a freed object";
        else if (mustBeMarked && !collector.isMarked(object))
            fault = "a clean object refers to an unmarked one, so a store skipped the barrier";
    }
    void operator()(Value value) {
        if (!value.isObject())
            return;
        (*this)(value.asObject());
        if (fault == nullptr && !value.has(tagOf(value.asObject()->kind)))
            fault = "a value's tag does not match its object";
    }
};

const char* checkItems(const Table* table) {
    if (table->arrayEnd > table->arrayCapacity())
        return "a table's items end past their capacity";
    const auto isNil = [](Value item) { return item.isNil(); };
    const Value* items = table->array;
    if (!std::all_of(items + table->arrayEnd, items + table->arrayCapacity(), isNil))
        return "a table has an item past the end of its array";
    if (!table->hasHoles() && std::any_of(items + 1, items + std::max(table->arrayEnd, 1U), isNil))
        return "a table has a hole that it does not know of";
    const uint32_t size = nominalSize(table);
    if (table->hasHoles() && table->arrayCapacity() > size + 1)
        return "a table with holes could grow past its nominal size unnoticed";
    for (const HashPart::Entry& entry : entriesOf(table))
        if (const int64_t index = indexOf(entry.key);
            index >= 0 && index <= size + 1 && !entry.value.isNil())
            return "a table's hash part has a key that belongs in its array";
    return nullptr;
}

const char* checkTable(Table* table) {
    if (table->shape->count > table->slotCapacity())
        return "a table has fewer slots than its shape";
    if (table->slots != table->inlineSlots() && !mayBeOutgrown(table->shape))
        return "a table has outgrown its cell, and its shape does not know";
    if (const char* fault = checkItems(table))
        return fault;
    for (const HashPart::Entry& entry : entriesOf(table)) {
        if (entry.key.isString() && !entry.key.asString()->isInterned())
            return "a table has a key that is not interned";
        if (&entry - table->hash->entries() < table->hash->firstUsed && !entry.value.isNil())
            return "a table has an entry that iteration would skip";
    }
    if (table->shape->inherits.isTable() && table->shape->inherits.asTable()->kind != Kind::Table)
        return "a shape inherits from a freed table";
    if ((table->metatable == nullptr) != table->shape->inherits.isNil())
        return "a table and its shape disagree on whether it has a metatable";
    return nullptr;
}

/// Beyond its cell.
size_t bytesOwnedBy(const Object* object) {
    if (object->kind == Kind::Proto)
        return static_cast<const Proto*>(object)->blockSize;
    const auto* thread =
        object->kind == Kind::Thread ? static_cast<const lua_State*>(object) : nullptr;
    if (thread == nullptr || thread->stack == nullptr)
        return 0;
    return (thread->stackEnd + kStackSlack - thread->stack) * sizeof(Value);
}

const char* checkCounts(const Heap& heap) {
    std::array<size_t, LUA_MEMORY_CATEGORIES> found{};
    heap.forEachObject([&](const Object* object, size_t bytes) {
        found[object->category] += bytes + bytesOwnedBy(object);
    });
    // The first also has the memory that is not in objects.
    if (found[0] > heap.bytesOf(0))
        return "the heap's count is less than the size of its objects";
    for (size_t category = 1; category < found.size(); ++category)
        if (found[category] != heap.bytesOf(static_cast<uint8_t>(category)))
            return "a memory category's count is not the size of its objects";
    return nullptr;
}

} // namespace

const char* verifyHeap(Global& global) {
    const Collector& collector = global.collector;
    Checker checker{collector};
    visitRoots(global, checker);
    visitCodeConstants(global, checker);
    // An unmarked object may be garbage whose referents are gone, so it proves nothing.
    global.heap.forEachObject([&](Object* object, size_t) {
        if (checker.fault != nullptr || !collector.isMarked(object))
            return;
        // Between the steps of a major collection, weak references are not cleared yet.
        const bool mayBeWeak = object->kind == Kind::Table && !collector.isPaused();
        checker.mustBeMarked = (object->flags & flag::kClean) != 0 && !mayBeWeak;
        visitReferences(object, checker);
        if (checker.fault == nullptr && object->kind == Kind::Table)
            checker.fault = checkTable(static_cast<Table*>(object));
    });
    if (checker.fault != nullptr || global.heap.mayHoldFragments())
        return checker.fault;
    return checkCounts(global.heap);
}

} // namespace kalua::vm
