#include "graph/VirtualObjects.h"

#include "graph/Allocation.h"

namespace kalua::jit {

namespace {

constexpr size_t kMaxVirtualObjects = 48;

Types typeOf(vm::Kind kind) {
    if (kind == vm::Kind::Table)
        return types::kTable;
    return kind == vm::Kind::Closure ? types::kFunction : types::kCell;
}

} // namespace

Operand VirtualObjects::add(VirtualObject object) {
    FrameState& frame = g_.frame;
    const Operand operand = Operand::virtualObject(count_, typeOf(object.kind));
    object.origin = {frame.proto(), frame.pc(), g_.ir.origin().id};
    frame.state.objects.emplace(count_++, std::move(object));
    if (!g_.options.removesAllocations || frame.state.objects.size() > kMaxVirtualObjects)
        return materialize(operand, Need::Other);
    if (operand.is(types::kCell))
        return operand;
    constexpr uint16_t mode = vm::bitOf(vm::Metamethod::Mode);
    if ((g_.global.shapes.metamethodsInUse() & mode) != 0)
        chargeForElided();
    else
        g_.code.fatalMetamethods |= mode;
    return operand;
}

// Garbage that is never made must still lead to collections, or no weak entry would ever go.
void VirtualObjects::chargeForElided() {
    VmBuilder& ir = g_.ir;
    const auto update = [&](int32_t place, Op op, Ssa operand) {
        const Ssa value =
            ir.binary(op, ir.load(Type::I64, ir.global(), place, alias::kThread), operand);
        ir.store(ir.global(), place, alias::kThread, value);
        return value;
    };
    const Ssa left = update(offset::kElidedAllowance, Op::Sub, ir.word(sizeof(vm::Table)));
    update(offset::kCollectionDue, Op::Or, ir.apply(Op::ShiftRight, left, 63));
    g_.runtime.noteAllocation();
}

Operand VirtualObjects::materialize(const Operand& operand, Need need) {
    if (!operand.isVirtual())
        return operand;
    Materialization why{.need = need};
    const FrameState& frame = g_.frame;
    for (int slot = frame.top->base;
         g_.options.recordsOrigins && slot < std::ssize(frame.state.slots); ++slot)
        if (frame.state.slots[slot].isSame(operand))
            why.registers.push_back(slot - frame.top->base);
    return allocateObject(operand, std::move(why));
}

Operand VirtualObjects::allocateObject(const Operand& operand, Materialization why) {
    FrameState& frame = g_.frame;
    if (!operand.isVirtual())
        return operand;
    const Operand stand = operand;
    if (!frame.state.objects.contains(stand.object()))
        return allocated_.at(stand.object());
    Materialization ofParts = why;
    ofParts.isHeld = true;
    for (size_t part = 0; part < frame.objectOf(stand).parts.size(); ++part)
        allocateObject(Operand(frame.objectOf(stand).parts[part]), ofParts);
    const VirtualObject object = frame.objectOf(stand);
    why.origin = object.origin;
    why.position = g_.exits.position();
    history.push_back(std::move(why));

    // The cost is the constructor's, however late it is paid.
    const backend::Origin here = g_.ir.origin();
    g_.ir.setOrigin({here.line, object.origin.id});
    Ssa pointer{};
    if (g_.speculation.isCompact() && object.kind != vm::Kind::Cell) {
        pointer = assemble(object, false);
    } else if (object.kind == vm::Kind::Table) {
        pointer = allocateTable(g_, object);
    } else if (object.kind == vm::Kind::Closure) {
        pointer = allocateClosure(g_, object);
    } else {
        const Ssa value = storable(g_, object.parts[0]);
        pointer = allocate(g_, vm::Kind::Cell, sizeof(vm::Cell));
        g_.ir.store(pointer, offset::kCellValue, alias::kFresh, value);
    }
    g_.ir.setOrigin(here);
    const Operand made = Operand::pointer(pointer, typeOf(object.kind));
    g_.runtime.noteFresh(pointer);
    frame.state.objects.erase(stand.object());
    allocated_[stand.object()] = made;
    frame.learn(stand, made);
    g_.exits.dropSnapshot();
    return made;
}

Operand VirtualObjects::materializeRegister(int index, Need need) {
    return materialize(Operand(g_.frame.reg(index)), need);
}

void VirtualObjects::materializeIf(Need need,
                                   const std::function<bool(const VirtualObject&)>& isNeeded) {
    for (;;) {
        const auto found = std::ranges::find_if(
            g_.frame.state.objects, [&](const auto& entry) { return isNeeded(entry.second); });
        if (found == g_.frame.state.objects.end())
            return;
        materialize(Operand::virtualObject(found->first, typeOf(found->second.kind)), need);
    }
}

void VirtualObjects::materializeCallees() {
    for (const InlineFrame* call = g_.frame.top; call->depth > 0; call = call->caller)
        materialize(Operand(g_.frame.state.slots[call->base + vm::kClosureSlot]), Need::Frame);
}

// The helper finds the parts in the outgoing area.
Ssa VirtualObjects::assemble(const VirtualObject& object, bool isShared) {
    VmBuilder& ir = g_.ir;
    std::vector<Ssa> parts;
    parts.reserve(object.parts.size());
    for (const Operand& part : object.parts)
        parts.push_back(part.form != Form::None ? storable(g_, materialize(part))
                                                : ir.tagged(vm::Value::absent()));
    const Ssa first = ir.outgoingSlots(0, static_cast<int>(parts.size()));
    for (size_t index = 0; index < parts.size(); ++index)
        ir.store(ir.outgoing(), static_cast<int32_t>(index) * kSlotBytes, alias::kStack,
                 parts[index]);
    if (object.kind == vm::Kind::Closure)
        return g_.runtime.callHelper(Helper::AssembleClosure,
                                     {ir.reference(object.proto), first, ir.truth(isShared)});
    const bool hasGrown = object.layout != object.site->shape;
    return g_.runtime.callHelper(Helper::AssembleTable,
                                 {ir.address(object.site),
                                  hasGrown ? ir.reference(object.layout) : ir.word(0), first,
                                  ir.word(parts.size())});
}

} // namespace kalua::jit
