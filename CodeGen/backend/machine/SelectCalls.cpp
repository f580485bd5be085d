// Selection for calls, their results, and returns.
#include "machine/Selector.h"

#include <cstring>

namespace kalua::backend {

void Selector::pass(Value value, Location place) {
    if (place.isRegister())
        return add({value, Policy::Fixed, place.reg()});
    const uint32_t units = place.index / MachineOperand::kStackUnit;
    if (units > UINT16_MAX)
        reject("too many arguments");
    add({value, place.kind == Location::Kind::Argument ? Policy::OnStack : Policy::OnOwnStack,
         kNoRegister, static_cast<uint16_t>(units)});
}

void Selector::selectTarget(const Instruction& call, Value target) {
    const Value load = !call.isRuntime && isFullLoad(target) ? foldableLoad(target) : Value();
    const auto isPinned = [](Op base) { return base == Op::Context || base == Op::Global; };
    const Op op = ir_[target].op;
    // An epilogue comes between a tail call and its jump, which would hide a fault there.
    if (load.valid() && ir_[load].operands.size() == 1 && !ir_[load].mayTrap &&
        isPinned(ir_[ir_[load].operands[0]].op))
        foldLoad(load);
    else if (!call.isRuntime && (isLiteral(target) || op == Op::Self || op == Op::Symbol))
        add({target, Policy::Immediate});
    else
        add({target, Policy::Fixed, isa_.callTarget});
}

void Selector::selectCall(const Instruction& call, Value target, std::span<const Value> arguments) {
    node_.passesArguments = true;
    selectTarget(call, target);
    const bool isTail = call.op == Op::TailCall;
    const Convention convention = node_.op == Op::CallC ? Convention::C : Convention::Internal;
    Places places =
        isTail ? Places::ofArguments(isa_, convention, Location::Kind::Incoming,
                                     machine_.incomingBytes - stackBytesOf(isa_, ir_, call))
               : Places::ofArguments(isa_, convention, Location::Kind::Argument);
    for (const Value argument : arguments)
        pass(argument, places.next(ir_[argument].type));
    const uint32_t room = convention != Convention::C ? 0
                          : call.isRuntime            ? isa_.runtimeArgumentBytes
                                                      : isa_.managedArgumentBytes;
    if (machine_.isManaged() && places.stackBytes() > room)
        reject("a managed frame passes arguments in registers only");
    node_.poppedBytes = call.op == Op::Call || isTail ? places.stackBytes() : 0;
    if (isTail)
        return;
    machine_.argumentBytes = std::max(machine_.argumentBytes, places.stackBytes());

    const RegisterSet kept = hasVectors_ ? isa_.calleeSaved & kGeneralRegisters : isa_.calleeSaved;
    node_.clobbers = call.isSafepoint() ? isa_.allocatable : isa_.allocatable - kept;
    if (call.type != Type::Void)
        node_.resultRegister = isa_.resultRegister(call.type);
}

void Selector::selectLibraryCall(const Instruction& call) {
    const uintptr_t routine = call.op == Op::CopyMemory ? reinterpret_cast<uintptr_t>(&std::memmove)
                                                        : reinterpret_cast<uintptr_t>(&std::memset);
    node_.op = Op::CallC;
    // Asking for a value may move the table of instructions.
    const Instruction copy = call;
    selectCall(copy, ir_.floating(Op::Address, Type::I64, routine), copy.operands);
}

// Those in registers come first, so that loading another cannot overwrite one.
void Selector::selectResults(Value call, std::span<const Value> results) {
    const uint32_t arguments = stackBytesOf(isa_, ir_, ir_[call]);
    for (const bool inRegisters : {false, true}) {
        Places places = Places::ofResults(isa_, Location::Kind::Argument, arguments);
        places.next(ir_[call].type);
        for (const Value result : results) {
            const Location place = places.next(ir_[result].type);
            if (facts_[result].needed && place.isRegister() == inRegisters) {
                machine_.nodes.push(scratch_,
                                    {.op = Op::Result,
                                     .type = ir_[result].type,
                                     .resultRegister = inRegisters ? place.reg() : kNoRegister,
                                     .offset = inRegisters ? 0 : static_cast<int32_t>(place.index),
                                     .source = result,
                                     .result = machine_.carrierOf(result),
                                     .isOnStack = !inRegisters});
            }
        }
        machine_.argumentBytes = std::max(machine_.argumentBytes, arguments + places.stackBytes());
    }
}

void Selector::selectRoutineCall(const Instruction& call) {
    node_.passesArguments = true;
    for (uint32_t index = 0; index < call.operands.size(); ++index)
        add({call.operands[index], Policy::Fixed, isa_.generalArguments[index]});
    node_.clobbers = isa_.routineRegisters;
    node_.resultRegister = call.type != Type::Void ? isa_.resultRegister(call.type) : kNoRegister;
}

void Selector::selectReturn(const List<Value>& operands) {
    node_.passesArguments = true;
    Places places = Places::ofResults(isa_, Location::Kind::Incoming, machine_.incomingBytes);
    for (uint32_t index = 0; index < operands.size(); ++index) {
        const bool isNewFrame = machine_.isManaged() && index == 1;
        pass(operands[index],
             isNewFrame ? Location::in(isa_.callTarget) : places.next(ir_[operands[index]].type));
    }
}

} // namespace kalua::backend
