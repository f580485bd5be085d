// Escape analysis, done while walking.
//
// A constructor makes no object. It notes the parts in the State, where loads and stores of the
// object find and change them. The object is allocated, with its parts as they are by then, on
// each path at the point where something needs its address: a call, a store into the heap, a merge
// with paths that disagree about it. If nothing does, it is never allocated, and should a guard
// fail the deoptimizer builds it from the snapshot.
//
// Virtual objects never form a cycle, so the parts of one can always be allocated before it. And
// there are never many, since each snapshot and each merge goes through them all.
#include "runtime/Constructors.h"
#include "runtime/Operations.h"
#include "translate/Translator.h"

namespace kalua::jit {

namespace {

constexpr int kCategoryShift = 16;
constexpr int kSmallShift = 24;
constexpr size_t kMaxVirtualObjects = 48;
constexpr size_t kMaxYoungObjects = 16;

Types typeOf(vm::Kind kind) {
    if (kind == vm::Kind::Table)
        return types::kTable;
    return kind == vm::Kind::Closure ? types::kFunction : types::kCell;
}

int32_t slotOffset(size_t bytesBefore, size_t index) {
    return static_cast<int32_t>(bytesBefore + index * sizeof(vm::Value));
}

} // namespace

Operand Translator::addObject(VirtualObject object) {
    const Operand operand{Form::Virtual, typeOf(object.kind), {}, {objectCount, 0}};
    object.origin = {top->proto, top->pc};
    state.objects.emplace(objectCount++, std::move(object));
    if (!options.removesAllocations || state.objects.size() > kMaxVirtualObjects)
        return materialize(operand);
    if (operand.is(types::kCell))
        return operand;
    constexpr uint16_t mode = vm::bitOf(vm::Metamethod::Mode);
    if ((global.metamethodsInUse & mode) != 0)
        chargeForElided();
    else
        code.fatalMetamethods |= mode;
    return operand;
}

void Translator::chargeForElided() {
    const auto update = [&](int32_t place, Op op, Ssa operand) {
        const Ssa value =
            ir.binary(op, load(Type::I64, ir.global(), place, alias::kThread), operand);
        store(ir.global(), place, alias::kThread, value);
        return value;
    };
    const Ssa left = update(offset::kElidedAllowance, Op::Sub, word(sizeof(vm::Table)));
    update(offset::kCollectionDue, Op::Or, apply(Op::ShiftRight, left, 63));
    ++allocations;
}

bool Translator::contains(const Operand& outer, uint32_t object) const {
    std::vector<uint32_t> reached;
    const auto reach = [&](const Operand& operand) {
        if (operand.isVirtual() && std::ranges::count(reached, operand.object()) == 0)
            reached.push_back(operand.object());
    };
    reach(outer);
    for (size_t next = 0; next < reached.size(); ++next)
        std::ranges::for_each(state.objects.at(reached[next]).parts, reach);
    return std::ranges::count(reached, object) != 0;
}

bool Translator::storeInObject(const Operand& owner, size_t part, const Operand& value) {
    if (contains(value, owner.object()))
        return false;
    state.objects.at(owner.object()).parts[part] = value;
    return true;
}

Operand Translator::materialize(const Operand& operand) {
    if (!operand.isVirtual())
        return operand;
    const Operand stand = operand;
    if (!state.objects.contains(stand.object()))
        return allocated.at(stand.object());
    for (size_t part = 0; part < state.objects.at(stand.object()).parts.size(); ++part)
        materialize(Operand(state.objects.at(stand.object()).parts[part]));
    const VirtualObject object = state.objects.at(stand.object());
    result.allocations.push_back(
        {object.origin.proto, object.origin.instruction, position(), ir.line()});

    Ssa pointer{};
    if (isCompact() && object.kind != vm::Kind::Cell) {
        pointer = assemble(object, false);
    } else if (object.kind == vm::Kind::Table) {
        pointer = allocateTable(object);
    } else if (object.kind == vm::Kind::Closure) {
        pointer = allocateClosure(object);
    } else {
        const Ssa value = storable(object.parts[0]);
        pointer = allocate(vm::Kind::Cell, sizeof(vm::Cell));
        store(pointer, offset::kCellValue, alias::kFresh, value);
    }
    const Operand made = Operand::pointer(pointer, typeOf(object.kind));
    if (young.size() == kMaxYoungObjects)
        young.erase(young.begin());
    young.push_back(pointer);
    state.objects.erase(stand.object());
    allocated[stand.object()] = made;
    learn(stand, made);
    // A snapshot from before would have the deoptimizer make a second one.
    here.snapshot = -1;
    return made;
}

void Translator::materializeIf(const std::function<bool(const VirtualObject&)>& isNeeded) {
    for (;;) {
        const auto found = std::ranges::find_if(
            state.objects, [&](const auto& entry) { return isNeeded(entry.second); });
        if (found == state.objects.end())
            return;
        materialize({Form::Virtual, 0, {}, {found->first, 0}});
    }
}

// Leaves the parts in the outgoing area, for a helper to make the object of.
Ssa Translator::assemble(const VirtualObject& object, bool isShared) {
    std::vector<Ssa> parts;
    parts.reserve(object.parts.size());
    for (const Operand& part : object.parts)
        parts.push_back(part.form != Form::None ? storable(materialize(part))
                                                : tagged(vm::Value::absent()));
    const Ssa first = outgoing(0, static_cast<int>(parts.size()));
    for (size_t index = 0; index < parts.size(); ++index)
        store(ir.outgoing(), slotOffset(0, index), alias::kStack, parts[index]);
    if (object.kind == vm::Kind::Closure)
        return help(Helper::AssembleClosure, {reference(object.proto), first, truth(isShared)},
                    alias::kAllocation, Type::Ref);
    const bool hasGrown = object.layout != object.site->shape;
    return help(Helper::AssembleTable,
                {ir.address(object.site), hasGrown ? reference(object.layout) : word(0), first,
                 word(parts.size())},
                alias::kAllocation, Type::Ref);
}

Ssa Translator::takeCell(size_t bytes) {
    const auto list =
        static_cast<int32_t>(offset::kFreeCells + vm::sizeClassOf(bytes) * sizeof(void*));
    const Ssa cell = load(Type::Ref, ir.global(), list, alias::kFreeCells);
    Attempt attempt(*this, false);
    attempt.prefer(isSet(cell));
    store(ir.global(), list, alias::kFreeCells,
          load(Type::I64, cell, offset::kNextFree, alias::kFresh));
    return attempt
        .finish(Operand::pointer(cell, types::kCell),
                [&] {
                    return Operand::pointer(
                        help(Helper::Refill, {word(bytes)}, alias::kAllocation, Type::Ref),
                        types::kCell);
                })
        .ssa;
}

Ssa Translator::headerWord(vm::Kind kind, Ssa small) {
    const Ssa category =
        load(Type::I32, ir.context(), offset::kCategory, alias::kSettled, Access::U8);
    return add(apply(Op::ShiftLeft, category, kCategoryShift),
               plus(apply(Op::ShiftLeft, small, kSmallShift), static_cast<int>(kind)));
}

Ssa Translator::allocate(vm::Kind kind, size_t bytes) {
    const Ssa cell = takeCell(bytes);
    store(cell, 0, alias::kFresh, headerWord(kind, ir.i32(0)));
    return cell;
}

void Translator::fillTableHeader(Ssa table, Ssa fields, vm::Storage items) {
    store(table, 0, alias::kFresh, headerWord(vm::Kind::Table, fields));
    store(table, offset::kSlots, alias::kFresh, plus(table, sizeof(vm::Table)));
    store(table, offset::kMetatable, alias::kFresh, ir.i64(0));
    store(table, offset::kHash, alias::kFresh, ir.i64(0));
    if (items.capacity == 0) {
        store(table, offset::kArray, alias::kFresh, ir.address(&vm::kNoItems.end));
        return;
    }
    const Ssa storage = add(plus(table, sizeof(vm::Table)), apply(Op::ShiftLeft, widen(fields), 3));
    store(storage, 0, alias::kFresh, word(std::bit_cast<uint64_t>(items)));
    store(table, offset::kArray, alias::kFresh, plus(storage, sizeof(vm::Storage)));
}

// Gives a table whose shape, `arrayEnd`, fields and first `items` items are still to be stored.
Ssa Translator::allocateEmptyTable(vm::TableSite& site, uint32_t fields, uint32_t items) {
    const auto viaHelper = [&] {
        return Operand::pointer(help(Helper::NewTable,
                                     {ir.address(&site), word(fields), word(items)},
                                     alias::kAllocation, Type::Ref),
                                types::kTable);
    };
    const auto clearItems = [&](Ssa table, uint32_t slots, uint32_t capacity) {
        const size_t start = vm::tableBytes(slots, 0) + sizeof(vm::Storage);
        for (uint32_t index = 0; index < capacity; ++index)
            if (index == 0 || index > items)
                store(table, slotOffset(start, index), alias::kFresh, tagged(vm::Value::nil()));
    };
    if (site.items > vm::Table::kMaxInlineItems || site.pairs != 0)
        return viaHelper().ssa;

    if (isProfiled() && site.made >= vm::kSampledTables) {
        const uint32_t capacity = site.items != 0 ? site.items + 1 : 0;
        uint32_t slots = std::max(site.fields, fields);
        slots += capacity == 0 ? slots % 2 : 0;
        const Ssa table = takeCell(vm::tableBytes(slots, capacity));
        fillTableHeader(table, ir.i32(static_cast<int32_t>(slots)),
                        vm::embeddedItems(capacity, site.nominalItems));
        clearItems(table, slots, capacity);
        return table;
    }
    if (fields > site.fields || (items != 0 && fields != 0))
        return viaHelper().ssa;

    // The site has yet to learn its sizes, so it says at run time where its cells come from.
    const Ssa list = load(Type::I64, ir.address(&site), offset::kSiteFreeList, alias::kFreeCells);
    const Ssa table = load(Type::Ref, list, 0, alias::kFreeCells);
    Attempt attempt(*this, false);
    attempt.prefer(isSet(table));
    store(list, 0, alias::kFreeCells, load(Type::I64, table, offset::kNextFree, alias::kFresh));
    const uint32_t capacity = items != 0 ? items + 1 : 0;
    fillTableHeader(
        table,
        items != 0 ? ir.i32(0)
                   : load(Type::I32, ir.address(&site), offset::kSiteFields, alias::kFreeCells),
        vm::embeddedItems(capacity, site.nominalItems));
    clearItems(table, 0, capacity);
    return attempt.finish(Operand::pointer(table, types::kTable), viaHelper).ssa;
}

Ssa Translator::allocateTable(const VirtualObject& object) {
    // Boxing may allocate, which must not happen while the table is incomplete.
    std::vector<Ssa> values;
    for (const Operand& part : std::span(object.parts).subspan(1))
        values.push_back(storable(part));
    const uint32_t fields = object.layout->count;
    const auto items = static_cast<uint32_t>(object.itemCount());
    const Ssa table = allocateEmptyTable(*object.site, fields, items);

    for (uint32_t slot = 0; slot < fields; ++slot)
        store(table, slotOffset(sizeof(vm::Table), slot), alias::kFresh, values[slot]);
    const Ssa array = items != 0 ? load(Type::I64, table, offset::kArray, alias::kFresh) : Ssa();
    for (uint32_t item = 0; item < items; ++item)
        store(array, slotOffset(sizeof(vm::Value), item), alias::kFresh, values[fields + item]);

    store(table, offset::kArrayEnd, alias::kFresh,
          ir.i32(items != 0 || object.site->items != 0 ? static_cast<int32_t>(items) + 1 : 0));

    Ssa hasHoles = truth(false);
    for (uint32_t item = 0; item < items; ++item)
        if (const Operand& part = object.parts[1 + fields + item]; part.mayBe(types::kNil))
            hasHoles = knownTruth(hasHoles) == false
                           ? hasType(part, types::kNil)
                           : ir.binary(Op::Or, hasHoles, hasType(part, types::kNil));
    if (knownTruth(hasHoles) != false)
        inColdBlockIf(hasHoles,
                      [&] { callC(Type::Void, vm::noteHoles, {table}, alias::of(alias::kFresh)); });

    const Operand& metatable = object.parts[0];
    if (object.shape != nullptr) {
        store(table, offset::kShape, alias::kFresh,
              reference(global.shapes.inheriting(L, object.layout, object.shape->inherits)));
        store(table, offset::kMetatable, alias::kFresh, pointerOf(metatable, types::kTable));
        return table;
    }
    store(table, offset::kShape, alias::kFresh, reference(object.layout));
    if (metatable.is(types::kTable))
        attachMetatable(table, reference(object.layout), metatable, true);
    return table;
}

// For a table that has no metatable, is not watched, and needs no barrier.
void Translator::attachMetatable(Ssa table, Ssa layout, const Operand& metatable, bool isFresh) {
    const Ssa meta = pointerOf(metatable, types::kTable);
    Attempt attempt(*this, false);
    attempt.prefer(opposite(lacksFlags(meta, vm::flag::kMetatable, alias::kReadOnly)));
    const Ssa slot = fixed(Type::I32, shapeOf(meta), offset::kIndexSlot, Access::S16);
    attempt.prefer(holdsFor(Condition::GreaterEqual, slot, 0));
    const vm::String* name = global.metamethodNames[static_cast<size_t>(vm::Metamethod::Index)];
    const Ssa index = ir.load(Type::Tagged, slotAt(slotsOf(meta), slot, alias::field(name)));
    const Ssa shape = ir.load(Type::I64, {.base = layout,
                                          .offset = offset::kLastInheriting,
                                          .alias = alias::kCaches,
                                          .isVolatile = true});
    attempt.prefer(hasTag(index, vm::Tag::Table));
    attempt.prefer(equal(fixed(Type::I64, shape, offset::kInherits), index));
    store(table, offset::kShape, isFresh ? alias::kFresh : alias::kShape, shape);
    store(table, offset::kMetatable, isFresh ? alias::kFresh : alias::kMetatable, meta);
    attempt.finish({}, [&] {
        const alias::Set changed =
            isFresh ? 0 : alias::of(alias::kShape) | alias::of(alias::kMetatable);
        help(Helper::SetMetatable, {table, meta}, alias::kAllocation | changed);
        return Operand{};
    });
}

Ssa Translator::allocateClosure(const VirtualObject& object) {
    const Ssa environment = pointerOf(object.parts[0], types::kTable);
    std::vector<Ssa> upvalues;
    for (const Operand& part : std::span(object.parts).subspan(1))
        upvalues.push_back(part.form != Form::None ? storable(part) : Ssa());

    // The helper counts a function's closures, which matters until there have been two.
    Ssa closure{};
    if (isProfiled() && object.proto->closuresMade < 2) {
        closure = help(Helper::NewClosure, {reference(object.proto), environment},
                       alias::kAllocation, Type::Ref);
    } else {
        closure = allocate(vm::Kind::Closure, slotOffset(sizeof(vm::Closure), upvalues.size()));
        store(closure, offset::kUpvalueCount, alias::kFresh,
              ir.i32(static_cast<int32_t>(upvalues.size())));
        store(closure, offset::kProto, alias::kFresh, reference(object.proto));
        store(closure, offset::kEnvironment, alias::kFresh, environment);
    }
    for (size_t index = 0; index < upvalues.size(); ++index)
        store(closure, slotOffset(sizeof(vm::Closure), index), alias::kFresh,
              upvalues[index].valid() ? upvalues[index] : tag(closure, vm::Tag::Function));
    return closure;
}

void Translator::construct() {
    const vm::Instruction now = current();
    auto& from = site<vm::TableSite>();
    if (leaveIfUnvisited(from.made != 0))
        return;
    VirtualObject table{.site = &from, .layout = from.shape, .parts = {Operand::nil()}};
    for (int index = 0; index < now.c; ++index)
        table.parts.push_back(reg(now.b + index));
    setResult(addObject(std::move(table)));
}

void Translator::makeClosure() {
    const vm::Instruction now = current();
    vm::Proto* child = site<vm::Proto*>();
    VirtualObject made{.kind = vm::Kind::Closure, .proto = child, .parts = {environment()}};
    bool capturesItself = false;
    for (const vm::Capture from : child->captures) {
        const bool isSelf = !from.fromUpvalue && from.index == now.a;
        capturesItself |= isSelf;
        if (from.fromUpvalue)
            made.parts.push_back(upvalue(from.index));
        else
            made.parts.push_back(isSelf ? Operand{} : reg(from.index));
    }
    if (vm::Closure* shared = child->shared;
        shared != nullptr && now.op == Opcode::SharedClosure && isProfiled() && mayGuess() &&
        std::ranges::none_of(made.parts, [](const Operand& part) {
            return part.isVirtual() || part.form == Form::Lanes || part.form == Form::Integer;
        })) {
        assume({.kind = Assumption::Kind::ClosureEnvironment,
                .table = shared->environment,
                .closure = shared});
        for (size_t index = 0; index < shared->upvalueCount; ++index)
            assume(Assumption::captureOf(shared, index));
        for (size_t part = 0; part < made.parts.size(); ++part)
            if (const vm::Value expected =
                    part == 0 ? vm::Value::of(shared->environment) : shared->upvalues()[part - 1];
                made.parts[part].form != Form::None)
                guard(equal(bitsOf(made.parts[part]), tagged(expected)), Reason::Constant);
        return setResult(Operand::constant(vm::Value::of(shared)));
    }
    if (isCompact() && now.op == Opcode::SharedClosure) {
        for (const Operand& part : made.parts)
            materialize(part);
        return setResult(Operand::pointer(assemble(made, true), types::kFunction));
    }
    Operand value = addObject(std::move(made));
    if (capturesItself || now.op == Opcode::SharedClosure)
        value = materialize(value);
    if (now.op == Opcode::SharedClosure)
        value.ssa = help(Helper::ShareClosure, {value.ssa}, alias::kAllocation, Type::Ref);
    setResult(value);
}

void Translator::setList() {
    const vm::Instruction now = current();
    const int count = argumentCount(now.b, now.c);
    const Ssa table = pointerOf(real(now.a), types::kTable);
    const Ssa total = passValues(now.b, count, vm::kFrameHeader);
    help(Helper::SetList, {table, word(now.d), outgoing(vm::kFrameHeader, count), widen(total)});
    open = {};
}

} // namespace kalua::jit
