#include "lower/Closures.h"

namespace kalua::jit {

namespace {

/// The first closure that the instruction made, if it can be given again on guards alone.
vm::Closure* guardShared(Graph& g, const VirtualObject& made) {
    vm::Closure* shared = made.proto->shared;
    if (shared == nullptr || shared->environment != made.proto->environment ||
        !g.speculation.guessesFromFeedback() ||
        std::ranges::any_of(made.parts, &Operand::needsAllocation))
        return nullptr;
    g.exits.assume({.kind = Assumption::Kind::Environment,
                    .table = shared->environment,
                    .function = made.proto});
    for (size_t index = 0; index < shared->upvalueCount; ++index)
        g.exits.assume(Assumption::captureOf(shared, index));
    for (size_t part = 0; part < made.parts.size(); ++part) {
        const vm::Value expected =
            part == 0 ? vm::Value::of(shared->environment) : shared->upvalues()[part - 1];
        if (made.parts[part].form != Form::None)
            g.exits.guard(g.ir.equal(g.ir.bitsOf(made.parts[part]), g.ir.tagged(expected)),
                          Reason::Constant);
    }
    return shared;
}

} // namespace

Operand upvalue(Graph& g, int index) {
    FrameState& frame = g.frame;
    const Operand self = frame.closure();
    if (self.isVirtual())
        return frame.objectOf(self).parts[index + 1];
    // The host can replace a value that was captured, but not a cell.
    const bool isCell = frame.proto()->captures[index].isCell;
    if (vm::Closure* known = self.constantClosure();
        known != nullptr && (isCell || g.speculation.mayGuess())) {
        if (!isCell)
            g.exits.assume(Assumption::captureOf(known, index));
        return Operand::constant(known->upvalues()[index]);
    }
    const auto place = static_cast<int32_t>(sizeof(vm::Closure) + index * sizeof(vm::Value));
    const Ssa pointer = g.ir.pointerOf(self, types::kFunction);
    return isCell ? Operand::boxed(g.ir.fixed(Type::Tagged, pointer, place), types::kCell)
                  : loadValue(g, {pointer, place, alias::kSettled});
}

Operand loadCell(Graph& g, const Operand& cell) {
    if (cell.isVirtual())
        return g.frame.objectOf(cell).parts[0];
    return loadValue(g, {g.ir.pointerOf(cell, types::kCell), offset::kCellValue, alias::kCells});
}

void storeCell(Graph& g, const Operand& cell, Operand value) {
    if (cell.isVirtual() && g.frame.storeInObject(cell, 0, value))
        return;
    value = g.objects.materialize(value);
    const Ssa home = g.ir.pointerOf(g.objects.materialize(cell), types::kCell);
    storeValue(g, {home, offset::kCellValue, alias::kCells}, home, value, storable(g, value));
}

Operand environment(Graph& g) {
    FrameState& frame = g.frame;
    if (vm::Table* shared = frame.proto()->environment;
        shared != nullptr && g.speculation.assumesEnvironment()) {
        g.exits.assume(
            {.kind = Assumption::Kind::Environment, .table = shared, .function = frame.proto()});
        return Operand::constant(vm::Value::of(shared));
    }
    const Operand self = frame.closure();
    if (self.isVirtual())
        return frame.objectOf(self).parts[0];
    return Operand::pointer(g.ir.load(Type::Ref, g.ir.pointerOf(self, types::kFunction),
                                      offset::kEnvironment, alias::kSettled),
                            types::kTable);
}

void makeClosure(Graph& g) {
    FrameState& frame = g.frame;
    const vm::Instruction now = frame.current();
    vm::Proto* child = frame.site<vm::Proto*>();
    VirtualObject made{.kind = vm::Kind::Closure, .proto = child, .parts = {environment(g)}};
    bool capturesItself = false;
    for (const vm::Capture from : child->captures) {
        const bool isSelf = !from.fromUpvalue && from.index == now.a;
        capturesItself |= isSelf;
        if (from.fromUpvalue)
            made.parts.push_back(upvalue(g, from.index));
        else
            made.parts.push_back(isSelf ? Operand{} : frame.reg(from.index));
    }
    if (vm::Closure* shared = now.op == Opcode::SharedClosure ? guardShared(g, made) : nullptr)
        return frame.setResult(Operand::constant(vm::Value::of(shared)));
    if (g.speculation.isCompact() && now.op == Opcode::SharedClosure) {
        for (const Operand& part : made.parts)
            g.objects.materialize(part);
        return frame.setResult(Operand::pointer(g.objects.assemble(made, true), types::kFunction));
    }
    Operand value = g.objects.add(std::move(made));
    if (capturesItself || now.op == Opcode::SharedClosure)
        value = g.objects.materialize(value);
    if (now.op == Opcode::SharedClosure)
        value.ssa = g.runtime.callHelper(Helper::ShareClosure, {value.ssa});
    frame.setResult(value);
}

} // namespace kalua::jit
