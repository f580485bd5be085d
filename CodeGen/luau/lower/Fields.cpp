#include "lower/Fields.h"

#include "code/DirectCalls.h"
#include "execution/Operations.h"
#include "feedback/FieldCaches.h"
#include "graph/Allocation.h"
#include "lower/Closures.h"
#include "lower/KnownTables.h"
#include "lower/Metamethods.h"
#include "lower/Shapes.h"
#include "lower/Userdata.h"

namespace kalua::jit {

namespace {

Operand lookUpOutOfLine(Graph& g, Ssa object, vm::FieldSite& site) {
    VmBuilder& ir = g.ir;
    const Ssa value = ir.callDirect(Type::Tagged, direct::loadField,
                                    {ir.global(), object, ir.address(&site)}, alias::kLookup);
    g.exits.guardNotAbsent(value, Reason::Metatable);
    return Operand::boxed(value);
}

Operand unlessNil(Graph& g, const Operand& value, Ssa table, vm::FieldSite& site) {
    VmBuilder& ir = g.ir;
    Attempt attempt(g, OnFailure::FallBack);
    attempt.prefer(ir.isPresent(value));
    return attempt.finish(value,
                          [&] { return lookUpOutOfLine(g, ir.tag(table, vm::Tag::Table), site); });
}

Operand loadOwnField(Graph& g, Ssa table, ShapeGroup shapes, bool isExact, vm::FieldSite& site) {
    const Operand value = loadValue(g, fieldOf(g, table, shapes, site.name));
    const auto inheritsNothing = [](const vm::Shape* shape) { return shape->inherits.isNil(); };
    if (isExact && std::ranges::all_of(shapes, inheritsNothing))
        return value;
    // If a number is what comes next, its check will refuse a nil anyway.
    if (value.form == Form::Float && g.speculation.mayGuess()) {
        g.exits.guard(g.ir.holds(Condition::Ordered, value.ssa, value.ssa), Reason::Type);
        return Operand::number(value.ssa);
    }
    const auto inheritsNoValue = [&](const vm::Shape* shape) {
        const vm::Inherited found = vm::findInherited(shape->inherits, site.name);
        return found.isKnown && found.place == nullptr &&
               (inheritsNothing(shape) || loadFromKnown(g, shape->inherits.asTable(), site.name));
    };
    if (isExact && std::ranges::all_of(shapes, inheritsNoValue))
        return value;
    return unlessNil(g, value, table, site);
}

std::optional<Operand> loadByShape(Graph& g, const Operand& object, vm::FieldSite& site) {
    std::vector<vm::Shape*> shapes = shapesOf(site);
    const auto isOwn = [&](const vm::Shape* shape) { return shape->find(site.name) >= 0; };
    const bool areAllOwn = std::ranges::all_of(shapes, isOwn);
    bool isExact = keepStable(shapes);
    if (isExact && areAllOwn && shapes.size() > 1) {
        std::vector<vm::Shape*> layouts = shapes;
        reduceToLayouts(layouts);
        isExact = layouts.size() == shapes.size();
        shapes = isExact ? shapes : layouts;
    }
    const auto isSettled = [&](const vm::Shape* shape) {
        const vm::Inherited found = vm::findInherited(shape->inherits, site.name);
        return isOwn(shape) ||
               (isExact && !shape->isOpen && found.isKnown && g.speculation.mayAssume() &&
                (found.place == nullptr || !found.place->isNil()));
    };
    if (shapes.empty() || !std::ranges::all_of(shapes, isSettled))
        return std::nullopt;

    const Ssa table = guardPointer(g, object, types::kTable);
    Join join(g);
    const auto load = [&](ShapeGroup group) {
        const vm::Shape* shape = group[0];
        if (isOwn(shape))
            join.add(loadOwnField(g, table, group, isExact, site));
        else if (shape->inherits.isNil())
            join.add(Operand::nil());
        else
            join.add(
                loadFromKnown(g, shape->inherits.asTable(), site.name).value_or(Operand::nil()));
    };
    forEachShape(g, isExact ? g.ir.shapeOf(table) : g.ir.layoutOf(table), shapes, site.name, load);
    return join.close();
}

/// For tables that no cache would serve for long: maps, and records of too many shapes.
Operand searchField(Graph& g, Ssa table, vm::FieldSite& site) {
    VmBuilder& ir = g.ir;
    const Ssa name = ir.reference(site.name);
    const auto lookUp = [&](auto* function) {
        const Ssa value = ir.callDirect(Type::Tagged, function, {ir.global(), table, name}, 0);
        g.exits.guardNotAbsent(value, Reason::Metatable);
        return Operand::boxed(value);
    };
    g.exits.takeSnapshot();
    Attempt attempt(g, OnFailure::FallBack);
    const auto load = [&](const backend::Memory& place) {
        const Operand value = loadValue(g, place);
        attempt.prefer(site.metMissing && !site.metInherited ? ir.isNull(ir.metatableOf(table))
                                                             : ir.isPresent(value));
        attempt.addResult(value);
    };
    if (hasUsualSlot(g, site)) {
        load(guardUsualSlot(g, table, site));
        return attempt.finish([&] { return lookUp(vm::tryLoadName); });
    }
    searchName(ir, table, name, searchFor(site, site.metMissing), alias::field(site.name), load,
               attempt.preferring());
    if (site.metInherited) {
        attempt.addResult(lookUp(vm::tryLoadInherited));
    } else if (site.metMissing) {
        attempt.prefer(ir.isNull(ir.metatableOf(table)));
        attempt.addResult(Operand::nil());
    }
    return attempt.finish([&] { return lookUp(vm::tryLoadName); });
}

/// Tries the site's own cache, or the shared one where several shapes are likely.
Operand probeCache(Graph& g, Attempt& probe, Ssa table, vm::FieldSite& site) {
    VmBuilder& ir = g.ir;
    const bool isMethod = g.frame.current().op == Opcode::GetMethod;
    Ssa cache = ir.address(&site);
    const Ssa shape = ir.shapeOf(table);
    if (g.speculation.isProfiled() ? site.metMoreShapes || shapesOf(site).size() > 1 : isMethod)
        cache = requireSharedLoad(ir, shape, ir.reference(site.name), probe.preferring());
    const Operand value =
        loadValue(g, requireCachedField(ir, table, shape, cache, alias::field(site.name),
                                        probe.preferring()));
    if (value.form == Form::Float)
        probe.prefer(ir.holds(Condition::Ordered, value.ssa, value.ssa));
    else if (isMethod)
        probe.prefer(ir.hasType(value, types::kFunction));
    else
        probe.prefer(isFinal(ir, value.ssa, cache));
    return value;
}

/// Leaves the misses to a call that changes nothing, and exits if a metamethod is due.
Operand probeOrLookUp(Graph& g, Ssa table, vm::FieldSite& site) {
    Attempt probe(g, OnFailure::FallBack);
    const Operand value = probeCache(g, probe, table, site);
    return probe.finish(value,
                        [&] { return lookUpOutOfLine(g, g.ir.tag(table, vm::Tag::Table), site); });
}

bool prefersSearch(const vm::FieldSite& site) {
    const auto isUncached = [&](const vm::Shape* shape) {
        return shape == nullptr || shape->isOpen ||
               !vm::findInherited(shape->inherits, site.name).isKnown;
    };
    if (site.metInherited)
        return site.metUncached && std::ranges::all_of(site.shapes, isUncached);
    return site.metOpen || site.metMoreShapes;
}

/// Whether the site has met only tables, and no metamethod.
bool expectsPlainTable(const Graph& g, const vm::FieldSite& site) {
    return g.speculation.followsFeedback() && !site.metHandler && !site.metOtherType &&
           !site.metString && !site.metVector;
}

Operand loadThroughCache(Graph& g, const Operand& object, vm::FieldSite& site, bool isMethod) {
    VmBuilder& ir = g.ir;
    FrameState& frame = g.frame;
    if (g.speculation.isCompact())
        return Operand::boxed(
            g.runtime.callRoutine(isMethod ? Routine::GetMethod : Routine::GetField,
                                  {boxed(g, object), ir.word(frame.current().d)}));
    const auto fallback = [&] {
        const Ssa receiver = boxed(g, object);
        if (!isMethod)
            return Operand::boxed(
                g.runtime.callHelper(Helper::GetField, {receiver, ir.address(&site)}));
        const int before =
            frame.open.isDynamic() ? frame.valuesBeforeOpenList(frame.open.start) : 0;
        return Operand::boxed(g.runtime.callHelper(
            Helper::GetMethod,
            {receiver, ir.address(&site), ir.outgoingSlots(vm::kFrameHeader + before, 0),
             frame.open.isDynamic() ? frame.open.count : ir.i32(0)}));
    };
    if (!object.mayBe(types::kTable) || metOnlyOtherTypes(site))
        return fallback();
    Attempt attempt(g, exitIf(expectsPlainTable(g, site)));
    const Ssa table = requirePointer(g, attempt, object, types::kTable);
    Operand value;
    if (!attempt.exits())
        value = probeCache(g, attempt, table, site);
    else
        value = prefersSearch(site) ? searchField(g, table, site) : probeOrLookUp(g, table, site);
    const Operand found = attempt.finish(value, fallback);
    if (isMethod && attempt.exits())
        g.exits.guard(ir.opposite(ir.hasType(found, types::kNil)), Reason::Type);
    return found;
}

std::optional<Operand> loadVirtualField(Graph& g, const Operand& object, vm::FieldSite& site) {
    VmBuilder& ir = g.ir;
    const VirtualObject table = g.frame.objectOf(object);
    if (table.kind != vm::Kind::Table)
        return std::nullopt;
    const int slot = table.layout->find(site.name);
    const Operand own = slot >= 0 ? table.parts[slot + 1] : Operand::nil();
    const Operand& metatable = table.parts[0];
    if (metatable.is(types::kNil) || !own.mayBe(types::kNil))
        return own;
    if (!g.speculation.followsFeedback() || site.metHandler)
        return std::nullopt;

    vm::Table* inherited = table.shape != nullptr && table.shape->inherits.isTable()
                               ? table.shape->inherits.asTable()
                               : nullptr;
    if (inherited != nullptr && vm::metamethod(g.global, metatable.constantTable(),
                                               vm::Metamethod::Index) == table.shape->inherits) {
        const vm::Inherited found = vm::findInherited(table.shape->inherits, site.name);
        if (found.isKnown && (found.place == nullptr || own.is(types::kNil))) {
            g.exits.assume({.kind = Assumption::Kind::Index,
                            .table = metatable.constantTable(),
                            .value = table.shape->inherits});
            const std::optional<Operand> value = loadFromKnown(g, inherited, site.name);
            return value && !own.is(types::kNil) ? own : value;
        }
    }
    if (!g.speculation.mayGuess())
        return std::nullopt;
    if (!own.is(types::kNil)) {
        g.exits.guard(ir.opposite(ir.hasType(own, types::kNil)), Reason::Type);
        return own;
    }
    const Ssa meta = ir.pointerOf(metatable, types::kTable);
    Attempt attempt(g, OnFailure::Exit);
    const Operand parent =
        Operand::boxed(requireIndexField(g, meta, attempt.requiring(Reason::Metatable)));
    return probeOrLookUp(g, guardPointer(g, parent, types::kTable), site);
}

// Whether annotations call the last value that this run of code put in the register a vector.
bool isHintedVector(const FrameState& frame, int index) {
    // Without a bound, a long function would take quadratic time.
    constexpr int kFarthest = 256;
    for (int pc = frame.pc() - 1; pc >= std::max(frame.pc() - kFarthest, 0); --pc) {
        const vm::Instruction earlier = frame.instructionAt(pc);
        if (earlier.a == index &&
            (vm::infoOf(earlier.op).a == vm::OperandRole::Write || earlier.op == Opcode::Call))
            return frame.proto()->notes[pc].result == vm::TypeHint::Vector;
    }
    return false;
}

std::optional<Operand> loadLane(Graph& g, const Operand& object, const vm::FieldSite& site) {
    VmBuilder& ir = g.ir;
    const int lane = vm::laneOf(site.name);
    const bool isExpected = g.speculation.isProfiled()
                                ? site.metVector && site.shapes[0] == nullptr
                                : isHintedVector(g.frame, g.frame.current().b);
    if (lane < 0 || !(object.is(types::kVector) || (isExpected && g.speculation.mayGuess())))
        return std::nullopt;
    const Ssa single =
        object.form == Form::Lanes
            ? ir.extractLane(kVectorLanes, object.ssa, lane)
            : ir.fixed(Type::F32, guardPointer(g, object, types::kVector),
                       static_cast<int32_t>(sizeof(vm::Object) + lane * sizeof(float)));
    return Operand::number(ir.unary(Op::FloatConvert, Type::F64, single));
}

} // namespace

void getField(Graph& g, Inliner& inliner, Operand object, bool isMethod) {
    FrameState& frame = g.frame;
    auto& from = frame.site<vm::FieldSite>();
    if (leaveIfUnvisited(g, from.wasRun || object.isVirtual()))
        return;
    std::optional<Operand> value = isMethod ? std::nullopt : loadLane(g, object, from);
    if (!value && object.isVirtual())
        value = loadVirtualField(g, object, from);
    if (!value && !isMethod && from.metHandler &&
        inlineAccessHandler(g, inliner, object, Operand::constant(vm::Value::of(from.name))))
        return;
    if (!value) {
        object = g.objects.materialize(object);
        const bool metOnlyStrings =
            from.metString && from.shapes[0] == nullptr && !from.metOtherType;
        if (object.is(types::kString) || (g.speculation.isProfiled() && metOnlyStrings))
            value = loadStringMethod(g, object, from.name);
        else if (vm::Table* table = object.constantTable();
                 table != nullptr && g.speculation.followsFeedback())
            value = loadFromKnown(g, table, from.name);
        else
            value = loadFromUserdata(g, object, from, isMethod);
    }
    if (!value && expectsPlainTable(g, from))
        value = loadByShape(g, object, from);
    // A missing method has an error of its own, which the interpreter or the fallback raises.
    if (isMethod && value && value->is(types::kNil))
        value.reset();
    if (!value)
        value = loadThroughCache(g, g.objects.materialize(object), from, isMethod);
    else if (isMethod)
        g.exits.guard(g.ir.opposite(g.ir.hasType(*value, types::kNil)), Reason::Type);

    const vm::Instruction now = frame.current();
    if (isMethod)
        frame.assign(now.a + vm::kFrameHeader, frame.reg(now.b));
    frame.setResult(*value);
}

void getGlobal(Graph& g, Inliner& inliner) {
    if (g.speculation.isCompact())
        return g.frame.setResult(Operand::boxed(
            g.runtime.callRoutine(Routine::GetGlobal, {g.ir.word(g.frame.current().d)})));
    getField(g, inliner, environment(g), false);
}

} // namespace kalua::jit
