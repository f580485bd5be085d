#include "graph/Values.h"

#include "code/DirectCalls.h"
#include "graph/Allocation.h"

namespace kalua::jit {

namespace {

constexpr int kPayloadShift = 64 - vm::kTagShift;
constexpr int kUseLookahead = 12;
constexpr vm::Feedback kNoNumber = vm::feedback::kVector | vm::feedback::kString |
                                   vm::feedback::kOtherType | vm::feedback::kNoPlainTable;

Operand smallIntegerOf(VmBuilder& ir, Ssa bits) {
    return Operand::integer(ir.apply(Op::ShiftRightSigned,
                                     ir.apply(Op::ShiftLeft, bits, kPayloadShift), kPayloadShift));
}

} // namespace

Ssa boxed(Graph& g, const Operand& operand) {
    VmBuilder& ir = g.ir;
    if (operand.form == Form::Lanes && vm::kLaneCount == 4) {
        const Ssa box = allocate(g, vm::Kind::Vector, sizeof(vm::Vector));
        ir.store(box, sizeof(vm::Object), alias::kFresh, operand.ssa);
        return ir.tag(box, vm::Tag::Vector);
    }
    if (operand.form == Form::Lanes) {
        constexpr uint8_t makeRoomForHeader = 0b10'01'00'00;
        const Ssa cell = takeCell(g, sizeof(vm::Vector));
        const Ssa header = ir.bitcast(Type::F32, headerWord(ir, vm::Kind::Vector, ir.i32(0)));
        ir.store(
            cell, 0, alias::kFresh,
            ir.insertLane(kVectorLanes, ir.shuffle(operand.ssa, makeRoomForHeader), 0, header));
        return ir.tag(cell, vm::Tag::Vector);
    }
    if (operand.form != Form::Integer)
        return ir.bitsOf(operand);

    Join join(g);
    const Ssa shifted = ir.apply(Op::ShiftLeft, operand.ssa, kPayloadShift);
    const BlockId wide =
        ir.split(ir.equal(ir.apply(Op::ShiftRightSigned, shifted, kPayloadShift), operand.ssa));
    join.add(Operand::boxed(
        ir.tag(ir.apply(Op::ShiftRight, shifted, kPayloadShift), vm::Tag::SmallInteger)));
    ir.setBlock(wide);
    const Ssa box = allocate(g, vm::Kind::Integer, sizeof(vm::IntegerBox));
    ir.store(box, offset::kIntegerValue, alias::kFresh, operand.ssa);
    join.add(Operand::boxed(ir.tag(box, vm::Tag::Other)));
    return join.close().ssa;
}

Ssa storable(Graph& g, const Operand& operand) {
    return operand.form == Form::Float || operand.form == Form::Whole ? g.ir.floatOf(operand)
                                                                      : boxed(g, operand);
}

Ssa integerOf(Graph& g, const Operand& operand) {
    VmBuilder& ir = g.ir;
    if (operand.form == Form::Integer)
        return operand.ssa;
    if (!operand.mayBe(types::kInteger))
        return ir.i64(0);
    if (operand.isConstant())
        return ir.i64(vm::asInteger(operand.value()));
    Join join(g);
    const Ssa bits = ir.bitsOf(operand);
    const BlockId wide = ir.split(ir.hasTag(bits, vm::Tag::SmallInteger));
    join.add(smallIntegerOf(ir, bits));
    ir.setBlock(wide);
    join.add(Operand::integer(
        ir.fixed(Type::I64, ir.pointerOf(operand, types::kInteger), offset::kIntegerValue)));
    return join.close().ssa;
}

Ssa convert(Graph& g, const Operand& operand, const Operand& to) {
    VmBuilder& ir = g.ir;
    switch (to.form) {
    case Form::Float:
        // `floatOf` is for arithmetic, where any NaN may stand for what has no box yet.
        return operand.needsAllocation() ? ir.bitcast(Type::F64, boxed(g, operand))
                                         : ir.floatOf(operand);
    case Form::Whole: return ir.wholeOf(operand);
    case Form::Pointer: return ir.pointerOf(operand, to.types);
    case Form::Lanes: return ir.lanesOf(operand);
    case Form::Integer: return integerOf(g, operand);
    default: return boxed(g, operand);
    }
}

// Until it is canonical a NaN could pass for a pointer, and no pass keeps such a load across a
// safepoint.
Operand canonical(Graph& g, Ssa number) {
    VmBuilder& ir = g.ir;
    Attempt attempt(g, OnFailure::FallBack);
    attempt.prefer(ir.holds(Condition::Ordered, number, number));
    return attempt.finish(Operand::number(number), [&] {
        return Operand::number(
            ir.binary(Op::FloatCopySign, ir.constant(Type::F64, vm::Value::kCanonicalNan), number));
    });
}

Ssa requirePointer(Graph& g, Attempt& attempt, const Operand& operand, Types type) {
    VmBuilder& ir = g.ir;
    attempt.require(ir.hasType(operand, type), Reason::Type);
    const Ssa pointer = ir.pointerOf(operand, type);
    if ((type == types::kBuffer || type == types::kUserdata) && !operand.is(type) &&
        operand.mayBe(type))
        attempt.require(
            ir.hasKind(pointer, type == types::kBuffer ? vm::Kind::Buffer : vm::Kind::Userdata),
            Reason::Type);
    if (attempt.exits() && !operand.isConstant() && operand.mayBe(type))
        g.frame.learn(operand, Operand::pointer(pointer, type));
    return pointer;
}

Ssa guardPointer(Graph& g, const Operand& operand, Types type) {
    Attempt attempt(g, OnFailure::Exit);
    return requirePointer(g, attempt, operand, type);
}

// In a float register the test is for a NaN, so a number that is one fails it too.
Ssa requireNumber(Graph& g, Attempt& attempt, const Operand& operand) {
    VmBuilder& ir = g.ir;
    const Ssa number = ir.floatOf(operand);
    if (operand.is(types::kNumber))
        return number;
    attempt.require(operand.form == Form::Float ? ir.holds(Condition::Ordered, number, number)
                                                : ir.hasType(operand, types::kNumber),
                    Reason::Type);
    if (attempt.exits() && operand.mayBe(types::kNumber))
        g.frame.learn(operand, Operand::number(number));
    return number;
}

Ssa guardNumber(Graph& g, const Operand& operand) {
    Attempt attempt(g, OnFailure::Exit);
    return requireNumber(g, attempt, operand);
}

Ssa guardAnyNumber(Graph& g, const Operand& operand) {
    g.exits.guard(g.ir.hasType(operand, types::kNumber), Reason::Type);
    return g.ir.floatOf(operand);
}

Ssa requireLanes(Graph& g, Attempt& attempt, const Operand& operand) {
    if (operand.form == Form::Lanes)
        return operand.ssa;
    return g.ir.lanesOf(
        Operand::pointer(requirePointer(g, attempt, operand, types::kVector), types::kVector));
}

Ssa requireInteger(Graph& g, Attempt& attempt, const Operand& operand) {
    VmBuilder& ir = g.ir;
    if (!operand.mayBe(types::kInteger)) {
        attempt.require(ir.truth(false), Reason::Type);
    } else if (!operand.is(types::kInteger)) {
        const Ssa bits = ir.bitsOf(operand);
        Join join(g);
        const BlockId wide = ir.split(ir.hasTag(bits, vm::Tag::SmallInteger));
        join.add(smallIntegerOf(ir, bits));
        ir.setBlock(wide);
        attempt.require(ir.hasTag(bits, vm::Tag::Other), Reason::Type);
        const Ssa box = ir.pointerOf(operand, types::kInteger);
        attempt.require(ir.hasKind(box, vm::Kind::Integer), Reason::Type);
        join.add(Operand::integer(ir.fixed(Type::I64, box, offset::kIntegerValue)));
        return join.close().ssa;
    }
    return integerOf(g, operand);
}

Ssa requireIndex(Graph& g, Attempt& attempt, const Operand& operand) {
    VmBuilder& ir = g.ir;
    if (operand.wholeRange())
        return ir.wholeOf(operand);
    const Ssa number = ir.floatOf(operand);
    const Ssa index = requireWhole(ir, number, attempt.requiring(Reason::Range));
    if (attempt.exits() && operand.mayBe(types::kNumber) && !operand.isConstant())
        g.frame.learn(operand, Operand::number(number));
    return index;
}

Operand guardInt32(Graph& g, const Operand& operand, Reason reason) {
    VmBuilder& ir = g.ir;
    if (const std::optional<Range> range = operand.wholeRange()) {
        if (kInt32.contains(*range))
            return operand;
        const Ssa whole = ir.wholeOf(operand);
        g.exits.guard(ir.equal(ir.unary(Op::SignExtend, Type::I64, ir.narrow(whole)), whole),
                      reason);
        return Operand::whole(whole, {std::clamp(range->low, kInt32.low, kInt32.high),
                                      std::clamp(range->high, kInt32.low, kInt32.high)});
    }
    const Ssa whole = ir.unary(Op::FloatToInt, Type::I32, ir.floatOf(operand));
    // Comparing bits refuses -0.
    g.exits.guard(ir.equal(ir.bitcast(Type::I64, ir.unary(Op::IntToFloat, Type::F64, whole)),
                           ir.bitcast(Type::I64, ir.floatOf(operand))),
                  reason);
    return Operand::whole(ir.unary(Op::SignExtend, Type::I64, whole), kInt32);
}

bool isWorthKeepingWhole(Graph& g, int pc, int reg) {
    return g.options.keepsIndicesWhole && g.speculation.takesShortcut(Reason::Index) &&
           g.indexUses.feedsIndex(g.frame.proto(), pc, reg);
}

Operand learnWhole(Graph& g, const Operand& operand) {
    if (operand.wholeRange() || operand.isConstant() || !operand.mayBe(types::kNumber))
        return operand;
    const Operand whole = guardInt32(g, operand, Reason::Index);
    g.frame.learn(operand, whole);
    ++g.applied.wholeIndices;
    return whole;
}

void requireNoMetamethod(Graph& g, Attempt& attempt, Ssa table, vm::Metamethod method) {
    if (!attempt.exits() || !g.exits.assumeUnused(vm::bitOf(method)))
        requireNoMetamethod(g.ir, table, method, attempt.requiring(Reason::Metatable));
}

Operand loadValue(Graph& g, const backend::Memory& memory) {
    FrameState& frame = g.frame;
    const int target = frame.current().a;
    const int last = std::min<int>(frame.pc() + kUseLookahead, std::ssize(frame.proto()->code) - 1);
    bool isFloat = frame.proto()->notes[frame.pc()].result == vm::TypeHint::Number;
    for (int pc = frame.pc() + 1; pc <= last && frame.current().op != Opcode::GetMethod; ++pc) {
        const vm::Instruction next = frame.instructionAt(pc);
        const vm::OpcodeInfo& info = vm::infoOf(next.op);
        const auto reads = [&](vm::OperandRole role, int index) {
            return role == vm::OperandRole::Read && index == target;
        };
        const bool isKey = reads(info.c, next.c) && info.indexesRegister();
        if (reads(info.a, next.a) || reads(info.b, next.b) || reads(info.c, next.c)) {
            const vm::Feedback met = g.speculation.feedbackAt(pc);
            const bool takesNumbers = vm::isArithmetic(info.method) || vm::isOrdering(info.method);
            isFloat = (takesNumbers || isKey) && (met & kNoNumber) == 0 &&
                      frame.proto()->notes[pc].result !=
                          (isKey ? vm::TypeHint::Boolean : vm::TypeHint::Vector);
            break;
        }
        if (info.a == vm::OperandRole::Special ||
            (info.a == vm::OperandRole::Write && next.a == target))
            break;
    }
    return Operand::of(isFloat ? Form::Float : Form::Boxed, types::kAny,
                       g.ir.load(isFloat ? Type::F64 : Type::Tagged, memory));
}

void storeValue(Graph& g, const backend::Memory& memory, Ssa owner, const Operand& value,
                Ssa bits) {
    VmBuilder& ir = g.ir;
    ir.store(memory, bits);
    if (value.is(types::kNeverObject) || g.runtime.isFresh(owner))
        return;
    ir.inColdBlockIf(isClean(ir, owner), [&] {
        const Ssa stored = ir.bitcast(Type::Tagged, bits);
        // An old table of numbers stays clean, and so comes here for every store.
        ir.inColdBlockIf(mayBeObject(ir, stored), [&] {
            ir.callDirect(Type::Void, direct::writeBarrier, {ir.context(), owner, stored},
                          alias::of(alias::kBarrier));
        });
    });
}

} // namespace kalua::jit
