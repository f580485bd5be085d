// Stores to named fields and globals.
#include "runtime/FieldCaches.h"
#include "translate/Translator.h"

namespace kalua::jit {

bool Translator::storeVirtualField(const Operand& object, vm::String* name, const Operand& value) {
    const VirtualObject before = state.objects.at(object.object());
    if (before.kind != vm::Kind::Table || !name->isShort() || contains(value, object.object()))
        return false;
    const int slot = before.layout->find(name);
    if (slot < 0 &&
        before.layout->count >=
            std::min(isProfiled() ? UINT32_MAX : before.site->fields, vm::Table::kMaxInlineSlots))
        return false;
    if (!before.parts[0].is(types::kNil) &&
        (slot < 0 || before.parts[slot + 1].mayBe(types::kNil))) {
        if (!mayGuess())
            return false;
        if (!assumeUnused(vm::bitOf(vm::Metamethod::NewIndex)))
            guard(lacksMetamethods(pointerOf(before.parts[0], types::kTable),
                                   vm::bitOf(vm::Metamethod::NewIndex)),
                  Reason::Metatable);
    }
    VirtualObject& table = state.objects.at(object.object());
    if (slot >= 0) {
        table.parts[slot + 1] = value;
    } else {
        table.parts.insert(table.parts.begin() + table.layout->count + 1, value);
        table.layout = global.shapes.withKey(L, table.layout, name);
    }
    return true;
}

bool Translator::storeInKnown(vm::Table* table, vm::String* name, const Operand& value) {
    const vm::Inherited found = vm::findInherited(global, vm::Value::of(table), name);
    if (found.holder != table || table->isReadOnly() || strikesAt(top->pc) > 1)
        return false;
    const Ssa owner = reference(table);
    Attempt attempt(*this, true);
    assume({.kind = Assumption::Kind::Place, .table = table, .name = name, .place = found.place});
    guard(lacksFlags(owner, vm::flag::kReadOnly, alias::kReadOnly), Reason::Metatable);
    requireNoMetamethod(attempt, owner, vm::Metamethod::NewIndex);
    storeValue({ir.address(found.place), 0, alias::field(name)}, owner, value, storable(value));
    return true;
}

bool Translator::storeByShape(const Operand& object, vm::FieldSite& site, const Operand& value) {
    std::vector<vm::Shape*> shapes = shapesOf(site);
    const auto isOwn = [&](const vm::Shape* shape) { return shape->find(site.name) >= 0; };
    const auto canGrow = [](const vm::Shape* shape) {
        return !shape->isOpen && shape->count < vm::Shape::kMaxKeys;
    };
    bool isExact = keepLasting(shapes);
    if (shapes.size() > 1 && std::ranges::all_of(shapes, isOwn)) {
        reduceToLayouts(shapes);
        isExact = false;
    }
    if (shapes.empty() || !std::ranges::all_of(shapes, [&](const vm::Shape* shape) {
            return isOwn(shape) || (isExact && canGrow(shape));
        }))
        return false;

    Attempt attempt(*this, true);
    const Ssa table = requirePointer(attempt, object, types::kTable);
    const Ssa bits = storable(value);
    forEachShape(isExact ? shapeOf(table) : layoutOf(table), shapes, [&](vm::Shape* shape) {
        if (!isExact || !shape->inherits.isNil())
            requireNoMetamethod(attempt, table, vm::Metamethod::NewIndex);
        if (isOwn(shape)) {
            guard(lacksFlags(table, vm::flag::kReadOnly, alias::kReadOnly), Reason::Metatable);
            storeValue(
                {slotsOf(table), shape->find(site.name) * kSlotBytes, alias::field(site.name)},
                table, value, bits);
        } else {
            attempt.prefer(lacksFlags(table, kBlocksNewKeys, alias::kBarrier));
            attempt.prefer(holdsFor(
                Condition::Above,
                load(Type::I32, table, offset::kSlotCapacity, alias::kSlotsPointer, Access::U8),
                shape->count));
            attempt.prefer(isNull(hashPartOf(table)));
            store(slotsOf(table), static_cast<int32_t>(shape->count) * kSlotBytes,
                  alias::field(site.name), bits);
            store(table, offset::kShape, alias::kShape,
                  reference(global.shapes.withKey(L, shape, site.name)));
        }
        attempt.join.add();
    });
    if (attempt.enterFallback()) {
        help(Helper::SetField, {tag(table, vm::Tag::Table), ir.address(&site), bits});
        attempt.join.add();
    }
    attempt.join.close();
    return true;
}

// As vm::storeCached.
void Translator::storeThroughCache(const Operand& object, vm::FieldSite& site,
                                   const Operand& value) {
    if (isCompact()) {
        const Ssa bits = boxed(value);
        callRoutine(Routine::SetField, {boxed(object), word(current().d), bits}, Type::Void);
        return;
    }
    const Ssa bits = storable(value);
    const Ssa cache = ir.address(&site);
    Attempt attempt(*this, false);
    const Ssa table = requirePointer(attempt, object, types::kTable);
    const Ssa shape = shapeOf(table);
    attempt.prefer(equal(load(Type::I64, cache, offset::kCacheShape, alias::kCaches), shape));
    if (!(speculates() && assumeUnused(vm::bitOf(vm::Metamethod::NewIndex))))
        requireNoMetamethod(attempt, table, vm::Metamethod::NewIndex);
    const Ssa place = load(Type::I64, cache, offset::kCacheOffset, alias::kCaches);
    const Ssa becomes = load(Type::I64, cache, offset::kCacheBecomes, alias::kCaches);

    Join ready(*this);
    const BlockId grows = split(equal(becomes, shape));
    attempt.prefer(lacksFlags(table, vm::flag::kReadOnly, alias::kReadOnly));
    ready.add();
    ir.setBlock(grows);
    requireRoomForKey(table, place, [&](Ssa condition) { attempt.prefer(condition); });
    store(table, offset::kShape, alias::kShape, becomes);
    ready.add();
    ready.close();
    storeValue({.base = slotsOf(table), .alias = alias::field(site.name), .index = place}, table,
               value, bits);
    attempt.finish({}, [&] {
        help(Helper::SetField, {boxed(object), cache, bits});
        return Operand{};
    });
}

void Translator::setGlobal() {
    if (isCompact())
        callRoutine(Routine::SetGlobal, {boxed(real(current().a)), word(current().d)}, Type::Void);
    else
        setField(environment());
}

void Translator::setField(Operand object) {
    auto& to = site<vm::FieldSite>();
    // A table that is weak from now on must be where the collector can clear it.
    if (to.name->metamethodBit == vm::bitOf(vm::Metamethod::Mode) && !object.isVirtual())
        materializeIf([](const VirtualObject& table) {
            return table.kind == vm::Kind::Table && !table.parts[0].is(types::kNil);
        });
    if (object.isVirtual() && storeVirtualField(object, to.name, Operand(reg(current().a))))
        return;
    if (leaveIfUnvisited(to.wasRun))
        return;
    if (to.metHandler &&
        inlineAccessHandler(object, Operand::constant(vm::Value::of(to.name)), true))
        return;
    const Operand value = real(current().a);
    object = materialize(object);
    // Replacing `__index` may disown a table, which only the runtime sees to.
    if (speculates() && !to.metOtherType &&
        to.name->metamethodBit != vm::bitOf(vm::Metamethod::Index)) {
        if (object.constantTable() != nullptr && mayGuess() &&
            storeInKnown(object.constantTable(), to.name, value))
            return;
        if (!to.metUncached && storeByShape(object, to, value))
            return;
    }
    storeThroughCache(object, to, value);
}

} // namespace kalua::jit
