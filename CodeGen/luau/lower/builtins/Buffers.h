// `buffer`. T is the C++ type of what is read or written.
#pragma once

#include "lib/BufferRanges.h"
#include "lower/builtins/Lowering.h"

namespace kalua::jit::builtins {

template <typename T>
constexpr Type loadedType() {
    if constexpr (std::is_floating_point_v<T>)
        return sizeof(T) == sizeof(float) ? Type::F32 : Type::F64;
    return sizeof(T) == sizeof(int64_t) ? Type::I64 : Type::I32;
}

template <typename T>
constexpr Access accessOf() {
    if constexpr (sizeof(T) == 1)
        return std::is_signed_v<T> ? Access::S8 : Access::U8;
    if constexpr (sizeof(T) == 2)
        return std::is_signed_v<T> ? Access::S16 : Access::U16;
    return Access::Full;
}

inline Ssa sizeOfBuffer(VmBuilder& ir, Ssa buffer) {
    return ir.widen(ir.fixed(Type::I32, buffer, offset::kBufferSize));
}

inline Operand bufferLength(Graph& g, const Operand& buffer) {
    return Operand::whole(sizeOfBuffer(g.ir, guardPointer(g, buffer, types::kBuffer)), kSize);
}

inline backend::Memory guardBytes(Graph& g, const Operand& buffer, const Operand& offset,
                                  int64_t bytes, Access access) {
    VmBuilder& ir = g.ir;
    const Ssa pointer = guardPointer(g, buffer, types::kBuffer);
    const Ssa size = sizeOfBuffer(ir, pointer);
    // A negative offset is a huge one without its sign.
    const Ssa place = offset.wholeRange() ? ir.wholeOf(offset) : ir.widen(intArgument(g, offset));
    const Ssa room = ir.plus(size, 1 - bytes);
    const Ssa end =
        bytes == 1 ? size : ir.select(ir.holdsFor(Condition::Less, room, 0), ir.i64(0), room);
    g.exits.guard(ir.holds(Condition::Below, place, end), Reason::Bounds);
    return {.base = pointer,
            .offset = sizeof(vm::Buffer),
            .alias = alias::kBuffers,
            .index = place,
            .access = access};
}

template <typename T>
Operand bufferRead(Graph& g, const Operand& buffer, const Operand& offset) {
    VmBuilder& ir = g.ir;
    constexpr Type type = loadedType<T>();
    const Ssa loaded = ir.load(type, guardBytes(g, buffer, offset, sizeof(T), accessOf<T>()));
    if constexpr (type == Type::I64)
        return Operand::integer(loaded);
    else if constexpr (type == Type::I32)
        return Operand::whole(
            ir.unary(std::is_signed_v<T> ? Op::SignExtend : Op::ZeroExtend, Type::I64, loaded),
            {std::numeric_limits<T>::min(), std::numeric_limits<T>::max()});
    else
        return canonical(g, type == Type::F32 ? ir.unary(Op::FloatConvert, Type::F64, loaded)
                                              : loaded);
}

template <typename T>
Operand bufferWrite(Graph& g, const Operand& buffer, const Operand& offset, const Operand& value) {
    const backend::Memory memory = guardBytes(g, buffer, offset, sizeof(T), accessOf<T>());
    Attempt attempt(g, OnFailure::Exit);
    switch (loadedType<T>()) {
    case Type::I64: g.ir.store(memory, requireInteger(g, attempt, value)); break;
    case Type::I32: g.ir.store(memory, bitsArgument(g, value)); break;
    case Type::F32:
        g.ir.store(memory, g.ir.unary(Op::FloatConvert, Type::F32, guardNumber(g, value)));
        break;
    default: g.ir.store(memory, guardNumber(g, value));
    }
    return {};
}

/// Calls a definition that gives lib::Done or lib::Bits, and exits if it refuses.
template <typename Result, typename... Parameters>
Operand callOrExit(Graph& g, Result (*definition)(Parameters...), Arguments arguments) {
    VmBuilder& ir = g.ir;
    constexpr bool reads = std::is_same_v<Result, lib::Bits>;
    const Operand* next = arguments.data();
    const std::array words{argumentAs<Parameters>(g, *next++)...};
    g.exits.takeSnapshot(); // or a stressed exit would come after the effect
    const Ssa result = ir.callC(reads ? Type::I64 : Type::I32, ir.address(definition), words,
                                reads ? 0 : alias::of(alias::kBuffers));
    g.exits.guard(ir.holdsFor(Condition::GreaterEqual, result, 0), Reason::Bounds);
    return reads ? Operand::whole(result, kUint32) : Operand{};
}

template <typename Definitions>
std::optional<Operand> tryDirectly(Graph& g, Arguments arguments) {
    std::optional<Operand> result;
    Definitions::forArity(
        static_cast<int>(arguments.size()), [&]<auto definition>() {
            result = callOrExit(g, definition, arguments);
        });
    return result;
}

} // namespace kalua::jit::builtins
