#include "translate/Entry.h"

#include "bytecode/Effects.h"
#include "lower/ForLoops.h"
#include "translate/Walker.h"

#include <cmath>

namespace kalua::jit {

namespace {

Types typesOf(vm::TypeHint hint) {
    switch (hint) {
    case vm::TypeHint::Number: return types::kNumber;
    case vm::TypeHint::Vector: return types::kVector;
    case vm::TypeHint::String: return types::kString;
    case vm::TypeHint::Table: return types::kTable;
    case vm::TypeHint::Buffer: return types::kBuffer;
    default: return types::kAny;
    }
}

Ssa enterCompactly(Graph& g) {
    VmBuilder& ir = g.ir;
    const backend::CallInfo unfinished{.id = g.code.add(SafepointInfo{.position = -1})};
    // The routine knows only the usual limit of depth.
    if (!g.code.proto->isVararg && fewestCallsLeft(g.code.proto) == kMaxInlineDepth)
        return ir.callRoutine(Type::Ref, offsetOf(Routine::Enter),
                              {ir.parameter(0), ir.parameter(1)}, unfinished);
    ir.changeCallsLeft(-1);
    return ir.callRuntime(Type::Ref, g.runtime.addressOf(Helper::EnterAndPoll),
                          std::array{ir.context(), ir.parameter(1)}, unfinished);
}

Ssa enterInLine(Graph& g) {
    VmBuilder& ir = g.ir;
    const vm::Proto* proto = g.code.proto;
    const backend::CallInfo unfinished{.id = g.code.add(SafepointInfo{.position = -1})};
    ir.function().stackCheck = unfinished.id;
    const Ssa arguments = ir.parameter(1);
    const Ssa callsLeft = ir.changeCallsLeft(-1);
    if (proto->isVararg) {
        // Nothing may be live here: a spill would overwrite the extra arguments.
        ir.callRuntime(Type::Void, g.runtime.addressOf(Helper::EnterFrame),
                       std::array{ir.context(), arguments}, unfinished);
        return ir.frameClosure();
    }
    // Optional arguments are common enough to be worth the code.
    const BlockId counted = ir.newBlock();
    for (int index = proto->parameterCount; index-- > 0;) {
        const BlockId missing = ir.newColdBlock();
        ir.branch(ir.holdsFor(Condition::LessEqual, arguments, index), missing, counted);
        ir.setBlock(missing);
        ir.store(ir.frame(), index * kSlotBytes, alias::kStack, ir.tagged(vm::Value::nil()));
    }
    ir.jump(counted);
    ir.setBlock(counted);
    ir.inColdBlockIf(ir.holdsFor(Condition::Less, callsLeft, fewestCallsLeft(proto)), [&] {
        ir.postOperands({ir.widen(arguments)});
        ir.coldCall(offsetOf(Helper::EnterFrame), unfinished);
    });
    return ir.parameter(0);
}

void enterFunction(Graph& g) {
    FrameState& frame = g.frame;
    const vm::Proto* proto = g.code.proto;
    g.ir.function().reservedBytes = proto->parameterCount * kSlotBytes;
    frame.closure() = Operand::pointer(
        g.speculation.isProfiled() ? enterInLine(g) : enterCompactly(g), types::kFunction);
    g.exits.startInstruction();
    for (int index = 0; index < proto->parameterCount; ++index)
        frame.reg(index) = Operand::boxed(g.ir.frameSlot(Type::Tagged, index * kSlotBytes));
    if (g.speculation.isQuick()) {
        const backend::Memory calls{g.ir.address(&proto->meter()), offset::kMeterCalls,
                                    alias::kThread};
        g.ir.store(calls, g.ir.plus(g.ir.load(Type::I64, calls), 1));
    }
    if (g.speculation.isProfiled())
        g.runtime.poll(true);

    for (int index = 0; index < proto->parameterCount && g.speculation.guessesFromAnnotations();
         ++index) {
        const Types hinted = typesOf(proto->parameterHints[index]);
        if (hinted == types::kNumber)
            guardNumber(g, Operand(frame.reg(index)));
        else if (hinted != types::kAny)
            guardPointer(g, Operand(frame.reg(index)), hinted);
    }
}

void speculateOnEntry(Graph& g, int index, vm::Value now, bool isAssigned) {
    FrameState& frame = g.frame;
    const Operand operand = frame.reg(index);
    const std::optional<Range> whole = Operand::constant(now).wholeRange();
    const bool isClass =
        now.isTable() && (now.asTable()->flags & (vm::flag::kMetatable | vm::flag::kWatched)) != 0;
    if (!isAssigned && (now.isFunction() || isClass) && isStable(now)) {
        g.exits.guard(g.ir.equal(operand.ssa, g.ir.tagged(now)), Reason::Constant);
        frame.reg(index) = Operand::constant(now);
    } else if (now.isNumber() && !std::isnan(now.asNumber())) {
        guardNumber(g, operand);
        if (whole && kInt32.contains(*whole) && frame.proto()->closuresMade == 1 &&
            frame.proto()->isVararg)
            frame.reg(index) = guardInt32(g, frame.reg(index));
    }
}

/// Takes over the hidden registers of a `for` that is under way, and tells which they are.
vm::RegisterSet pinLoopState(Graph& g, vm::Instruction latch, const vm::RegisterView held) {
    FrameState& frame = g.frame;
    const vm::Value* now = g.options.registers;
    const auto pin = [&](int index) {
        g.exits.guard(g.ir.equal(g.ir.bitsOf(frame.reg(index)), g.ir.tagged(now[index])),
                      Reason::Constant);
        frame.reg(index) = Operand::constant(now[index]);
    };
    // A loop that never comes round again from here has no state left.
    const auto isHeldFrom = [&](int first) {
        return held.has(first) && held.has(first + 1) && held.has(first + 2);
    };
    const int a = latch.a;
    if (latch.op == Opcode::ForLoop && isHeldFrom(a)) {
        frame.reg(a).types = frame.reg(a + 1).types = frame.reg(a + 2).types = types::kNumber;
        if (std::fabs(now[a + 2].asNumber()) == 1)
            pin(a + 2);
        const auto isWhole = [&](int index) {
            return Operand::constant(now[index]).wholeRange().has_value();
        };
        narrowNumericLoop(g, a,
                          isWhole(a) && isWhole(a + 2) &&
                              (frame.reg(a + 2).isConstant() || now[a + 2].asNumber() > 0));
        return vm::RegisterSet::range(a, a + 3);
    }
    if (latch.op == Opcode::IterNext && isHeldFrom(a - 3) && now[a - 3].isFalsy()) {
        pin(a - 3);
        frame.reg(a - 2).types = types::kTable;
        frame.reg(a - 1).types = types::kRawWord;
        return vm::RegisterSet::range(a - 3, a);
    }
    return {};
}

void enterLoop(Graph& g) {
    VmBuilder& ir = g.ir;
    FrameState& frame = g.frame;
    const vm::Proto* proto = g.code.proto;
    ir.function().reservedBytes = proto->frameSize * kSlotBytes;
    // The prologue has replaced the frame's return address with that of this entry.
    ir.store(ir.frame(), vm::kReturnSlot * kSlotBytes, alias::kStack, ir.parameter(1));
    frame.closure() = Operand::pointer(ir.parameter(0), types::kFunction);
    const vm::RegisterView held = proto->heldAt(frame.pc());
    held.forEach([&](int index) {
        frame.reg(index) = Operand::boxed(ir.frameSlot(Type::Tagged, index * kSlotBytes));
    });
    if (!g.speculation.mayGuess())
        return;

    vm::RegisterSet variables(held);
    int last = frame.pc();
    for (int pc = frame.pc(); pc < std::ssize(proto->code); ++pc) {
        const vm::Instruction instruction = frame.instructionAt(pc);
        if (!vm::bytecode::hasJump(instruction.op) || pc + 1 + instruction.d > frame.pc())
            continue;
        last = pc;
        variables.remove(pinLoopState(g, instruction, held).view());
    }
    // A variable that the enclosing loops assign has met other values than the one it has now.
    int first = frame.pc();
    if (last != frame.pc() || vm::bytecode::hasJump(frame.instructionAt(last).op))
        first = std::min(first, last + 1 + frame.instructionAt(last).d);
    const vm::RegisterSet assigned = assignedIn(frame, first, last);
    variables.forEach([&](int index) {
        speculateOnEntry(g, index, g.options.registers[index], assigned.has(index));
    });
}

/// With its one closure known, a function's upvalues are too.
void guardOnlyClosure(Graph& g) {
    vm::Closure* only = g.options.closure;
    if (g.code.proto->captures.empty() || !g.speculation.assumesOnlyClosure())
        return;
    g.exits.guard(g.ir.equal(g.frame.closure().ssa, g.ir.reference(only)), Reason::Closure);
    g.frame.closure() = Operand::constant(vm::Value::of(only));
}

} // namespace

void enter(Graph& g) {
    g.frame.state.slots.resize(vm::kFrameHeader + g.code.proto->frameSize);
    g.ir.setOrigin({static_cast<uint32_t>(g.code.proto->line)});
    if (g.options.loopEntry >= 0)
        enterLoop(g);
    else
        enterFunction(g);
    g.code.closureSlots = static_cast<int32_t>(g.ir.function().reservedBytes / kSlotBytes);
    guardOnlyClosure(g);
}

} // namespace kalua::jit
