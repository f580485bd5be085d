#include "Types.h"

#include <bit>
#include <mutex>

namespace wasm {
namespace {

constexpr uint8_t kNullableReference = 0x63;
constexpr uint8_t kReference = 0x64;

/// The short forms of references, from `exnref` to `nullexnref`.
bool isAbstractHeapType(uint8_t code) {
    return code >= 0x69 && code <= 0x74;
}

uint32_t idOf(const FunctionType& type) {
    static std::mutex mutex;
    static std::map<std::pair<std::vector<ValueType>, std::vector<ValueType>>, uint32_t> ids;
    const std::lock_guard lock(mutex);
    return ids.try_emplace({type.parameters, type.results}, ids.size()).first->second;
}

} // namespace

const char* toString(ValueType type) {
    switch (type) {
    case ValueType::I32: return "i32";
    case ValueType::I64: return "i64";
    case ValueType::F32: return "f32";
    case ValueType::F64: return "f64";
    case ValueType::FuncRef: return "funcref";
    case ValueType::ExternRef: return "externref";
    case ValueType::Any: return "a value";
    }
    return "";
}

ValueType readHeapType(Reader& reader) {
    const uint8_t code = reader.byte();
    if (code == 0x70)
        return ValueType::FuncRef;
    if (code == 0x6f)
        return ValueType::ExternRef;
    if (code == 0x69 || code == 0x74)
        reader.fail(Fault::Unsupported, "exceptions");
    reader.fail(Fault::Unsupported,
                isAbstractHeapType(code) ? "garbage collection" : "typed references");
}

ValueType readReferenceType(Reader& reader) {
    if (isAbstractHeapType(reader.peek()))
        return readHeapType(reader);
    const uint8_t code = reader.byte();
    if (code == kNullableReference)
        return readHeapType(reader);
    if (code == kReference)
        reader.fail(Fault::Unsupported, "typed references");
    reader.fail(Fault::Malformed, "the type " + hex(code) + " cannot stand here");
}

ValueType readValueType(Reader& reader) {
    const auto take = [&](ValueType type) {
        reader.byte();
        return type;
    };
    switch (reader.peek()) {
    case 0x7f: return take(ValueType::I32);
    case 0x7e: return take(ValueType::I64);
    case 0x7d: return take(ValueType::F32);
    case 0x7c: return take(ValueType::F64);
    case 0x7b: reader.fail(Fault::Unsupported, "SIMD");
    default: return readReferenceType(reader);
    }
}

ir::Value constantOf(ir::Builder& ir, ValueType type, uint64_t bits) {
    switch (type) {
    case ValueType::I32: return ir.i32(static_cast<int32_t>(bits));
    case ValueType::F32: return ir.f32(std::bit_cast<float>(static_cast<uint32_t>(bits)));
    case ValueType::F64: return ir.f64(std::bit_cast<double>(bits));
    default: return ir.i64(static_cast<int64_t>(bits));
    }
}

FunctionType::FunctionType(std::vector<ValueType> parameters, std::vector<ValueType> results)
    : parameters(std::move(parameters)), results(std::move(results)),
      id(idOf(*this)), signature{.convention = ir::Convention::Internal} {
    for (const ValueType type : this->parameters)
        signature.parameters.push_back(machineType(type));
    for (const ValueType type : this->results)
        signature.results.push_back(machineType(type));
}

} // namespace wasm
