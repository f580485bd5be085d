#include "graph/Allocation.h"

#include "feedback/TableSites.h"

namespace kalua::jit {

namespace {

constexpr int kCategoryShift = 16;
constexpr int kSmallShift = 24;

int32_t slotOffset(size_t bytesBefore, size_t index) {
    return static_cast<int32_t>(bytesBefore + index * sizeof(vm::Value));
}

void fillTableHeader(VmBuilder& ir, Ssa table, Ssa fields, vm::Storage items, uint32_t given) {
    if (given == 0)
        ir.store(table, offset::kArrayEnd, alias::kFresh, ir.i32(items.capacity != 0 ? 1 : 0));
    ir.store(table, 0, alias::kFresh, headerWord(ir, vm::Kind::Table, fields));
    ir.store(table, offset::kSlots, alias::kFresh, ir.plus(table, sizeof(vm::Table)));
    ir.store(table, offset::kMetatable, alias::kFresh, ir.i64(0));
    ir.store(table, offset::kHash, alias::kFresh, ir.i64(0));
    if (items.capacity == 0) {
        ir.store(table, offset::kArray, alias::kFresh, ir.address(&vm::kNoItems.end));
        return;
    }
    const Ssa storage =
        ir.add(ir.plus(table, sizeof(vm::Table)), ir.apply(Op::ShiftLeft, ir.widen(fields), 3));
    ir.store(storage, 0, alias::kFresh, ir.word(std::bit_cast<uint64_t>(items)));
    ir.store(table, offset::kArray, alias::kFresh, ir.plus(storage, sizeof(vm::Storage)));
}

/// The first cell of a list, which `attempt` falls back without.
Ssa popCell(VmBuilder& ir, Attempt& attempt, const backend::Memory& list) {
    const Ssa cell = ir.load(Type::Ref, list);
    attempt.prefer(ir.isSet(cell));
    ir.store(list, ir.load(Type::I64, cell, offset::kNextFree, alias::kFresh));
    return cell;
}

Ssa activeCategory(VmBuilder& ir) {
    return ir.load(Type::I32, ir.context(), offset::kCategory, alias::kSettled, Access::U8);
}

/// As Heap::refill, where it has a cell at hand.
Ssa popCellOfSize(Graph& g, Attempt& attempt, size_t bytes) {
    VmBuilder& ir = g.ir;
    const bool isCounted = g.global.heap.countsCategories();
    const size_t sizeClass = vm::sizeClassOf(bytes);
    const int32_t lists = isCounted ? offset::kCountedCells : offset::kFreeCells;
    const Ssa cell =
        popCell(ir, attempt, {ir.global(), slotOffset(lists, sizeClass), alias::kFreeCells});
    if (isCounted) {
        const backend::Memory total =
            slotAt(ir.global(), activeCategory(ir), alias::kFreeCells, offset::kCategoryBytes);
        ir.store(total, ir.plus(ir.load(Type::I64, total), vm::kCellSizes[sizeClass]));
    }
    return cell;
}

// Gives a table whose shape, fields and first `items` items are still to be stored, and its
// `arrayEnd` if it has such items.
Ssa allocateEmptyTable(Graph& g, vm::TableSite& site, uint32_t fields, uint32_t items) {
    VmBuilder& ir = g.ir;
    const auto viaHelper = [&] {
        return Operand::pointer(
            g.runtime.callHelper(Helper::NewTable,
                                 {ir.address(&site), ir.word(fields), ir.word(items)}),
            types::kTable);
    };
    const auto clearItems = [&](Ssa table, uint32_t slots, uint32_t capacity) {
        const size_t start = vm::tableBytes(slots, 0) + sizeof(vm::Storage);
        for (uint32_t index = 0; index < capacity; ++index)
            if (index == 0 || index > items)
                ir.store(table, slotOffset(start, index), alias::kFresh,
                         ir.tagged(vm::Value::nil()));
    };
    if (site.items > vm::Table::kMaxInlineItems || site.pairs != 0)
        return viaHelper().ssa;

    if (g.speculation.isProfiled() && site.made >= vm::kSampledTables) {
        const uint32_t capacity = site.items != 0 ? site.items + 1 : 0;
        uint32_t slots = std::max(site.fields, fields);
        slots += capacity == 0 ? slots % 2 : 0;
        const size_t bytes = vm::tableBytes(slots, capacity);
        const auto fill = [&](Ssa table) {
            fillTableHeader(ir, table, ir.i32(static_cast<int32_t>(slots)),
                            vm::embeddedItems(capacity, site.nominalItems), items);
            clearItems(table, slots, capacity);
            return Operand::pointer(table, types::kTable);
        };
        if (!vm::mayBeRevised(site))
            return fill(takeCell(g, bytes)).ssa;
        const auto sample = [&] {
            return Operand::pointer(g.runtime.callHelper(Helper::RefillTable,
                                                         {ir.address(&site), ir.word(fields),
                                                          ir.word(items), ir.word(site.revisions)}),
                                    types::kTable);
        };
        Attempt attempt(g, OnFailure::FallBack);
        return attempt.finish(fill(popCellOfSize(g, attempt, bytes)), sample).ssa;
    }
    if (fields > site.fields || (items != 0 && fields != 0))
        return viaHelper().ssa;

    // The site has yet to learn its sizes, so it says at run time where its cells come from.
    const Ssa list =
        ir.load(Type::I64, ir.address(&site), offset::kSiteFreeList, alias::kFreeCells);
    Attempt attempt(g, OnFailure::FallBack);
    const Ssa table = popCell(ir, attempt, {list, 0, alias::kFreeCells});
    const uint32_t capacity = items != 0 ? items + 1 : 0;
    fillTableHeader(
        ir, table,
        items != 0 ? ir.i32(0)
                   : ir.load(Type::I32, ir.address(&site), offset::kSiteFields, alias::kFreeCells),
        vm::embeddedItems(capacity, site.nominalItems), items);
    clearItems(table, 0, capacity);
    return attempt.finish(Operand::pointer(table, types::kTable), viaHelper).ssa;
}

} // namespace

Ssa takeCell(Graph& g, size_t bytes) {
    VmBuilder& ir = g.ir;
    Attempt attempt(g, OnFailure::FallBack);
    const Ssa cell = popCellOfSize(g, attempt, bytes);
    return attempt
        .finish(Operand::pointer(cell, types::kCell),
                [&] {
                    return Operand::pointer(g.runtime.callHelper(Helper::Refill, {ir.word(bytes)}),
                                            types::kCell);
                })
        .ssa;
}

Ssa headerWord(VmBuilder& ir, vm::Kind kind, Ssa small) {
    const Ssa category = activeCategory(ir);
    return ir.add(ir.apply(Op::ShiftLeft, category, kCategoryShift),
                  ir.plus(ir.apply(Op::ShiftLeft, small, kSmallShift), static_cast<int>(kind)));
}

Ssa allocate(Graph& g, vm::Kind kind, size_t bytes) {
    VmBuilder& ir = g.ir;
    const Ssa cell = takeCell(g, bytes);
    ir.store(cell, 0, alias::kFresh, headerWord(ir, kind, ir.i32(0)));
    return cell;
}

Ssa allocateTable(Graph& g, const VirtualObject& object) {
    VmBuilder& ir = g.ir;
    // Boxing may allocate, which must not happen while the table is incomplete.
    std::vector<Ssa> values;
    for (const Operand& part : std::span(object.parts).subspan(1))
        values.push_back(storable(g, part));
    const uint32_t fields = object.layout->count;
    const auto items = static_cast<uint32_t>(object.itemCount());
    const Ssa table = allocateEmptyTable(g, *object.site, fields, items);

    for (uint32_t slot = 0; slot < fields; ++slot)
        ir.store(table, slotOffset(sizeof(vm::Table), slot), alias::kFresh, values[slot]);
    const Ssa array = items != 0 ? ir.load(Type::I64, table, offset::kArray, alias::kFresh) : Ssa();
    for (uint32_t item = 0; item < items; ++item)
        ir.store(array, slotOffset(sizeof(vm::Value), item), alias::kFresh, values[fields + item]);

    if (items != 0)
        ir.store(table, offset::kArrayEnd, alias::kFresh, ir.i32(static_cast<int32_t>(items) + 1));

    Ssa hasHoles = ir.truth(false);
    for (uint32_t item = 0; item < items; ++item)
        if (const Operand& part = object.parts[1 + fields + item]; part.mayBe(types::kNil))
            hasHoles = ir.knownTruth(hasHoles) == false
                           ? ir.hasType(part, types::kNil)
                           : ir.binary(Op::Or, hasHoles, ir.hasType(part, types::kNil));
    if (ir.knownTruth(hasHoles) != false)
        ir.inColdBlockIf(hasHoles, [&] {
            ir.callDirect(Type::Void, vm::noteHoles, {table}, alias::of(alias::kFresh));
        });

    const Operand& metatable = object.parts[0];
    if (object.shape != nullptr) {
        ir.store(
            table, offset::kShape, alias::kFresh,
            ir.reference(g.global.shapes.inheriting(g.L, object.layout, object.shape->inherits)));
        ir.store(table, offset::kMetatable, alias::kFresh, ir.pointerOf(metatable, types::kTable));
        return table;
    }
    ir.store(table, offset::kShape, alias::kFresh, ir.reference(object.layout));
    if (metatable.is(types::kTable))
        attachMetatable(g, table, ir.reference(object.layout), metatable, true);
    return table;
}

Ssa requireIndexField(Graph& g, Ssa metatable, const Require& require) {
    VmBuilder& ir = g.ir;
    const Ssa slot = ir.fixed(Type::I32, ir.shapeOf(metatable), offset::kIndexSlot, Access::S16);
    require(ir.holdsFor(Condition::GreaterEqual, slot, 0));
    const vm::String* name = g.global.names.of(vm::Metamethod::Index);
    return ir.load(Type::Tagged, slotAt(ir.slotsOf(metatable), slot, alias::field(name)));
}

void attachMetatable(Graph& g, Ssa table, Ssa layout, const Operand& metatable, bool isFresh) {
    VmBuilder& ir = g.ir;
    const Ssa meta = ir.pointerOf(metatable, types::kTable);
    Attempt attempt(g, OnFailure::FallBack);
    attempt.prefer(ir.opposite(ir.lacksFlags(meta, vm::flag::kMetatable, alias::kReadOnly)));
    const Ssa index = requireIndexField(g, meta, attempt.preferring());
    const Ssa shape = ir.load(Type::I64, {.base = layout,
                                          .offset = offset::kLastInheriting,
                                          .alias = alias::kCaches,
                                          .isVolatile = true});
    attempt.prefer(ir.hasTag(index, vm::Tag::Table));
    attempt.prefer(ir.equal(ir.fixed(Type::I64, shape, offset::kInherits), index));
    ir.store(table, offset::kShape, isFresh ? alias::kFresh : alias::kShape, shape);
    ir.store(table, offset::kMetatable, isFresh ? alias::kFresh : alias::kMetatable, meta);
    attempt.finish({}, [&] {
        const alias::Set changed =
            isFresh ? 0 : alias::of(alias::kShape) | alias::of(alias::kMetatable);
        g.runtime.callHelper(Helper::SetMetatable, {table, meta}, changed);
        return Operand{};
    });
}

Ssa allocateClosure(Graph& g, const VirtualObject& object) {
    VmBuilder& ir = g.ir;
    const Ssa environment = ir.pointerOf(object.parts[0], types::kTable);
    std::vector<Ssa> upvalues;
    for (const Operand& part : std::span(object.parts).subspan(1))
        upvalues.push_back(part.form != Form::None ? storable(g, part) : Ssa());

    // The helper counts a function's closures, which matters until there have been two.
    Ssa closure{};
    if (g.speculation.isProfiled() && object.proto->closuresMade < 2) {
        closure =
            g.runtime.callHelper(Helper::NewClosure, {ir.reference(object.proto), environment});
    } else {
        closure = allocate(g, vm::Kind::Closure, slotOffset(sizeof(vm::Closure), upvalues.size()));
        ir.store(closure, offset::kUpvalueCount, alias::kFresh,
                 ir.i32(static_cast<int32_t>(upvalues.size())));
        ir.store(closure, offset::kProto, alias::kFresh, ir.reference(object.proto));
        ir.store(closure, offset::kEnvironment, alias::kFresh, environment);
    }
    for (size_t index = 0; index < upvalues.size(); ++index)
        ir.store(closure, slotOffset(sizeof(vm::Closure), index), alias::kFresh,
                 upvalues[index].valid() ? upvalues[index] : ir.tag(closure, vm::Tag::Function));
    return closure;
}

} // namespace kalua::jit
