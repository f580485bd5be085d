#include "lower/Instructions.h"

#include "instrument/Instrumentation.h"
#include "lower/Arithmetic.h"
#include "lower/Builtins.h"
#include "lower/Calls.h"
#include "lower/Closures.h"
#include "lower/Comparisons.h"
#include "lower/Concatenation.h"
#include "lower/Constructors.h"
#include "lower/FieldStores.h"
#include "lower/Fields.h"
#include "lower/ForLoops.h"
#include "lower/Items.h"
#include "lower/Iteration.h"
#include "lower/KnownTables.h"
#include "lower/Lengths.h"
#include "lower/Metamethods.h"
#include "lower/Varargs.h"

namespace kalua::jit {

namespace {

/// Arithmetic and comparisons, whose rows in the table of opcodes say all that differs.
void lowerOperator(Graph& g, Inliner& inliner, const vm::OpcodeInfo& info) {
    FrameState& frame = g.frame;
    const vm::Instruction now = frame.current();
    const bool isArithmetic = vm::isArithmetic(info.method);
    Operand left = frame.reg(isArithmetic ? now.b : now.a);
    Operand right = frame.reg(info.c == vm::OperandRole::Read   ? now.c
                              : info.b == vm::OperandRole::Read ? now.b
                                                                : now.a);
    if (info.d == vm::Wide::Constant)
        right = Operand::constant(frame.site<vm::Value>());
    else if (info.d == vm::Wide::JumpAndConstant)
        right = Operand::constant(frame.proto()->constants[now.comparedConstant()]);
    if (info.has(vm::trait::kSwapped))
        std::swap(left, right);

    const bool jumpsIf = !info.has(vm::trait::kNegated);
    if (isArithmetic)
        arithmetic(g, inliner, info.method, left, right, now.op == Opcode::PowK);
    else if (vm::isOrdering(info.method))
        compareOrder(g, inliner, info.method, left, right, jumpsIf);
    else
        compareEqual(g, inliner, left, right, jumpsIf);
}

/// Counting is all that its instruction does, and has no guard, so no exit can repeat or skip it.
void addTo(VmBuilder& ir, const uint64_t* counters, int index, Ssa step) {
    const Ssa base = ir.address(counters);
    const int32_t offset = index * static_cast<int32_t>(sizeof(uint64_t));
    ir.store(base, offset, alias::kThread,
             ir.add(ir.load(Type::I64, base, offset, alias::kThread), step));
}

void count(Graph& g, vm::Instruction now) {
    VmBuilder& ir = g.ir;
    const Ssa step = now.op == Opcode::Count
                         ? ir.word(1)
                         : ir.widen(ir.hasType(g.frame.reg(now.a), types::kString));
    addTo(ir, &instrumentationOf(g.global)->counter(now.d), 0, step);
}

} // namespace

void lowerInstruction(Graph& g, Inliner& inliner) {
    VmBuilder& ir = g.ir;
    FrameState& frame = g.frame;
    const vm::Instruction now = frame.current();
    const vm::OpcodeInfo& info = vm::infoOf(now.op);
    if (vm::isArithmetic(info.method) || vm::isOrdering(info.method) ||
        info.method == vm::Metamethod::Eq)
        return lowerOperator(g, inliner, info);
    const auto reg = [&](int index) { return frame.reg(index); };
    const auto jumpIf = [&](Ssa condition) { frame.branchTo(condition, frame.jumpTarget()); };

    switch (now.op) {
    case Opcode::Move: return frame.setResult(reg(now.b));
    case Opcode::LoadNil: return frame.setResult(Operand::nil());
    case Opcode::LoadBool:
        return frame.setResult(Operand::constant(vm::Value::boolean(now.b != 0)));
    case Opcode::LoadK: return frame.setResult(Operand::constant(frame.site<vm::Value>()));
    case Opcode::GetGlobal: return getGlobal(g, inliner);
    case Opcode::SetGlobal: return setGlobal(g, inliner);
    case Opcode::GetImport: return getImport(g);
    case Opcode::GetUpvalue: return frame.setResult(upvalue(g, now.b));
    case Opcode::GetUpvalueCell: return frame.setResult(loadCell(g, upvalue(g, now.b)));
    case Opcode::SetUpvalueCell: return storeCell(g, upvalue(g, now.b), reg(now.a));
    case Opcode::NewCell:
        return frame.setResult(g.objects.add({.kind = vm::Kind::Cell, .parts = {reg(now.b)}}));
    case Opcode::GetCell: return frame.setResult(loadCell(g, reg(now.b)));
    case Opcode::SetCell: return storeCell(g, reg(now.b), reg(now.a));
    case Opcode::GetField: return getField(g, inliner, reg(now.b), false);
    case Opcode::GetMethod: return getField(g, inliner, reg(now.b), true);
    case Opcode::SetField: return setField(g, inliner, reg(now.b));
    case Opcode::GetIndex: return getIndex(g, inliner, g.objects.materializeRegister(now.c));
    case Opcode::SetIndex: return setIndex(g, inliner, g.objects.materializeRegister(now.c));
    case Opcode::GetIndexN: return getIndex(g, inliner, Operand::constant(now.d));
    case Opcode::SetIndexN: return setIndex(g, inliner, Operand::constant(now.d));
    case Opcode::NewRecord:
    case Opcode::NewArray: return construct(g);
    case Opcode::SetList: return setList(g);
    case Opcode::Closure:
    case Opcode::SharedClosure: return makeClosure(g);
    case Opcode::Not: return frame.setResult(ir.booleanOf(ir.hasType(reg(now.b), types::kFalsy)));
    case Opcode::Length: return length(g, inliner);
    case Opcode::Concat:
        if (now.c != 2 || !inlineJoinHandler(g, inliner, reg(now.b), reg(now.b + 1)))
            concatenate(g, Helper::Concatenate);
        return;
    case Opcode::Interpolate: return concatenate(g, Helper::Interpolate);

    case Opcode::Jump:
    case Opcode::Loop: return frame.goTo(frame.jumpTarget());
    case Opcode::JumpIf: return jumpIf(ir.opposite(ir.hasType(reg(now.a), types::kFalsy)));
    case Opcode::JumpIfNot: return jumpIf(ir.hasType(reg(now.a), types::kFalsy));
    case Opcode::ForPrepare: return prepareNumericLoop(g);
    case Opcode::ForLoop: return stepNumericLoop(g);
    case Opcode::IterPrepare: return prepareIteration(g);
    case Opcode::IterNext: return stepIteration(g, inliner);
    case Opcode::IterCheck:
        frame.assign(now.a - 1, reg(now.a));
        return jumpIf(ir.opposite(ir.hasType(reg(now.a), types::kNil)));
    case Opcode::Builtin: return builtinPrefix(g, inliner);
    case Opcode::Call: return call(g, inliner);
    case Opcode::Return: return returnValues(g, inliner);
    case Opcode::Vararg: return vararg(g);
    case Opcode::Count:
    case Opcode::CountString: return count(g, now);
    case Opcode::Coverage: return addTo(ir, frame.proto()->hits, now.d, ir.word(1));
    default: expect(false, "an opcode has no lowering");
    }
}

} // namespace kalua::jit
