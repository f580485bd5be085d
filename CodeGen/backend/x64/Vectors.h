// What vectorized loops need beyond arithmetic: comparisons, shifts, and changes of lane width.
#pragma once

#include "emit/NodeReader.h"
#include "x64/FunctionWriter.h"

namespace kalua::backend::x64 {

inline bool isWide(const Node& node) {
    return node.type == Type::V256 || node.inputType == Type::V256;
}

/// A vector register, as wide as the node needs it.
inline x86::Vec lanes(const Node& node, Register reg) {
    return vectorFor(reg, isWide(node) ? Type::V256 : Type::V128);
}

/// A vector with these bits in each 64; it may take the vector scratch register.
asmjit::Operand repeated(FunctionWriter& out, const Node& node, uint64_t bits);

void emitVector(FunctionWriter& out, const NodeReader& in, const Node& node);
void emitPackedLoad(FunctionWriter& out, const NodeReader& in, const Node& node);
void emitPackedStore(FunctionWriter& out, const NodeReader& in, const Node& node);

} // namespace kalua::backend::x64
