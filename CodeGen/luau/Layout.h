// What translated code knows of the VM: where fields lie, which may alias, and the helpers.
#pragma once

#include "ir/Types.h"
#include "runtime/Frames.h"
#include "runtime/Managed.h"

#include <cstddef>

namespace kalua::jit {

// The VM's structures inherit their headers, which both supported compilers lay out as C would.
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Winvalid-offsetof"
namespace offset {

inline constexpr int32_t kKind = offsetof(vm::Object, kind);
inline constexpr int32_t kFlags = offsetof(vm::Object, flags);

inline constexpr int32_t kArrayEnd = offsetof(vm::Table, arrayEnd);
inline constexpr int32_t kSlotCapacity = offsetof(vm::Table, small);
inline constexpr int32_t kShape = offsetof(vm::Table, shape);
inline constexpr int32_t kSlots = offsetof(vm::Table, slots);
inline constexpr int32_t kArray = offsetof(vm::Table, array);
inline constexpr int32_t kMetatable = offsetof(vm::Table, metatable);
inline constexpr int32_t kHash = offsetof(vm::Table, hash);
/// From the first item.
inline constexpr int32_t kArrayCapacity =
    int32_t{offsetof(vm::Storage, capacity)} - int32_t{sizeof(vm::Storage)};
inline constexpr int32_t kNominalSize =
    int32_t{offsetof(vm::Storage, small)} - int32_t{sizeof(vm::Storage)};
inline constexpr int32_t kHashCapacity = offsetof(vm::HashPart, capacity);
inline constexpr int32_t kHashUsed = offsetof(vm::HashPart, used);

inline constexpr int32_t kMetamethods = offsetof(vm::Shape, metamethods);
inline constexpr int32_t kIndexSlot = offsetof(vm::Shape, indexSlot);
inline constexpr int32_t kKeyCount = offsetof(vm::Shape, count);
inline constexpr int32_t kLayout = offsetof(vm::Shape, layout);
inline constexpr int32_t kInherits = offsetof(vm::Shape, inherits);
inline constexpr int32_t kKeyList = offsetof(vm::Shape, keyList);
inline constexpr int32_t kLastInheriting = offsetof(vm::Shape, lastInheriting);

inline constexpr int32_t kCacheShape = offsetof(vm::FieldCache, shape);
inline constexpr int32_t kCacheMask = offsetof(vm::FieldCache, mask);
inline constexpr int32_t kCacheOffset = offsetof(vm::FieldCache, offset);
inline constexpr int32_t kCacheRetryOn = offsetof(vm::FieldCache, retryOn);
inline constexpr int32_t kCacheBecomes = offsetof(vm::FieldCache, becomes);
inline constexpr int32_t kCacheName = offsetof(vm::FieldCache, name);
inline constexpr int32_t kSiteEntry = offsetof(vm::FieldSite, entry);
inline constexpr int32_t kImportEnvironment = offsetof(vm::ImportCache, environment);
inline constexpr int32_t kImportValue = offsetof(vm::ImportCache, value);
inline constexpr int32_t kSiteFreeList = offsetof(vm::TableSite, freeList);
inline constexpr int32_t kSiteFields = offsetof(vm::TableSite, fields);

inline constexpr int32_t kStringSize = offsetof(vm::String, size);
inline constexpr int32_t kStringBytes = offsetof(vm::String, bytes);
inline constexpr int32_t kBufferSize = offsetof(vm::Buffer, size);
inline constexpr int32_t kCellValue = offsetof(vm::Cell, value);
inline constexpr int32_t kIntegerValue = offsetof(vm::IntegerBox, value);
inline constexpr int32_t kNextFree = offsetof(vm::FreeCell, next);
inline constexpr int32_t kUpvalueCount = offsetof(vm::Closure, upvalueCount);
inline constexpr int32_t kProto = offsetof(vm::Closure, proto);
inline constexpr int32_t kEnvironment = offsetof(vm::Closure, environment);
inline constexpr int32_t kEntry = offsetof(vm::Proto, entry);
inline constexpr int32_t kParameterCount = offsetof(vm::Proto, parameterCount);
inline constexpr int32_t kFrameExtent = offsetof(vm::Proto, frameExtent);
inline constexpr int32_t kSites = offsetof(vm::Proto, sites);

inline constexpr int32_t kCallsLeft = offsetof(lua_State, callsLeft);
inline constexpr int32_t kStackEnd = offsetof(lua_State, stackEnd);
inline constexpr int32_t kCount = offsetof(lua_State, count);
inline constexpr int32_t kResults = offsetof(lua_State, results);
inline constexpr int32_t kMailbox = offsetof(lua_State, mailbox);
inline constexpr int32_t kCategory = offsetof(lua_State, activeCategory);
inline constexpr int32_t kHostCalls = offsetof(lua_State, hostCalls);
inline constexpr int32_t kInlined = offsetof(lua_State, inlined);

inline constexpr int32_t kInterrupt = offsetof(vm::Global, callbacks.interrupt);
inline constexpr int32_t kErrorCallback = offsetof(vm::Global, callbacks.debugprotectederror);
inline constexpr int32_t kFreeCells = offsetof(vm::Global, heap.freeCells);
inline constexpr int32_t kCollectionDue = offsetof(vm::Global, heap.collectionDue);
inline constexpr int32_t kElidedAllowance = offsetof(vm::Global, heap.elidedAllowance);
inline constexpr int32_t kPollCredit = offsetof(vm::Global, heap.pollCredit);
inline constexpr int32_t kRoutines = offsetof(vm::Global, routines);
inline constexpr int32_t kNativeTable = offsetof(vm::Global, nativeTable);
inline constexpr int32_t kBuiltins = offsetof(vm::Global, builtins);
inline constexpr int32_t kCharacters = offsetof(vm::Global, characters);
inline constexpr int32_t kTypeNamesByTag = offsetof(vm::Global, typeNamesByTag);
inline constexpr int32_t kSharedLoads = offsetof(vm::Global, sharedLoads);

} // namespace offset

/// What native code calls for what may raise an error. A cold call passes its operands and gets its
/// result in the thread's mailbox. Helpers.cpp has one function for each.
enum class Helper : uint8_t {
    GrowStack,
    Exit,
    EnterFrame,
    EnterAndPoll,
    Poll,
    Interrupt,
    Refill,
    NewTable,
    NewClosure,
    AssembleTable,
    AssembleClosure,
    ShareClosure,
    WriteBarrier,
    SetMetatable,
    SetList,
    GetField,
    GetMethod,
    GetImport,
    SetField,
    GetIndex,
    SetIndex,
    Arithmetic,
    Length,
    Compare,
    Concatenate,
    Interpolate,
    JoinText,
    PrepareNumericLoop,
    PrepareIteration,
    TryBuiltin,
    CallBuiltin,
    ResolveCallable,
    PlaceResults,
    PlaceVarargs,
};

/// Whether it may call a script, be that only the handler of an error other than for memory. Such a
/// helper changes nothing before it first does.
constexpr bool mayRunScripts(Helper helper) {
    using enum Helper;
    switch (helper) {
    case GetField:
    case GetMethod:
    case GetImport:
    case SetField:
    case GetIndex:
    case SetIndex:
    case Arithmetic:
    case Length:
    case Compare:
    case Concatenate:
    case Interpolate:
    case PrepareNumericLoop:
    case PrepareIteration:
    case CallBuiltin:
    case ResolveCallable: return true;
    case GrowStack:
    case Exit:
    case EnterFrame:
    case EnterAndPoll:
    case Poll:
    case Interrupt:
    case Refill:
    case NewTable:
    case NewClosure:
    case AssembleTable:
    case AssembleClosure:
    case ShareClosure:
    case WriteBarrier:
    case SetMetatable:
    case SetList:
    case JoinText:
    case TryBuiltin:
    case PlaceResults:
    case PlaceVarargs: break;
    }
    return false;
}

/// The fast paths that compact code shares; see Routines.cpp. A *site* is an instruction's `d`.
enum class Routine : uint8_t {
    Enter,     ///< (closure, argument count) gives the closure
    Call,      ///< stands as the entry of any value: (value, argument count)
    GetField,  ///< (object, site)
    GetMethod, ///< (object, site)
    SetField,  ///< (object, site, value)
    GetGlobal, ///< (site)
    SetGlobal, ///< (value, site)
    GetImport, ///< (site)
    GetIndex,  ///< (object, key)
    SetIndex,  ///< (object, key, value)
    Length,    ///< (value)
    Equal,     ///< (a, b) gives an I32
};
inline constexpr size_t kRoutineCount = static_cast<size_t>(Routine::Equal) + 1;

constexpr int32_t offsetOf(Routine routine) {
    return offset::kRoutines + static_cast<int32_t>(static_cast<size_t>(routine) * sizeof(void*));
}

/// `Global::nativeTable` has the stubs, the helper that calls C functions, and then the others.
inline constexpr size_t kHostHelperIndex = backend::kStubCount;

constexpr size_t tableIndexOf(Helper helper) {
    return kHostHelperIndex + 1 + static_cast<size_t>(helper);
}

constexpr int32_t offsetOf(Helper helper) {
    return offset::kNativeTable + static_cast<int32_t>(tableIndexOf(helper) * sizeof(void*));
}

inline constexpr backend::ManagedLayout kManagedLayout{
    .frame = offsetof(lua_State, base),
    .returnAddress = offsetof(lua_State, returnAddress),
    .savedRegisters = offsetof(lua_State, savedRegisters),
    .stackLimit = offsetof(lua_State, stackEnd),
    .stackNeeded = offset::kMailbox,
    .routineResult = offset::kMailbox,
    .stubTable = offset::kNativeTable,
    .stackHelper = offsetOf(Helper::GrowStack),
    .exitHelper = offsetOf(Helper::Exit),
    .foreignHelper = offset::kNativeTable + kHostHelperIndex * sizeof(void*),
};
#pragma GCC diagnostic pop

namespace alias {

enum Class : backend::AliasClass {
    kMailbox,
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
inline constexpr Set kAllocation = of(kMailbox) | of(kFreeCells) | of(kStack);
/// A lookup fills caches, and flags the tables that those depend on.
inline constexpr Set kLookup = of(kCaches) | of(kBarrier);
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

} // namespace alias

/// Native code counts inlined calls only around real ones, so it leaves the last calls before the
/// depth limit to the interpreter.
inline constexpr int kMaxInlineDepth = 8;

} // namespace kalua::jit
