// WebAssembly's types, and what they are to the backend.
#pragma once

#include "Reader.h"
#include "kalua/Backend.h"

namespace wasm {

namespace ir = kalua::ir;

/// Any is for operands that unreachable code takes from an empty stack.
enum class ValueType : uint8_t { I32, I64, F32, F64, FuncRef, ExternRef, Any };

const char* toString(ValueType type);
ValueType readValueType(Reader& reader);
ValueType readReferenceType(Reader& reader);
/// What follows `ref.null`.
ValueType readHeapType(Reader& reader);

constexpr bool isReference(ValueType type) {
    return type == ValueType::FuncRef || type == ValueType::ExternRef;
}

/// A reference is a pointer, and null is 0.
constexpr ir::Type machineType(ValueType type) {
    switch (type) {
    case ValueType::I32: return ir::Type::I32;
    case ValueType::F32: return ir::Type::F32;
    case ValueType::F64: return ir::Type::F64;
    default: return ir::Type::I64;
    }
}

ir::Value constantOf(ir::Builder& ir, ValueType type, uint64_t bits);

struct FunctionType {
    FunctionType(std::vector<ValueType> parameters, std::vector<ValueType> results);

    std::vector<ValueType> parameters;
    std::vector<ValueType> results;
    /// The same for equal types, in whichever module.
    uint32_t id;
    ir::Signature signature;
};

/// In pages or in elements.
struct Limits {
    uint32_t minimum = 0;
    std::optional<uint32_t> maximum{};
};

struct TableType {
    ValueType element = ValueType::FuncRef;
    Limits limits{};

    bool canGrow() const { return limits.maximum != limits.minimum; }
};

struct GlobalType {
    ValueType value = ValueType::I32;
    bool isMutable = false;

    bool operator==(const GlobalType&) const = default;
};

inline constexpr uint32_t kPageBits = 16;
inline constexpr uint32_t kMostPages = 1U << 16;

} // namespace wasm
