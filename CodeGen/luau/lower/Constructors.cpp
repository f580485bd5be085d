#include "lower/Constructors.h"

#include "lower/Calls.h"

namespace kalua::jit {

void construct(Graph& g) {
    FrameState& frame = g.frame;
    const vm::Instruction now = frame.current();
    auto& from = frame.site<vm::TableSite>();
    if (leaveIfUnvisited(g, from.made != 0))
        return;
    VirtualObject table{.site = &from, .layout = from.shape, .parts = {Operand::nil()}};
    for (int index = 0; index < now.c; ++index)
        table.parts.push_back(frame.reg(now.b + index));
    frame.setResult(g.objects.add(std::move(table)));
}

void setList(Graph& g) {
    VmBuilder& ir = g.ir;
    FrameState& frame = g.frame;
    const vm::Instruction now = frame.current();
    const int count = frame.argumentCount(now.b, now.c);
    const Ssa table = ir.pointerOf(g.objects.materializeRegister(now.a), types::kTable);
    const Ssa total = passValues(g, now.b, count, vm::kFrameHeader);
    g.runtime.callHelper(
        Helper::SetList,
        {table, ir.word(now.d), ir.outgoingSlots(vm::kFrameHeader, count), ir.widen(total)});
    frame.open = {};
}

} // namespace kalua::jit
