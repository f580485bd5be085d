// The alias classes of the VM's memory. A store disturbs only the loads of its own class.
#pragma once

#include "ir/Types.h"
#include "objects/Object.h"

namespace kalua::jit::alias {

enum Class : backend::AliasClass {
    kHelperSlots,
    kThread,
    kStack,
    kFreeCells,
    /// The stores that fill a new object. Nothing has been read from it, so they disturb nothing.
    kFresh,
    kShape,
    kSlotsPointer,
    kArrayPointer,
    kArrayEnd,
    /// With the array's capacity, its nominal size and `flag::kHoles`, which a nil item may change.
    kItems,
    kMetatable,
    /// The flags byte is read under two classes, since only a call can freeze a table.
    kReadOnly,
    kBarrier,
    kCells,
    /// With the bytes of userdata, and where those of strings are.
    kBuffers,
    kCaches,
    /// What only a call changes: environments, upvalues, validity, the memory category, hash parts.
    kSettled,
    kFirstField,
};

using Set = backend::AliasSet;

constexpr Set of(backend::AliasClass one) {
    return backend::aliasSet(one);
}

inline constexpr Set kAll = backend::kAllAliases;
inline constexpr Set kAllFields = kAll << kFirstField;
inline constexpr Set kAllocation = of(kHelperSlots) | of(kFreeCells) | of(kStack);
/// A lookup fills caches, and flags the tables that those depend on.
inline constexpr Set kLookup = of(kCaches) | of(kBarrier);
inline constexpr Set kInterrupt = kAllocation | of(kBarrier);
/// A collection may clear weak tables and caches.
inline constexpr Set kCollection =
    kAllocation | of(kBarrier) | of(kItems) | kAllFields | of(kCaches);

/// Fields are spread over the remaining classes by name. The string's own hash is seeded, and would
/// make the code differ from run to run.
inline backend::AliasClass field(const vm::String* name) {
    unsigned hash = 0;
    for (const char byte : name->view())
        hash = hash * 3 + static_cast<uint8_t>(byte);
    return kFirstField + hash % (backend::kAliasClassCount - kFirstField);
}

} // namespace kalua::jit::alias
