#include "lower/FieldStores.h"

#include "feedback/FieldCaches.h"
#include "lower/Closures.h"
#include "lower/Metamethods.h"
#include "lower/Shapes.h"
#include "lower/Userdata.h"

namespace kalua::jit {

namespace {

bool storeVirtualField(Graph& g, const Operand& object, vm::String* name, const Operand& value) {
    FrameState& frame = g.frame;
    const VirtualObject before = frame.objectOf(object);
    if (before.kind != vm::Kind::Table || frame.reaches(value, object.object()))
        return false;
    const int slot = before.layout->find(name);
    if (slot < 0 && before.layout->count >=
                        std::min(g.speculation.isProfiled() ? UINT32_MAX : before.site->fields,
                                 vm::Table::kMaxInlineSlots))
        return false;
    if (!before.parts[0].is(types::kNil) &&
        (slot < 0 || before.parts[slot + 1].mayBe(types::kNil))) {
        if (!g.speculation.mayGuess())
            return false;
        if (!g.exits.assumeUnused(vm::bitOf(vm::Metamethod::NewIndex)))
            g.exits.guard(g.ir.lacksMetamethods(g.ir.pointerOf(before.parts[0], types::kTable),
                                                vm::bitOf(vm::Metamethod::NewIndex)),
                          Reason::Metatable);
    }
    VirtualObject& table = frame.objectOf(object);
    if (slot >= 0) {
        table.parts[slot + 1] = value;
    } else {
        table.parts.insert(table.parts.begin() + table.layout->count + 1, value);
        table.layout = g.global.shapes.withKey(g.L, table.layout, name);
    }
    return true;
}

bool storeInKnown(Graph& g, vm::Table* table, vm::String* name, const Operand& value) {
    VmBuilder& ir = g.ir;
    const vm::Inherited found = vm::findInherited(vm::Value::of(table), name);
    if (found.holder != table || table->isReadOnly() || !g.speculation.mayAssume())
        return false;
    const Ssa owner = ir.reference(table);
    Attempt attempt(g, OnFailure::Exit);
    g.exits.assume(
        {.kind = Assumption::Kind::Place, .table = table, .name = name, .place = found.place});
    g.exits.guard(ir.isWritable(owner), Reason::Metatable);
    requireNoMetamethod(g, attempt, owner, vm::Metamethod::NewIndex);
    const backend::Memory place{ir.address(found.place), 0, alias::field(name)};
    // Only the runtime may bring a removed entry of a hash part back.
    if (table->shape->find(name) < 0)
        g.exits.guard(ir.isPresent(Operand::boxed(ir.load(Type::Tagged, place))), Reason::Shape);
    storeValue(g, place, owner, value, storable(g, value));
    return true;
}

bool storeByShape(Graph& g, const Operand& object, vm::FieldSite& site, const Operand& value) {
    VmBuilder& ir = g.ir;
    std::vector<vm::Shape*> shapes = shapesOf(site);
    const auto isOwn = [&](const vm::Shape* shape) { return shape->find(site.name) >= 0; };
    const auto canGrow = [](const vm::Shape* shape) {
        return !shape->isOpen && shape->count < vm::Shape::kMaxKeys;
    };
    bool isExact = keepStable(shapes);
    if (shapes.size() > 1 && std::ranges::all_of(shapes, isOwn)) {
        reduceToLayouts(shapes);
        isExact = false;
    }
    if (shapes.empty() || !std::ranges::all_of(shapes, [&](const vm::Shape* shape) {
            return isOwn(shape) || (isExact && canGrow(shape));
        }))
        return false;

    Attempt attempt(g, OnFailure::Exit);
    const Ssa table = requirePointer(g, attempt, object, types::kTable);
    const Ssa bits = storable(g, value);
    const auto storeIn = [&](ShapeGroup group) {
        vm::Shape* shape = group[0];
        if (!isExact || std::ranges::any_of(
                            group, [](const vm::Shape* each) { return !each->inherits.isNil(); }))
            requireNoMetamethod(g, attempt, table, vm::Metamethod::NewIndex);
        if (isOwn(shape)) {
            g.exits.guard(ir.isWritable(table), Reason::Metatable);
            storeValue(g, fieldOf(g, table, group, site.name), table, value, bits);
        } else {
            const auto fits = [&](Ssa capacity) {
                return ir.holdsFor(Condition::Above, capacity, shape->count);
            };
            requireRoomForKey(ir, table, fits, attempt.preferring());
            ir.store(ir.slotsOf(table), static_cast<int32_t>(shape->count) * kSlotBytes,
                     alias::field(site.name), bits);
            ir.store(table, offset::kShape, alias::kShape,
                     ir.reference(g.global.shapes.withKey(g.L, shape, site.name)));
        }
        attempt.addResult();
    };
    forEachShape(g, isExact ? ir.shapeOf(table) : ir.layoutOf(table), shapes, site.name, storeIn);
    attempt.finish([&] {
        g.runtime.callHelper(Helper::SetField,
                             {ir.tag(table, vm::Tag::Table), ir.address(&site), bits});
        return Operand{};
    });
    return true;
}

/// Replaces a value in a map, or in one of too many shapes.
void storeBySearch(Graph& g, const Operand& object, vm::FieldSite& site, const Operand& value) {
    VmBuilder& ir = g.ir;
    const Ssa bits = storable(g, value);
    Attempt attempt(g, OnFailure::FallBack);
    const Ssa table = requirePointer(g, attempt, object, types::kTable);
    attempt.prefer(ir.isWritable(table));
    const auto store = [&](const backend::Memory& place) {
        attempt.prefer(ir.isPresent(Operand::boxed(ir.load(Type::Tagged, place))));
        storeValue(g, place, table, value, bits);
    };
    if (hasUsualSlot(g, site))
        store(guardUsualSlot(g, table, site));
    else
        searchName(ir, table, ir.reference(site.name), searchFor(site, false),
                   alias::field(site.name), store, attempt.preferring());
    attempt.finish({}, [&] {
        g.runtime.callHelper(Helper::SetField, {boxed(g, object), ir.address(&site), bits});
        return Operand{};
    });
}

void storeThroughCache(Graph& g, const Operand& object, vm::FieldSite& site, const Operand& value) {
    VmBuilder& ir = g.ir;
    if (g.speculation.isCompact()) {
        const Ssa bits = boxed(g, value);
        g.runtime.callRoutine(Routine::SetField,
                              {boxed(g, object), ir.word(g.frame.current().d), bits}, Type::Void);
        return;
    }
    const Ssa bits = storable(g, value);
    const Ssa cache = ir.address(&site);
    Attempt attempt(g, metOnlyOtherTypes(site) ? OnFailure::Divert : OnFailure::FallBack);
    const Ssa table = requirePointer(g, attempt, object, types::kTable);
    const auto requireNoHandler = [&] {
        if (!(g.speculation.followsFeedback() &&
              g.exits.assumeUnused(vm::bitOf(vm::Metamethod::NewIndex))))
            requireNoMetamethod(g, attempt, table, vm::Metamethod::NewIndex);
    };
    storeValue(g,
               prepareCachedStore(ir, table, cache, alias::field(site.name), requireNoHandler,
                                  attempt.preferring()),
               table, value, bits);
    attempt.finish({}, [&] {
        g.runtime.callHelper(Helper::SetField, {boxed(g, object), cache, bits});
        return Operand{};
    });
}

} // namespace

void setField(Graph& g, Inliner& inliner, Operand object) {
    FrameState& frame = g.frame;
    auto& to = frame.site<vm::FieldSite>();
    // A table that is weak from now on must be where the collector can clear it.
    if (to.name->metamethodBit == vm::bitOf(vm::Metamethod::Mode) && !object.isVirtual())
        g.objects.materializeIf(Need::Other, [](const VirtualObject& table) {
            return table.kind == vm::Kind::Table && !table.parts[0].is(types::kNil);
        });
    if (object.isVirtual() &&
        storeVirtualField(g, object, to.name, Operand(frame.reg(frame.current().a))))
        return;
    if (leaveIfUnvisited(g, to.wasRun))
        return;
    if (to.metHandler &&
        inlineAccessHandler(g, inliner, object, Operand::constant(vm::Value::of(to.name)), true))
        return;
    const Operand value = g.objects.materializeRegister(frame.current().a);
    object = g.objects.materialize(object);
    if (storeInUserdata(g, object, to, value))
        return;
    // Replacing `__index` may detach a table, which only the runtime sees to.
    if (g.speculation.followsFeedback() && !to.metOtherType &&
        to.name->metamethodBit != vm::bitOf(vm::Metamethod::Index)) {
        if (object.constantTable() != nullptr && g.speculation.mayGuess() &&
            storeInKnown(g, object.constantTable(), to.name, value))
            return;
        if (!to.metUncached && storeByShape(g, object, to, value))
            return;
        if (!to.metMissing && (to.metOpen || to.metMoreShapes))
            return storeBySearch(g, object, to, value);
    }
    storeThroughCache(g, object, to, value);
}

void setGlobal(Graph& g, Inliner& inliner) {
    if (g.speculation.isCompact())
        g.runtime.callRoutine(Routine::SetGlobal,
                              {boxed(g, g.objects.materializeRegister(g.frame.current().a)),
                               g.ir.word(g.frame.current().d)},
                              Type::Void);
    else
        setField(g, inliner, environment(g));
}

} // namespace kalua::jit
