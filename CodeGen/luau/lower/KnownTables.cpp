#include "lower/KnownTables.h"

#include "execution/Operations.h"
#include "feedback/FieldCaches.h"
#include "lower/Closures.h"

namespace kalua::jit {

namespace {

// As a constant it costs a guard, which only a number, a builtin or a declared function repays.
bool isWorthFolding(Graph& g, const vm::ImportSite& path) {
    vm::Table* shared = g.frame.proto()->environment;
    const vm::Value value = shared != nullptr ? vm::findFrozen(shared, path) : vm::Value::absent();
    return value.isNumber() ||
           (value.isFunction() && (value.asClosure()->builtin() != vm::Builtin::None ||
                                   value.asClosure()->declared() != 0));
}

/// The import as `table`, or what that inherits from, has it.
std::optional<Operand> importFromKnown(Graph& g, vm::Table* table, const vm::ImportSite& path) {
    VmBuilder& ir = g.ir;
    std::optional<Operand> value = loadFromKnown(g, table, path.global);
    if (!value || path.member == nullptr)
        return value;
    // A library that is not frozen may still be the same one each time.
    const vm::Value* place = vm::findInherited(vm::Value::of(table), path.global).place;
    if (!value->isConstant() && place->isTable() && g.speculation.mayGuess()) {
        g.exits.guard(ir.equal(ir.bitsOf(*value), ir.tagged(*place)), Reason::Constant);
        value = Operand::constant(*place);
    }
    return value->constantTable() != nullptr ? loadFromKnown(g, value->constantTable(), path.member)
                                             : std::nullopt;
}

/// For a function whose closures differ in their environments, which mostly have one shape.
std::optional<Operand> importByShape(Graph& g, Ssa environment, const vm::ImportSite& path) {
    VmBuilder& ir = g.ir;
    vm::Shape* shape = path.shape;
    if (shape == nullptr || !g.speculation.guessesFromFeedback() || !isStable(shape->inherits))
        return std::nullopt;
    const int slot = shape->find(path.global);
    if (slot < 0 && (shape->isOpen || !shape->inherits.isTable()))
        return std::nullopt;
    g.exits.guard(ir.equal(ir.shapeOf(environment), ir.reference(shape)), Reason::Shape);
    if (slot < 0)
        return importFromKnown(g, shape->inherits.asTable(), path);
    const backend::Memory place{ir.slotsOf(environment), slot * kSlotBytes,
                                alias::field(path.global)};
    if (path.member == nullptr) {
        const Operand value = loadValue(g, place);
        g.exits.guard(ir.isPresent(value), Reason::Type);
        return value;
    }
    const Ssa library =
        guardPointer(g, Operand::boxed(ir.load(Type::Tagged, place)), types::kTable);
    const Ssa value = ir.callDirect(Type::Tagged, vm::tryLoadName,
                                    {ir.global(), library, ir.reference(path.member)}, 0);
    g.exits.guardNotAbsent(value, Reason::Metatable);
    return Operand::boxed(value);
}

} // namespace

std::optional<Operand> loadFromKnown(Graph& g, vm::Table* start, vm::String* name) {
    VmBuilder& ir = g.ir;
    using enum Assumption::Kind;
    const vm::Inherited found = vm::findInherited(vm::Value::of(start), name);
    if (!found.isKnown || !g.speculation.mayAssume())
        return std::nullopt;
    Assumption assumption{.kind = Place, .table = start, .name = name, .place = found.place};
    if (found.place == nullptr) {
        g.exits.assume(assumption);
        return Operand::nil();
    }
    const vm::Value now = *found.place;
    const bool isLast = found.holder->metatable == nullptr;
    if (vm::hasFixedFields(found.holder) && !now.isNil()) {
        assumption.kind = Frozen;
        assumption.value = now;
        g.exits.assume(assumption);
        return Operand::constant(now);
    }
    if (!g.speculation.isProfiled() || (now.isNil() && !isLast))
        return std::nullopt;

    const bool isClass = now.isTable() && (now.asTable()->flags & vm::flag::kMetatable) != 0;
    const bool isFolded =
        g.speculation.mayGuess() && (now.isFunction() || isClass) && isStable(now);
    assumption.kind = isLast && !isFolded ? Last : Place;
    g.exits.assume(assumption);
    const backend::Memory memory{ir.address(found.place), 0, alias::field(name)};
    if (isFolded) {
        g.exits.guard(ir.equal(ir.load(Type::Tagged, memory), ir.tagged(now)), Reason::Constant);
        return Operand::constant(now);
    }
    const Operand value = loadValue(g, memory);
    if (!isLast)
        g.exits.guard(ir.opposite(ir.hasType(value, types::kNil)), Reason::Type);
    return value;
}

std::optional<Operand> loadStringMethod(Graph& g, const Operand& object, vm::String* name) {
    vm::Table* metatable = g.global.metatables[LUA_TSTRING];
    const vm::Value methods = vm::metamethod(g.global, metatable, vm::Metamethod::Index);
    if (!methods.isTable() || !g.speculation.mayGuess() || !metatable->isReadOnly())
        return std::nullopt;
    vm::String* namecall = g.global.names.of(vm::Metamethod::Namecall);
    if (const vm::Inherited found = vm::findInherited(vm::Value::of(metatable), namecall);
        !found.isKnown || found.place != nullptr)
        return std::nullopt;
    guardPointer(g, object, types::kString);
    g.exits.assume(Assumption::metatableOfType(g.global, LUA_TSTRING));
    g.exits.assume({.kind = Assumption::Kind::Place, .table = metatable, .name = namecall});
    g.exits.assume({.kind = Assumption::Kind::Index, .table = metatable, .value = methods});
    return loadFromKnown(g, methods.asTable(), name);
}

void getImport(Graph& g) {
    VmBuilder& ir = g.ir;
    FrameState& frame = g.frame;
    auto& cache = frame.site<vm::ImportSite>();
    if (g.speculation.isCompact() && !isWorthFolding(g, cache))
        return frame.setResult(Operand::boxed(
            g.runtime.callRoutine(Routine::GetImport, {ir.word(frame.current().d)})));
    const Operand globals = environment(g);
    const Ssa table = ir.pointerOf(globals, types::kTable);
    std::optional<Operand> known;
    if (!globals.isConstant())
        known = importByShape(g, table, cache);
    else if (g.speculation.isProfiled() ||
             vm::findFrozen(globals.constantTable(), cache) != vm::Value::absent())
        known = importFromKnown(g, globals.constantTable(), cache);
    if (known)
        return frame.setResult(*known);
    const Ssa entry = ir.address(&cache);
    const auto lookUp = [&] {
        return Operand::boxed(g.runtime.callHelper(Helper::GetImport, {table, entry}));
    };
    if (g.speculation.isProfiled() && cache.isUncached)
        return frame.setResult(lookUp());
    Attempt attempt(g, OnFailure::FallBack);
    const backend::Memory value = requireCachedImport(ir, entry, table, attempt.preferring());
    frame.setResult(attempt.finish(loadValue(g, value), lookUp));
}

} // namespace kalua::jit
