// Loads of named fields, globals and imports. From the most knowledge to the least, a load comes
// from a virtual object, from a place in a constant table, from a slot of a shape that the site has
// met, or through an inline cache.
#include "engine/Helpers.h"
#include "runtime/FieldCaches.h"
#include "runtime/Operations.h"
#include "translate/Translator.h"

namespace kalua::jit {

std::vector<vm::Shape*> shapesOf(const vm::FieldSite& site) {
    std::vector<vm::Shape*> shapes;
    if (!site.metMoreShapes)
        std::ranges::copy_if(site.shapes, std::back_inserter(shapes),
                             [](const vm::Shape* shape) { return shape != nullptr; });
    return shapes;
}

bool keepLasting(std::vector<vm::Shape*>& shapes) {
    if (std::ranges::all_of(shapes,
                            [](const vm::Shape* shape) { return isLasting(shape->inherits); }))
        return true;
    reduceToLayouts(shapes);
    return false;
}

void reduceToLayouts(std::vector<vm::Shape*>& shapes) {
    std::vector<vm::Shape*> layouts;
    for (const vm::Shape* shape : shapes)
        if (std::ranges::find(layouts, shape->layout) == layouts.end())
            layouts.push_back(shape->layout);
    shapes = std::move(layouts);
}

Operand Translator::environment() {
    if (vm::Table* shared = top->proto->environment;
        shared != nullptr && (isProfiled() || current().op == Opcode::GetImport)) {
        assume({.kind = Assumption::Kind::Environment, .table = shared});
        return Operand::constant(vm::Value::of(shared));
    }
    const Operand self = closure();
    if (self.isVirtual())
        return state.objects.at(self.object()).parts[0];
    return Operand::pointer(
        load(Type::Ref, pointerOf(self, types::kFunction), offset::kEnvironment, alias::kSettled),
        types::kTable);
}

std::optional<Operand> Translator::loadFromKnown(vm::Table* start, vm::String* name) {
    using enum Assumption::Kind;
    const vm::Inherited found = vm::findInherited(global, vm::Value::of(start), name);
    if (!found.isKnown || open.isDynamic() || strikesAt(top->pc) > 1)
        return std::nullopt;
    Assumption assumption{.kind = Place, .table = start, .name = name, .place = found.place};
    if (found.place == nullptr) {
        assume(assumption);
        return Operand::nil();
    }
    const vm::Value now = *found.place;
    const bool isLast = found.holder->metatable == nullptr;
    if (vm::hasFixedFields(found.holder) && !now.isNil()) {
        assumption.kind = Frozen;
        assumption.value = now;
        assume(assumption);
        return Operand::constant(now);
    }
    if (!isProfiled() || (now.isNil() && !isLast))
        return std::nullopt;

    const bool isClass = now.isTable() && (now.asTable()->flags & vm::flag::kMetatable) != 0;
    const bool isFolded = mayGuess() && (now.isFunction() || isClass) && isLasting(now);
    assumption.kind = isLast && !isFolded ? Last : Place;
    assume(assumption);
    const backend::Memory memory{ir.address(found.place), 0, alias::field(name)};
    if (isFolded) {
        guard(equal(ir.load(Type::Tagged, memory), tagged(now)), Reason::Constant);
        return Operand::constant(now);
    }
    const Operand value = loadValue(memory);
    if (!isLast)
        guard(opposite(hasType(value, types::kNil)), Reason::Type);
    return value;
}

void Translator::getGlobal() {
    if (isCompact())
        return setResult(Operand::boxed(callRoutine(Routine::GetGlobal, {word(current().d)})));
    getField(environment(), false);
}

// As a constant it costs a guard, which only a number or a builtin repays.
bool Translator::isWorthFolding(const vm::ImportCache& path) const {
    vm::Table* shared = top->proto->environment;
    const vm::Value value =
        shared != nullptr ? vm::findFrozen(global, shared, path) : vm::Value::absent();
    return value.isNumber() ||
           (value.isFunction() && value.asClosure()->builtin() != vm::Builtin::None);
}

void Translator::getImport() {
    auto& cache = site<vm::ImportCache>();
    if (isCompact() && !isWorthFolding(cache))
        return setResult(Operand::boxed(callRoutine(Routine::GetImport, {word(current().d)})));
    const Operand globals = environment();
    if (vm::Table* table = globals.constantTable();
        table != nullptr &&
        (isProfiled() || vm::findFrozen(global, table, cache) != vm::Value::absent())) {
        std::optional<Operand> value = loadFromKnown(table, cache.global);
        if (value && cache.member != nullptr) {
            // A library that is not frozen may still be the same one each time.
            const vm::Value* place =
                vm::findInherited(global, vm::Value::of(table), cache.global).place;
            if (!value->isConstant() && place->isTable() && mayGuess()) {
                guard(equal(bitsOf(*value), tagged(*place)), Reason::Constant);
                value = Operand::constant(*place);
            }
            value = value->constantTable() != nullptr
                        ? loadFromKnown(value->constantTable(), cache.member)
                        : std::nullopt;
        }
        if (value)
            return setResult(*value);
    }
    Attempt attempt(*this, false);
    const Ssa table = pointerOf(globals, types::kTable);
    const Ssa entry = ir.address(&cache);
    attempt.prefer(
        equal(load(Type::I64, entry, offset::kImportEnvironment, alias::kCaches), table));
    setResult(attempt.finish(loadValue({entry, offset::kImportValue, alias::kCaches}), [&] {
        return Operand::boxed(help(Helper::GetImport, {table, entry}));
    }));
}

std::optional<Operand> Translator::loadVirtualField(const Operand& object, vm::FieldSite& site) {
    const VirtualObject table = state.objects.at(object.object());
    if (table.kind != vm::Kind::Table)
        return std::nullopt;
    const int slot = table.layout->find(site.name);
    const Operand own = slot >= 0 ? table.parts[slot + 1] : Operand::nil();
    const Operand& metatable = table.parts[0];
    if (metatable.is(types::kNil) || !own.mayBe(types::kNil))
        return own;
    if (!speculates() || site.metHandler)
        return std::nullopt;

    vm::Table* inherited = table.shape != nullptr && table.shape->inherits.isTable()
                               ? table.shape->inherits.asTable()
                               : nullptr;
    if (inherited != nullptr && vm::metamethod(global, metatable.constantTable(),
                                               vm::Metamethod::Index) == table.shape->inherits) {
        const vm::Inherited found = vm::findInherited(global, table.shape->inherits, site.name);
        if (found.isKnown && (found.place == nullptr || own.is(types::kNil))) {
            assume({.kind = Assumption::Kind::Index,
                    .table = metatable.constantTable(),
                    .value = table.shape->inherits});
            const std::optional<Operand> value = loadFromKnown(inherited, site.name);
            return value && !own.is(types::kNil) ? own : value;
        }
    }
    if (!mayGuess())
        return std::nullopt;
    if (!own.is(types::kNil)) {
        guard(opposite(hasType(own, types::kNil)), Reason::Type);
        return own;
    }
    const Ssa meta = pointerOf(metatable, types::kTable);
    const Ssa indexSlot = fixed(Type::I32, shapeOf(meta), offset::kIndexSlot, Access::S16);
    guard(holdsFor(Condition::GreaterEqual, indexSlot, 0), Reason::Metatable);
    const vm::String* index = global.metamethodNames[static_cast<size_t>(vm::Metamethod::Index)];
    const Operand parent = Operand::boxed(
        ir.load(Type::Tagged, slotAt(slotsOf(meta), indexSlot, alias::field(index))));
    Attempt attempt(*this, true);
    return probeCache(attempt, guardPointer(parent, types::kTable), site);
}

std::optional<Operand> Translator::loadStringMethod(const Operand& object, vm::String* name) {
    vm::Table* metatable = global.metatables[LUA_TSTRING];
    const vm::Value methods = vm::metamethod(global, metatable, vm::Metamethod::Index);
    if (!methods.isTable() || !mayGuess() || !metatable->isReadOnly())
        return std::nullopt;
    vm::String* namecall = global.metamethodNames[static_cast<size_t>(vm::Metamethod::Namecall)];
    if (const vm::Inherited found = vm::findInherited(global, vm::Value::of(metatable), namecall);
        !found.isKnown || found.place != nullptr)
        return std::nullopt;
    guardPointer(object, types::kString);
    assume(Assumption::metatableOfType(global, LUA_TSTRING));
    assume({.kind = Assumption::Kind::Place, .table = metatable, .name = namecall});
    assume({.kind = Assumption::Kind::Index, .table = metatable, .value = methods});
    return loadFromKnown(methods.asTable(), name);
}

void Translator::forEachShape(Ssa actual, std::span<vm::Shape* const> shapes,
                              const std::function<void(vm::Shape*)>& body) {
    takeSnapshot();
    for (vm::Shape* shape : shapes.first(shapes.size() - 1)) {
        const BlockId other = split(equal(actual, reference(shape)));
        body(shape);
        ir.setBlock(other);
    }
    guard(equal(actual, reference(shapes.back())), Reason::Shape);
    body(shapes.back());
}

Operand Translator::lookUpOutOfLine(Ssa object, vm::FieldSite& site) {
    const Ssa value = callC(Type::Tagged, direct::loadField,
                            {ir.global(), object, ir.address(&site)}, alias::kLookup);
    guard(holds(Condition::NotEqual, value, word(vm::Value::kAbsent)), Reason::Metatable);
    return Operand::boxed(value);
}

Operand Translator::unlessNil(const Operand& value, Ssa table, vm::FieldSite& site) {
    Attempt attempt(*this, false);
    // A nil is a NaN, and testing for that keeps a number in its register.
    attempt.prefer(value.form == Form::Float ? holds(Condition::Ordered, value.ssa, value.ssa)
                                             : opposite(hasType(value, types::kNil)));
    return attempt.finish(value, [&] { return lookUpOutOfLine(tag(table, vm::Tag::Table), site); });
}

Operand Translator::loadOwnField(Ssa table, const vm::Shape* shape, bool isExact,
                                 vm::FieldSite& site) {
    const Operand value =
        loadValue({slotsOf(table), shape->find(site.name) * kSlotBytes, alias::field(site.name)});
    if (isExact && shape->inherits.isNil())
        return value;
    // If a number is what comes next, its check will refuse a nil anyway.
    if (value.form == Form::Float && mayGuess()) {
        guard(holds(Condition::Ordered, value.ssa, value.ssa), Reason::Type);
        return Operand::number(value.ssa);
    }
    const vm::Inherited found =
        vm::findInherited(global, isExact ? shape->inherits : vm::Value::absent(), site.name);
    if (found.isKnown && found.place == nullptr &&
        loadFromKnown(shape->inherits.asTable(), site.name))
        return value;
    return unlessNil(value, table, site);
}

std::optional<Operand> Translator::loadByShape(const Operand& object, vm::FieldSite& site) {
    std::vector<vm::Shape*> shapes = shapesOf(site);
    const auto isOwn = [&](const vm::Shape* shape) { return shape->find(site.name) >= 0; };
    const bool areAllOwn = std::ranges::all_of(shapes, isOwn);
    bool isExact = keepLasting(shapes);
    if (isExact && areAllOwn && shapes.size() > 1) {
        std::vector<vm::Shape*> layouts = shapes;
        reduceToLayouts(layouts);
        isExact = layouts.size() == shapes.size();
        shapes = isExact ? shapes : layouts;
    }
    const auto isSettled = [&](const vm::Shape* shape) {
        const vm::Inherited found = vm::findInherited(global, shape->inherits, site.name);
        return isOwn(shape) ||
               (isExact && !shape->isOpen && found.isKnown && strikesAt(top->pc) <= 1 &&
                (found.place == nullptr || !found.place->isNil()));
    };
    if (shapes.empty() || !std::ranges::all_of(shapes, isSettled))
        return std::nullopt;

    const Ssa table = guardPointer(object, types::kTable);
    Join join(*this);
    forEachShape(isExact ? shapeOf(table) : layoutOf(table), shapes, [&](vm::Shape* shape) {
        if (isOwn(shape))
            join.add(loadOwnField(table, shape, isExact, site));
        else if (shape->inherits.isNil())
            join.add(Operand::nil());
        else
            join.add(loadFromKnown(shape->inherits.asTable(), site.name).value_or(Operand::nil()));
    });
    return join.close();
}

// Leaves the misses to the attempt's fallback, or if it speculates, to a call that changes nothing.
Operand Translator::probeCache(Attempt& attempt, Ssa table, vm::FieldSite& site) {
    Attempt inner(*this, false);
    Attempt& probe = attempt.speculates ? inner : attempt;
    const auto cached = [&](Ssa cache, int32_t place) {
        return load(Type::I64, cache, place, alias::kCaches);
    };
    const std::vector<vm::Shape*> shapes = shapesOf(site);
    const auto isHashed = [&](const vm::Shape* shape) {
        return shape->isOpen && shape->find(site.name) < 0;
    };
    Ssa cache = ir.address(&site);
    Operand value;
    if (attempt.speculates && site.metUncached &&
        std::ranges::all_of(site.shapes, [&](const vm::Shape* shape) {
            return shape == nullptr || isHashed(shape);
        })) {
        const Ssa hash = hashPartOf(table);
        const Ssa entry = load(Type::I32, cache, offset::kSiteEntry, alias::kCaches);
        probe.prefer(isSet(hash));
        probe.prefer(holds(Condition::Below, entry,
                           load(Type::I32, hash, offset::kHashUsed, alias::kSettled)));
        const Ssa pair = apply(Op::ShiftLeft, entry, 1);
        probe.prefer(
            equal(ir.load(Type::I64, slotAt(hash, pair, alias::kSettled, sizeof(vm::HashPart))),
                  tagged(vm::Value::of(site.name))));
        value = loadValue(
            slotAt(hash, pair, alias::field(site.name), sizeof(vm::HashPart) + sizeof(vm::Value)));
        probe.prefer(opposite(hasType(value, types::kNil)));
    } else {
        const Ssa shape = shapeOf(table);
        if (isProfiled() ? site.metMoreShapes || shapes.size() > 1
                         : current().op == Opcode::GetMethod) {
            cache = sharedLoadOf(shape, reference(site.name));
            probe.prefer(equal(cached(cache, offset::kCacheName), reference(site.name)));
        }
        probe.prefer(equal(cached(cache, offset::kCacheShape), shape));
        const Ssa place = ir.binary(Op::And, slotsOf(table), cached(cache, offset::kCacheMask));
        value = loadValue({.base = place,
                           .alias = alias::field(site.name),
                           .index = cached(cache, offset::kCacheOffset)});
        if (value.form == Form::Float)
            probe.prefer(holds(Condition::Ordered, value.ssa, value.ssa));
        else if (current().op == Opcode::GetMethod)
            probe.prefer(hasType(value, types::kFunction));
        else
            probe.prefer(
                holds(Condition::NotEqual, value.ssa, cached(cache, offset::kCacheRetryOn)));
    }
    if (!attempt.speculates)
        return value;
    return inner.finish(value, [&] { return lookUpOutOfLine(tag(table, vm::Tag::Table), site); });
}

Operand Translator::loadThroughCache(const Operand& object, vm::FieldSite& site, bool isMethod) {
    if (isCompact())
        return Operand::boxed(callRoutine(isMethod ? Routine::GetMethod : Routine::GetField,
                                          {boxed(object), word(current().d)}));
    const auto fallback = [&] {
        const Ssa receiver = boxed(object);
        if (!isMethod)
            return Operand::boxed(help(Helper::GetField, {receiver, ir.address(&site)}));
        const int before = open.isDynamic() ? valuesBeforeOpenList(open.start) : 0;
        return Operand::boxed(help(Helper::GetMethod, {receiver, ir.address(&site),
                                                       outgoing(vm::kFrameHeader + before, 0),
                                                       open.isDynamic() ? open.count : ir.i32(0)}));
    };
    if (!object.mayBe(types::kTable))
        return fallback();
    Attempt attempt(*this, speculates() && !site.metHandler && !site.metOtherType &&
                               !site.metString && !site.metVector);
    const Operand value = probeCache(attempt, requirePointer(attempt, object, types::kTable), site);
    const Operand found = attempt.finish(value, fallback);
    if (isMethod && attempt.speculates)
        guard(opposite(hasType(found, types::kNil)), Reason::Type);
    return found;
}

std::optional<Operand> Translator::loadLane(const Operand& object, const vm::FieldSite& site) {
    const int lane = vm::laneOf(site.name);
    const bool isExpected =
        isProfiled() ? site.metVector && site.shapes[0] == nullptr : isHintedVector(current().b);
    if (lane < 0 || !(object.is(types::kVector) || (isExpected && mayGuess())))
        return std::nullopt;
    const Ssa single = object.form == Form::Lanes
                           ? ir.extractLane(backend::Lanes::F32x4, object.ssa, lane)
                           : fixed(Type::F32, guardPointer(object, types::kVector),
                                   static_cast<int32_t>(sizeof(vm::Object) + lane * sizeof(float)));
    return Operand::number(ir.unary(Op::FloatConvert, Type::F64, single));
}

// Whether annotations call the last value that this run of code put in the register a vector.
bool Translator::isHintedVector(int index) const {
    // Without a bound, a long function would take quadratic time.
    constexpr int kFarthest = 256;
    for (int pc = top->pc - 1; pc >= std::max(top->pc - kFarthest, 0); --pc) {
        const vm::Instruction earlier = instructionAt(pc);
        if (earlier.a == index &&
            (vm::infoOf(earlier.op).a == vm::Operand::Write || earlier.op == Opcode::Call))
            return top->proto->notes[pc].result == vm::TypeHint::Vector;
    }
    return false;
}

void Translator::getField(Operand object, bool isMethod) {
    auto& from = site<vm::FieldSite>();
    if (leaveIfUnvisited(from.wasRun || object.isVirtual()))
        return;
    std::optional<Operand> value = isMethod ? std::nullopt : loadLane(object, from);
    if (!value && object.isVirtual())
        value = loadVirtualField(object, from);
    if (!value && !isMethod && from.metHandler &&
        inlineAccessHandler(object, Operand::constant(vm::Value::of(from.name))))
        return;
    if (!value) {
        object = materialize(object);
        const bool metOnlyStrings =
            from.metString && from.shapes[0] == nullptr && !from.metOtherType;
        if (object.is(types::kString) || (isProfiled() && metOnlyStrings))
            value = loadStringMethod(object, from.name);
        else if (vm::Table* table = object.constantTable(); table != nullptr && speculates())
            value = loadFromKnown(table, from.name);
    }
    if (!value && speculates() && !from.metHandler && !from.metOtherType && !from.metString &&
        !from.metVector)
        value = loadByShape(object, from);
    // A missing method has an error of its own, which the interpreter or the fallback raises.
    if (isMethod && value && value->is(types::kNil))
        value.reset();
    if (!value)
        value = loadThroughCache(materialize(object), from, isMethod);
    else if (isMethod)
        guard(opposite(hasType(*value, types::kNil)), Reason::Type);

    const vm::Instruction now = current();
    if (isMethod)
        assign(now.a + vm::kFrameHeader, reg(now.b));
    setResult(*value);
}

} // namespace kalua::jit
