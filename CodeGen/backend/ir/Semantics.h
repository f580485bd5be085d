// What the pure operations compute. The folder and the reference interpreter both ask here, and the
// random tests hold each target to the same answers.
#pragma once

#include "ir/Function.h"

#include <optional>

namespace kalua::backend {

/// A value of any type. Those narrower than a V256 are zero-extended.
struct Bits {
    uint64_t low = 0;
    uint64_t high = 0;
    std::array<uint64_t, 2> upperHalf{};

    bool operator==(const Bits&) const = default;
};

constexpr uint32_t bitWidth(Type type) {
    return byteSize(type) * 8;
}
/// All the bits of a scalar type.
constexpr uint64_t bitMask(Type type) {
    return byteSize(type) == 4 ? UINT32_MAX : UINT64_MAX;
}
constexpr int64_t signedValue(Type type, uint64_t bits) {
    return type == Type::I32 ? static_cast<int32_t>(bits) : static_cast<int64_t>(bits);
}
/// An F32 is widened, which is exact but for a NaN's payload.
double floatValue(Type type, uint64_t bits);

/// The value of a Constant or an Address.
Bits constantBits(const Instruction& constant);

bool holds(Condition condition, Type operandType, uint64_t a, uint64_t b);

/// The result of a pure operation whose first operand has the type `operandType`.
Bits evaluate(const Instruction& instruction, Type operandType, std::span<const Bits> operands);

/// What a load of the given type gives, and what a store of such a value does.
Bits readMemory(const void* address, Access access, Type type);
void writeMemory(void* address, Access access, Type type, const Bits& value);

/// The result of CheckedAdd, CheckedSub or CheckedMul; none if it overflows.
std::optional<uint64_t> evaluateChecked(Op op, Type type, uint64_t a, uint64_t b);

/// Whether the target chooses the sign and payload of a NaN that the operation gives.
bool choosesNan(Op op);

} // namespace kalua::backend
