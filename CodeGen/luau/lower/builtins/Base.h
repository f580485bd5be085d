// The global functions.
#pragma once

#include "code/DirectCalls.h"
#include "execution/Operations.h"
#include "graph/Allocation.h"
#include "lower/Varargs.h"
#include "lower/builtins/Lowering.h"

namespace kalua::jit::builtins {

inline std::optional<Results> assertion(Graph& g, const Use& use) {
    if (!g.speculation.mayGuess())
        return std::nullopt;
    g.exits.guard(g.ir.opposite(g.ir.hasType(g.frame.reg(use.registers[0]), types::kFalsy)),
                  Reason::Type);
    Results all;
    for (const int index : use.registers)
        all.push_back(g.frame.reg(index));
    return all;
}

inline std::optional<Results> select(Graph& g, const Use& use) {
    return selectFromSlots(g, use.registers, use.wanted);
}

inline std::optional<Results> iterationOf(Graph& g, const Use& use, vm::Builtin step,
                                          const Operand& start) {
    if (!g.speculation.mayGuess())
        return std::nullopt;
    const Ssa table =
        guardPointer(g, g.objects.materializeRegister(use.registers[0]), types::kTable);
    return Results{Operand::constant(g.global.builtin(step)),
                   Operand::pointer(table, types::kTable), start};
}

inline std::optional<Results> pairs(Graph& g, const Use& use) {
    return iterationOf(g, use, vm::Builtin::Next, Operand::nil());
}

inline std::optional<Results> ipairs(Graph& g, const Use& use) {
    return iterationOf(g, use, vm::Builtin::IpairsStep, Operand::constant(0.0));
}

inline std::optional<Results> next(Graph& g, const Use& use) {
    VmBuilder& ir = g.ir;
    if (!g.speculation.mayGuess() || use.wanted == LUA_MULTRET)
        return std::nullopt;
    const std::vector<Operand> arguments = argumentsOf(g, use);
    const Ssa table = guardPointer(g, arguments[0], types::kTable);
    const Ssa key = boxed(g, arguments.size() > 1 ? arguments[1] : Operand::nil());
    const Ssa isValid = ir.callDirect(Type::I32, direct::next, {ir.context(), table, key},
                                      alias::of(alias::kHelperSlots));
    g.exits.guard(isValid, Reason::Bounds);
    Results pair;
    for (const int32_t place : {offset::kHelperSlots, offset::kHelperSlots + kSlotBytes})
        pair.push_back(
            Operand::boxed(ir.load(Type::Tagged, ir.context(), place, alias::kHelperSlots)));
    return pair;
}

// Those below take a Use, so that a virtual argument can stay virtual.

inline std::optional<Operand> nameOfType(Graph& g, const Operand& value, bool isTypeof) {
    VmBuilder& ir = g.ir;
    if (isTypeof && !g.exits.assumeUnused(vm::bitOf(vm::Metamethod::Type)))
        return std::nullopt;
    constexpr std::array<std::pair<Types, int>, 9> known{{{types::kNil, LUA_TNIL},
                                                          {types::kBoolean, LUA_TBOOLEAN},
                                                          {types::kNumber, LUA_TNUMBER},
                                                          {types::kString, LUA_TSTRING},
                                                          {types::kTable, LUA_TTABLE},
                                                          {types::kFunction, LUA_TFUNCTION},
                                                          {types::kVector, LUA_TVECTOR},
                                                          {types::kInteger, LUA_TINTEGER},
                                                          {types::kBuffer, LUA_TBUFFER}}};
    for (const auto& [set, type] : known)
        if (value.is(set))
            return Operand::constant(vm::Value::of(g.global.names.types[type]));

    // See FixedStrings::typesByTag.
    const auto numberIndex = std::ssize(g.global.names.typesByTag) - 1;
    const Ssa bits = ir.bitsOf(value);
    const Ssa byTag = ir.plus(ir.apply(Op::ShiftRight, bits, vm::kTagShift),
                              -static_cast<int>(vm::Tag::SmallInteger));
    const Ssa index =
        ir.select(ir.holds(Condition::AboveEqual, bits, ir.word(vm::Value::kTrue)),
                  ir.plus(bits, numberIndex),
                  ir.select(ir.hasType(value, types::kNumber), ir.i64(numberIndex), byTag));
    const Ssa name = ir.load(
        Type::Tagged, slotAt(ir.global(), index, backend::kImmutable, offset::kTypeNamesByTag));
    Attempt attempt(g, OnFailure::FallBack);
    attempt.prefer(ir.holds(Condition::NotEqual, name, ir.word(vm::Value::kAbsent)));
    return attempt.finish(Operand::boxed(name, types::kString), [&] {
        return runBuiltin(g, isTypeof ? vm::Builtin::Typeof : vm::Builtin::Type, std::array{value});
    });
}

template <bool isTypeof>
std::optional<Results> typeName(Graph& g, const Use& use) {
    if (!g.speculation.mayGuess())
        return std::nullopt;
    return resultsOf(nameOfType(g, Operand(g.frame.reg(use.registers[0])), isTypeof));
}

// Whether a table with this metatable is sure not to be weak, and so may stay virtual.
inline bool staysStrong(Graph& g, const Operand& metatable) {
    constexpr uint16_t mode = vm::bitOf(vm::Metamethod::Mode);
    if (const vm::Table* known = metatable.constantTable();
        known != nullptr && (known->shape->metamethods & mode) != 0)
        return false;
    if (!g.exits.assumeUnused(mode))
        g.exits.guard(g.ir.lacksMetamethods(g.ir.pointerOf(metatable, types::kTable), mode),
                      Reason::Metatable);
    return true;
}

inline std::optional<Operand> changeMetatable(Graph& g, int table, int metatable) {
    VmBuilder& ir = g.ir;
    FrameState& frame = g.frame;
    const bool isWeak = frame.reg(metatable).isVirtual() &&
                        frame.reg(metatable).is(types::kTable) &&
                        (frame.objectOf(frame.reg(metatable)).layout->metamethods &
                         vm::bitOf(vm::Metamethod::Mode)) != 0;
    Operand meta = g.objects.materializeRegister(metatable);
    if (!meta.mayBe(types::kTable))
        return std::nullopt;
    const Ssa pointer = guardPointer(g, meta, types::kTable);
    meta = meta.isConstant() ? meta : Operand::pointer(pointer, types::kTable);
    const Operand object = frame.reg(table);
    if (object.isVirtual() && object.is(types::kTable) &&
        frame.objectOf(object).parts[0].is(types::kNil) && !isWeak && staysStrong(g, meta)) {
        vm::Shape* shape = nullptr;
        if (vm::Table* known = meta.constantTable();
            known != nullptr && (known->flags & vm::flag::kDetached) == 0) {
            const vm::Value index = vm::metamethod(g.global, known, vm::Metamethod::Index);
            g.exits.assume({.kind = Assumption::Kind::Index, .table = known, .value = index});
            known->flags |= vm::flag::kMetatable;
            shape = g.global.shapes.inheriting(g.L, g.global.shapes.root(),
                                               index.isTable() ? index : vm::Value::absent());
        }
        VirtualObject& changed = frame.objectOf(object);
        changed.parts[0] = meta;
        changed.shape = shape;
        return object;
    }

    const Ssa owner = guardPointer(g, g.objects.materializeRegister(table), types::kTable);
    const Operand result = Operand::pointer(owner, types::kTable);
    Attempt attempt(g, OnFailure::FallBack);
    attempt.prefer(ir.lacksFlags(owner, vm::flag::kReadOnly | vm::flag::kWatched | vm::flag::kClean,
                                 alias::kBarrier));
    attempt.prefer(ir.isNull(ir.metatableOf(owner)));
    attachMetatable(g, owner, ir.shapeOf(owner), meta, false);
    attempt.finish({}, [&] {
        runBuiltin(g, vm::Builtin::SetMetatable, std::array{result, meta});
        return Operand{};
    });
    return result;
}

inline std::optional<Results> setMetatable(Graph& g, const Use& use) {
    if (!g.speculation.mayGuess() || use.registers.size() != 2)
        return std::nullopt;
    return resultsOf(changeMetatable(g, use.registers[0], use.registers[1]));
}

inline std::optional<Operand> loadMetatable(Graph& g, const Operand& object) {
    VmBuilder& ir = g.ir;
    if (!object.mayBe(types::kTable) || !g.exits.assumeUnused(vm::bitOf(vm::Metamethod::Metatable)))
        return std::nullopt;
    if (object.isVirtual())
        return g.frame.objectOf(object).parts[0];
    Attempt attempt(g, OnFailure::FallBack);
    const Ssa metatable = ir.metatableOf(requirePointer(g, attempt, object, types::kTable));
    return attempt.finish(
        Operand::boxed(ir.select(ir.isSet(metatable), ir.tag(metatable, vm::Tag::Table),
                                 ir.tagged(vm::Value::nil()))),
        [&] { return runBuiltin(g, vm::Builtin::GetMetatable, std::array{object}); });
}

inline std::optional<Results> getMetatable(Graph& g, const Use& use) {
    if (!g.speculation.mayGuess())
        return std::nullopt;
    return resultsOf(loadMetatable(g, Operand(g.frame.reg(use.registers[0]))));
}

} // namespace kalua::jit::builtins
