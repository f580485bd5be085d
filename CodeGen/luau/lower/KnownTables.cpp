#include "lower/KnownTables.h"

#include "execution/Operations.h"
#include "feedback/FieldCaches.h"
#include "lower/Closures.h"

namespace kalua::jit {

namespace {

// As a constant it costs a guard, which only a number or a builtin repays.
bool isWorthFolding(Graph& g, const vm::ImportSite& path) {
    vm::Table* shared = g.frame.proto()->environment;
    const vm::Value value =
        shared != nullptr ? vm::findFrozen(g.global, shared, path) : vm::Value::absent();
    return value.isNumber() ||
           (value.isFunction() && value.asClosure()->builtin() != vm::Builtin::None);
}

} // namespace

std::optional<Operand> loadFromKnown(Graph& g, vm::Table* start, vm::String* name) {
    VmBuilder& ir = g.ir;
    using enum Assumption::Kind;
    const vm::Inherited found = vm::findInherited(g.global, vm::Value::of(start), name);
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
    if (const vm::Inherited found = vm::findInherited(g.global, vm::Value::of(metatable), namecall);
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
    if (vm::Table* table = globals.constantTable();
        table != nullptr && (g.speculation.isProfiled() ||
                             vm::findFrozen(g.global, table, cache) != vm::Value::absent())) {
        std::optional<Operand> value = loadFromKnown(g, table, cache.global);
        if (value && cache.member != nullptr) {
            // A library that is not frozen may still be the same one each time.
            const vm::Value* place =
                vm::findInherited(g.global, vm::Value::of(table), cache.global).place;
            if (!value->isConstant() && place->isTable() && g.speculation.mayGuess()) {
                g.exits.guard(ir.equal(ir.bitsOf(*value), ir.tagged(*place)), Reason::Constant);
                value = Operand::constant(*place);
            }
            value = value->constantTable() != nullptr
                        ? loadFromKnown(g, value->constantTable(), cache.member)
                        : std::nullopt;
        }
        if (value)
            return frame.setResult(*value);
    }
    Attempt attempt(g, OnFailure::FallBack);
    const Ssa table = ir.pointerOf(globals, types::kTable);
    const Ssa entry = ir.address(&cache);
    const backend::Memory value = requireCachedImport(ir, entry, table, attempt.preferring());
    frame.setResult(attempt.finish(loadValue(g, value), [&] {
        return Operand::boxed(g.runtime.callHelper(Helper::GetImport, {table, entry}));
    }));
}

} // namespace kalua::jit
