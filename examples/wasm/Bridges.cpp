#include "Bridges.h"

#include "Context.h"
#include "Traps.h"

#include <algorithm>

namespace wasm {
namespace {

ir::Memory wordAt(ir::Value words, size_t index) {
    return {.base = words,
            .offset = static_cast<int32_t>(index * sizeof(uint64_t)),
            .aliasClass = alias::kRuntime};
}

std::vector<ir::Value> loadAll(ir::Builder& ir, ir::Value words, std::span<const ir::Type> types) {
    std::vector<ir::Value> values;
    for (const ir::Type type : types)
        values.push_back(ir.load(type, wordAt(words, values.size())));
    return values;
}

} // namespace

ir::Signature entrySignature() {
    return {.parameters = std::vector(4, ir::Type::I64)};
}

void buildEntry(ir::Builder& ir, const FunctionType& type) {
    ir.pinParameters();
    const ir::Value code = ir.parameter(2);
    const ir::Value words = ir.parameter(3);
    const std::vector<ir::Value> results =
        ir.callIndirect(type.signature, code, loadAll(ir, words, type.signature.parameters));
    for (size_t index = 0; index < results.size(); ++index)
        ir.store(wordAt(words, index), results[index]);
    ir.ret();
}

void buildBridge(ir::Builder& ir, const FunctionType& type, uint32_t calleeSlot) {
    ir.checkStack(loadFixedSlot(ir, slot::kStackLimit), idOf(TrapKind::StackOverflow));
    const size_t count = std::max({type.parameters.size(), type.results.size(), size_t{1}});
    const ir::Value words = ir.stackSpace(count * sizeof(uint64_t));
    for (uint32_t index = 0; index < type.parameters.size(); ++index)
        ir.store(wordAt(words, index), ir.parameter(index));
    const ir::Value callee = ir.load(ir::Type::I64, slotAt(ir, calleeSlot, alias::kRuntime));
    ir.call(ir::Type::Void, ir.pointer(enter), {callee, words});
    ir.retAll(loadAll(ir, words, type.signature.results));
}

} // namespace wasm
