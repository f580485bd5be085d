// What generated code and its instance agree on. The instance's context is an array of 64-bit
// slots, to which a pinned register points.
#pragma once

#include "Module.h"

namespace wasm {

inline constexpr uint32_t kContextRegister = 0;
inline constexpr uint32_t kMemoryRegister = 1;
inline constexpr uint32_t kPinnedRegisters = 2;

namespace slot {

inline constexpr uint32_t kStackLimit = 0;
/// The addresses of the LinearMemory, of the Segments, and of a Callable for each function.
inline constexpr uint32_t kMemory = 1;
inline constexpr uint32_t kSegments = 2;
inline constexpr uint32_t kFunctions = 3;
/// The Callable that an indirect call is about to reach through a bridge.
inline constexpr uint32_t kForeignCallee = 4;

/// The address of the Table.
constexpr uint32_t table(uint32_t index) {
    return kForeignCallee + 1 + 2 * index;
}
/// The address of its elements, if it cannot grow.
constexpr uint32_t fixedElements(uint32_t index) {
    return table(index) + 1;
}
/// The value, or for an import its address.
inline uint32_t global(const Module& module, uint32_t index) {
    return table(module.tables.size()) + index;
}
/// The address of the Callable.
inline uint32_t importedFunction(const Module& module, uint32_t index) {
    return global(module, module.globals.size()) + index;
}
inline uint32_t count(const Module& module) {
    return importedFunction(module, module.importedFunctions);
}

} // namespace slot

/// Alias classes: a store to one never changes what was loaded from another.
namespace alias {

inline constexpr uint8_t kMemory = 0;
inline constexpr uint8_t kGlobals = 1;
inline constexpr uint8_t kElements = 2;
/// The sizes of memory and tables, the places of elements, and what calls hand over.
inline constexpr uint8_t kRuntime = 3;

} // namespace alias

inline ir::Memory slotAt(ir::Builder& ir, uint32_t slot, uint8_t aliasClass) {
    return {.base = ir.pinned(kContextRegister),
            .offset = static_cast<int32_t>(slot * sizeof(uint64_t)),
            .aliasClass = aliasClass};
}

/// Of a slot that instantiation sets for good.
inline ir::Value loadFixedSlot(ir::Builder& ir, uint32_t slot) {
    ir::Memory place = slotAt(ir, slot, alias::kRuntime);
    place.isImmutable = true;
    return ir.load(ir::Type::I64, place);
}

} // namespace wasm
