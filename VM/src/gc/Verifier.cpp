// The heap and barrier verifier.
#include "gc/References.h"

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

const char* checkTable(Table* table) {
    if (table->shape->count > table->slotCapacity())
        return "a table has fewer slots than its shape";
    if (table->arrayEnd > table->arrayCapacity())
        return "a table's items end past their capacity";
    if ((table->metatable == nullptr) != table->shape->inherits.isNil())
        return "a table and its shape disagree on whether it has a metatable";
    return nullptr;
}

} // namespace

const char* verifyHeap(Global& global) {
    const Collector& collector = global.collector;
    Checker checker{collector};
    visitRoots(global, checker);
    // An unmarked object may be garbage whose referents are gone, so it proves nothing.
    global.heap.forEachObject([&](Object* object, size_t) {
        if (checker.fault != nullptr || !collector.isMarked(object))
            return;
        // Between the steps of a major collection, weak references are not cleared yet.
        const bool mayBeWeak = object->kind == Kind::Table && !collector.isPaused();
        checker.mustBeMarked = (object->flags & flag::kClean) != 0 && !mayBeWeak;
        visitReferences(global, object, checker);
        if (checker.fault == nullptr && object->kind == Kind::Table)
            checker.fault = checkTable(static_cast<Table*>(object));
    });
    return checker.fault;
}

} // namespace kalua::vm
