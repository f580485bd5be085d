// What refers to what. The collector marks by these, and the verifier checks by them.
//
// A visitor is called with an `Object*`, which is never null, or with a `Value`.
#pragma once

#include "objects/TableParts.h"

namespace kalua::vm {

template <typename Visit>
void visitIfSet(Object* object, Visit& visit) {
    if (object != nullptr)
        visit(object);
}

/// Adapts a visitor to the hooks.
template <typename Visit>
class VisitorOf final : public Visitor {
public:
    explicit VisitorOf(Visit& visit) : visit_(visit) {}
    void operator()(Object* object) override { visit_(object); }
    void operator()(Value value) override { visit_(value); }

private:
    Visit& visit_;
};

/// Everything of a table but its keys and values.
template <typename Visit>
void visitTableParts(Table* table, Visit& visit) {
    visit(table->shape);
    visitIfSet(table->metatable, visit);
    visitIfSet(table->hash, visit);
    if (Storage* items = Storage::of(table->array); !items->isEmbedded())
        visit(items);
    if (table->slots != table->inlineSlots())
        visit(Storage::of(table->slots));
}

/// Calls `visit(Value&)` for each item and slot.
template <typename Visit>
void visitTableValues(Table* table, Visit&& visit) {
    for (Value& item : std::span(table->array, table->arrayEnd))
        visit(item);
    for (Value& field : std::span(table->slots, table->shape->count))
        visit(field);
}

template <typename Visit>
void visitThreadFields(lua_State* thread, Visit& visit) {
    visitIfSet(thread->environment, visit);
    visitIfSet(thread->namecall, visit);
}

template <typename Visit>
void visitThread(lua_State* thread, Visit& visit) {
    visitThreadFields(thread, visit);
    VisitorOf visitor(visit);
    visitStack(thread, visitor);
}

template <typename Visit>
void visitProto(Proto* proto, Visit& visit) {
    visitIfSet(proto->name, visit);
    visitIfSet(proto->source, visit);
    visitIfSet(proto->shared, visit);
    visitIfSet(proto->standIn, visit);
    visitIfSet(proto->environment, visit);
    for (const Value constant : proto->constants)
        visit(constant);
    VisitorOf visitor(visit);
    visitSites(proto, visitor);
    for (Proto* child : proto->children)
        visitIfSet(child, visit);
    for (const LocalVariable& local : proto->locals)
        visitIfSet(local.name, visit);
    for (String* name : proto->upvalueNames)
        visitIfSet(name, visit);
}

template <typename Visit>
void visitClosure(Closure* closure, Visit& visit) {
    visit(closure->environment);
    if (!closure->isHost())
        visit(closure->proto);
    const Value* upvalues = closure->isHost() ? closure->hostUpvalues() : closure->upvalues();
    for (const Value upvalue : std::span(upvalues, closure->upvalueCount))
        visit(upvalue);
}

/// Takes a table's keys and values for strong.
template <typename Visit>
void visitReferences(Object* object, Visit& visit) {
    switch (object->kind) {
    case Kind::Table: {
        auto* table = static_cast<Table*>(object);
        visitTableParts(table, visit);
        visitTableValues(table, visit);
        for (const HashPart::Entry& entry : entriesOf(table)) {
            visit(entry.key);
            visit(entry.value);
        }
        break;
    }
    case Kind::Shape: {
        auto* shape = static_cast<Shape*>(object);
        visitIfSet(shape->parent, visit);
        visitIfSet(shape->keyList, visit);
        if (shape->edge.isString())
            visit(shape->edge);
        break;
    }
    case Kind::String:
        if ((object->small & String::kShared) != 0)
            visit(static_cast<String*>(object)->sharedStorage());
        break;
    case Kind::Closure: visitClosure(static_cast<Closure*>(object), visit); break;
    case Kind::Cell: visit(static_cast<Cell*>(object)->value); break;
    case Kind::Userdata: visitIfSet(static_cast<Userdata*>(object)->metatable, visit); break;
    case Kind::Thread: visitThread(static_cast<lua_State*>(object), visit); break;
    case Kind::Proto: visitProto(static_cast<Proto*>(object), visit); break;
    default: break;
    }
}

/// These are old from the start, so only a major collection needs them, once it knows what code
/// lives.
template <typename Visit>
void visitCodeConstants(const Global& global, Visit& visit) {
    VisitorOf visitor(visit);
    if (global.jit != nullptr)
        global.jit->visitConstants(visitor);
}

template <typename Visit>
void visitRoots(Global& global, Visit& visit) {
    const auto visitAll = [&](const auto& objects) {
        for (Object* object : objects)
            visitIfSet(object, visit);
    };
    visitAll(global.names.characters);
    visitAll(global.names.types);
    visitAll(global.metatables);
    visitAll(global.names.metamethods);
    visitAll(global.hostTypes.metatables);
    visitAll(global.hostTypes.lightNames);
    visitAll(std::initializer_list<Object*>{global.mainThread, global.names.empty,
                                            global.names.outOfMemory, global.names.errorInHandler,
                                            global.collector.weakReferences, global.shapes.root()});
    for (const Value builtin : global.builtins)
        visit(builtin);
    VisitorOf visitor(visit);
    visitUpperRoots(global, visitor);
    for (lua_State* thread = global.running; thread != nullptr; thread = thread->outer)
        visit(thread);
}

} // namespace kalua::vm
