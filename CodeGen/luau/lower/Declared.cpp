#include "lower/Declared.h"

#include "graph/Allocation.h"
#include "instrument/Instrumentation.h"
#include "lower/Calls.h"
#include "lower/builtins/Lowering.h"

namespace kalua::jit {

using Kind = vm::BoundKind;

namespace {

/// What both targets pass in registers.
constexpr ptrdiff_t kMostWords = 6;
constexpr ptrdiff_t kMostFloats = 8;
/// For a vector or a string that is passed by address.
constexpr int kSlotsPerArgument = 2;

bool isFloat(vm::BoundType type) {
    return type.kind == Kind::Double || type.kind == Kind::Float;
}

bool isInMemory(vm::BoundType type) {
    return type.kind == Kind::Vector || type.kind == Kind::String || type.kind == Kind::Userdata;
}

Type nativeType(vm::BoundType type) {
    if (isFloat(type))
        return Type::F64;
    return type.kind == Kind::Integer || isInMemory(type) ? Type::I64 : Type::I32;
}

/// A scalar as a thunk takes it; and a vector's lanes, a string or a userdata.
Ssa guardArgument(Graph& g, const Operand& operand, vm::BoundType type) {
    VmBuilder& ir = g.ir;
    switch (type.kind) {
    case Kind::Boolean: {
        const Ssa bits = boxed(g, operand);
        if (!operand.is(types::kBoolean))
            g.exits.guard(ir.holdsFor(Condition::Below,
                                      ir.binary(Op::Sub, bits, ir.word(vm::Value::kTrue)), 2),
                          Reason::Type);
        return ir.equal(bits, ir.word(vm::Value::kTrue));
    }
    case Kind::Int: return builtins::intArgument(g, operand);
    case Kind::Unsigned: return builtins::bitsArgument(g, operand);
    case Kind::Integer: return builtins::integerArgument(g, operand);
    case Kind::Vector: return builtins::vectorArgument(g, operand);
    case Kind::String: return guardPointer(g, operand, types::kString);
    case Kind::Userdata: {
        const Ssa userdata = guardPointer(g, operand, types::kUserdata);
        guardTag(g, userdata, type.tag);
        return userdata;
    }
    default: return guardAnyNumber(g, operand);
    }
}

/// Nothing may allocate from here to the call, since that uses the same slots.
Ssa pass(VmBuilder& ir, Ssa value, Kind kind, int slot) {
    const int32_t place = slot * kSlotBytes;
    if (kind == Kind::Vector) {
        ir.store(ir.outgoing(), place, alias::kStack, value);
    } else if (kind == Kind::String) {
        ir.store(ir.outgoing(), place, alias::kStack,
                 ir.load(Type::I64, value, offset::kStringBytes, alias::kBuffers));
        ir.store(ir.outgoing(), place + kSlotBytes, alias::kStack,
                 ir.widen(ir.sizeOfString(value)));
    } else {
        return kind == Kind::Userdata ? ir.plus(value, sizeof(vm::Userdata)) : value;
    }
    return ir.outgoingSlots(slot, kSlotsPerArgument);
}

Operand loadVector(Graph& g, Ssa base, int32_t offset, backend::AliasClass alias) {
    VmBuilder& ir = g.ir;
    std::array<Ssa, 3> lanes{};
    for (size_t lane = 0; lane < lanes.size(); ++lane)
        lanes[lane] =
            ir.load(Type::F32, base, offset + static_cast<int32_t>(lane * sizeof(float)), alias);
    Attempt attempt(g, OnFailure::FallBack);
    attempt.prefer(ir.holds(Condition::Ordered, lanes[0], lanes[1]));
    attempt.prefer(ir.holds(Condition::Ordered, lanes[2], lanes[2]));
    // As `lua_pushvector`.
    return attempt.finish(Operand::lanes(ir.joinLanes(lanes)), [&] {
        for (Ssa& lane : lanes)
            lane = ir.select(ir.holds(Condition::Ordered, lane, lane), lane,
                             ir.binary(Op::FloatCopySign, ir.f32(NAN), lane));
        return Operand::lanes(ir.joinLanes(lanes));
    });
}

Operand scalarOf(VmBuilder& ir, Ssa value, Kind kind) {
    switch (kind) {
    case Kind::Boolean: return ir.booleanOf(ir.isSet(value));
    case Kind::Int: return Operand::whole(ir.unary(Op::SignExtend, Type::I64, value), kInt32);
    case Kind::Unsigned: return Operand::whole(ir.widen(value), kUint32);
    case Kind::Integer: return Operand::integer(value);
    default: return Operand::number(value);
    }
}

Ssa allocateUserdata(Graph& g, vm::BoundType type) {
    VmBuilder& ir = g.ir;
    const Ssa userdata = takeCell(g, sizeof(vm::Userdata) + type.size);
    ir.store(userdata, 0, alias::kFresh, headerWord(ir, vm::Kind::Userdata, ir.i32(type.tag)));
    ir.store(userdata, offset::kUserdataSize, alias::kFresh,
             ir.i32(static_cast<int32_t>(type.size)));
    ir.store(userdata, offset::kUserdataMetatable, alias::kFresh,
             ir.load(Type::Ref, ir.global(), offset::kTagMetatables + type.tag * kSlotBytes,
                     alias::kSettled));
    return userdata;
}

void raiseIfThrown(Graph& g, Ssa outcome, Ssa closure, CallKind kind) {
    VmBuilder& ir = g.ir;
    const BlockId thrown =
        ir.split(ir.isNull(ir.load(Type::I32, outcome, offsetof(detail::Outcome, hasThrown),
                                   alias::kHelperSlots)),
                 true);
    const BlockId returned = ir.block();
    ir.setBlock(thrown);
    rethrowFrom(g, closure, kind);
    ir.setBlock(returned);
}

backend::Memory memoryOf(Ssa userdata, vm::DeclaredField field) {
    return {.base = userdata,
            .offset = static_cast<int32_t>(sizeof(vm::Userdata) + field.offset),
            .alias = alias::kBuffers,
            .access = field.kind == Kind::Boolean ? Access::U8 : Access::Full};
}

} // namespace

bool canCallDirectly(Graph& g, const vm::DeclaredFunction& function, size_t arguments) {
    const ptrdiff_t floats = std::ranges::count_if(function.parameters, isFloat);
    const bool canAllocate = sizeof(vm::Userdata) + function.result.size <= vm::kMaxCellSize &&
                             vm::instrumentationOf(g.global) == nullptr;
    // At the greatest depth, the interpreter may have no room for the function's frame.
    return g.speculation.mayGuess() && g.frame.top->depth < kMaxInlineDepth &&
           arguments >= function.parameters.size() && floats <= kMostFloats &&
           1 + std::ssize(function.parameters) - floats <= kMostWords &&
           (function.result.kind != Kind::Userdata || canAllocate);
}

Operand callDirectly(Graph& g, const vm::DeclaredFunction& function, Ssa closure,
                     std::span<const Operand> arguments, CallKind kind) {
    VmBuilder& ir = g.ir;
    const vm::BoundType result = function.result;
    if (function.mayThrow)
        g.objects.materializeCallees();
    const Ssa outcome = ir.address(&vm::declarationsOf(g.global).outcome);
    std::vector words{outcome};
    for (size_t index = 0; index < function.parameters.size(); ++index)
        words.push_back(
            guardArgument(g, g.objects.materialize(arguments[index]), function.parameters[index]));
    Ssa made{};
    if (result.kind == Kind::Userdata) {
        made = allocateUserdata(g, result);
        ir.store(outcome, offsetof(detail::Outcome, userdata), alias::kHelperSlots,
                 ir.plus(made, sizeof(vm::Userdata)));
    }
    for (int index = 0; index < std::ssize(function.parameters); ++index)
        words[index + 1] =
            pass(ir, words[index + 1], function.parameters[index].kind, index * kSlotsPerArgument);

    const Ssa target = ir.address(function.direct);
    const bool isMovable = function.isPure && !function.mayThrow && !isInMemory(result) &&
                           std::ranges::none_of(function.parameters, isInMemory);
    const Ssa value = isMovable ? ir.callPure(nativeType(result), target, words)
                                : ir.callC(nativeType(result), target, words,
                                           alias::of(alias::kHelperSlots) |
                                               (function.isPure ? 0 : alias::of(alias::kBuffers)));
    if (function.mayThrow)
        raiseIfThrown(g, outcome, closure, kind);
    switch (result.kind) {
    case Kind::Void: return {};
    case Kind::Userdata: return Operand::pointer(made, types::kUserdata);
    case Kind::Vector:
        return loadVector(g, outcome, offsetof(detail::Outcome, vector), alias::kHelperSlots);
    default: return scalarOf(ir, value, result.kind);
    }
}

bool callDeclared(Graph& g, uint32_t number, std::span<const int> registers) {
    VmBuilder& ir = g.ir;
    FrameState& frame = g.frame;
    const vm::DeclaredFunction& function = vm::declarationsOf(g.global).function(number);
    const int callee = frame.current().a;
    if (!canCallDirectly(g, function, registers.size()) || frame.reg(callee).isVirtual())
        return false;
    const bool isKnown = frame.reg(callee).isConstant();
    const Ssa closure = guardPointer(g, Operand(frame.reg(callee)), types::kFunction);
    if (!isKnown) {
        g.exits.guard(
            ir.equal(ir.fixed(Type::I64, closure, offset::kProto), ir.address(&g.global.hostProto)),
            Reason::Callee);
        g.exits.guard(
            ir.holdsFor(Condition::Equal, ir.fixed(Type::I32, closure, offset::kDeclared), number),
            Reason::Callee);
    }
    std::vector<Operand> arguments;
    for (const int index : registers)
        arguments.push_back(frame.reg(index));
    const Operand result = callDirectly(g, function, closure, arguments, CallKind::Plain);
    frame.giveResults(callee, std::span(&result, result.form != Form::None ? 1 : 0),
                      frame.resultsWanted(frame.pc()));
    return true;
}

void guardTag(Graph& g, Ssa userdata, uint8_t tag) {
    VmBuilder& ir = g.ir;
    const Ssa actual =
        ir.load(Type::I32, userdata, offset::kUserdataTag, alias::kSettled, Access::U8);
    g.exits.guard(ir.holdsFor(Condition::Equal, actual, tag), Reason::Type);
}

Operand loadDeclaredField(Graph& g, Ssa userdata, vm::DeclaredField field) {
    VmBuilder& ir = g.ir;
    const backend::Memory memory = memoryOf(userdata, field);
    switch (field.kind) {
    case Kind::Vector: return loadVector(g, userdata, memory.offset, memory.alias);
    case Kind::Double: return canonical(g, ir.load(Type::F64, memory));
    case Kind::Float:
        return canonical(g, ir.unary(Op::FloatConvert, Type::F64, ir.load(Type::F32, memory)));
    default: return scalarOf(ir, ir.load(nativeType({field.kind}), memory), field.kind);
    }
}

void storeDeclaredField(Graph& g, Ssa userdata, vm::DeclaredField field, const Operand& value) {
    VmBuilder& ir = g.ir;
    backend::Memory memory = memoryOf(userdata, field);
    const Ssa bits = guardArgument(g, value, {field.kind});
    if (field.kind != Kind::Vector)
        return ir.store(
            memory, field.kind == Kind::Float ? ir.unary(Op::FloatConvert, Type::F32, bits) : bits);
    for (uint32_t lane = 0; lane < 3; ++lane, memory.offset += sizeof(float))
        ir.store(memory, ir.extractLane(kVectorLanes, bits, lane));
}

} // namespace kalua::jit
