// `table`, at the end of a list.
#pragma once

#include "lower/Items.h"
#include "lower/builtins/Lowering.h"

namespace kalua::jit::builtins {

inline std::optional<Operand> tableInsert(Graph& g, const Operand& list, const Operand& value) {
    VmBuilder& ir = g.ir;
    if (g.speculation.isCompact())
        return std::nullopt;
    Attempt attempt(g, OnFailure::Exit);
    const Ssa table = requirePointer(g, attempt, list, types::kTable);
    g.exits.guard(ir.isWritable(table), Reason::Metatable);
    const Ssa bits = storable(g, value);
    const Ssa end = ir.arrayEndOf(table);
    attempt.prefer(ir.lacksHoles(table));
    attempt.prefer(ir.isSet(end));
    appendItem(g, attempt, table, end, value, bits);
    return attempt.finish({}, [&] {
        runBuiltin(g, vm::Builtin::TableInsert,
                   std::array{Operand::pointer(table, types::kTable),
                              Operand::boxed(ir.bitcast(Type::Tagged, bits))});
        return Operand{};
    });
}

inline Operand removeLastItem(Graph& g, const Operand& list) {
    VmBuilder& ir = g.ir;
    const Ssa table = guardPointer(g, list, types::kTable);
    g.exits.guard(ir.isWritable(table), Reason::Metatable);
    Attempt attempt(g, OnFailure::FallBack);
    const Ssa last = ir.plus(ir.arrayEndOf(table), -1);
    attempt.prefer(ir.holdsFor(Condition::Greater, last, 0));
    attempt.prefer(ir.lacksHoles(table));
    // The nominal size must not be one that only `arrayEnd` implies.
    const Ssa size = ir.widen(
        ir.load(Type::I32, ir.arrayOf(table), offset::kNominalSize, alias::kItems, Access::U8));
    attempt.prefer(ir.holds(
        Condition::BelowEqual,
        ir.select(ir.holdsFor(Condition::Equal, size, vm::Table::kLargeArray), size, last), size));
    const backend::Memory place = slotAt(ir.arrayOf(table), last, alias::kItems);
    const Operand item = Operand::boxed(ir.load(Type::Tagged, place), types::kAny & ~types::kNil);
    ir.store(place, ir.tagged(vm::Value::nil()));
    ir.store(table, offset::kArrayEnd, alias::kArrayEnd, ir.narrow(last));
    return attempt.finish(item, [&] {
        return runBuiltin(g, vm::Builtin::TableRemove,
                          std::array{Operand::pointer(table, types::kTable)});
    });
}

inline std::optional<Results> tableRemove(Graph& g, const Use& use) {
    if (!g.speculation.mayGuess() || g.speculation.isCompact() || use.registers.size() != 1 ||
        (use.wanted != 0 && use.wanted != 1))
        return std::nullopt;
    return Results{removeLastItem(g, argumentsOf(g, use)[0])};
}

} // namespace kalua::jit::builtins
