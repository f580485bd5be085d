// Where native code finds the fields of the VM's structures.
#pragma once

#include "execution/Frames.h"
#include "feedback/Caches.h"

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
inline constexpr int32_t kIsOpen = offsetof(vm::Shape, isOpen);
inline constexpr int32_t kIndexMask = offsetof(vm::Shape, indexMask);
inline constexpr int32_t kKeyIndex = offsetof(vm::Shape, index);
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
inline constexpr int32_t kImportEnvironment = offsetof(vm::ImportSite, environment);
inline constexpr int32_t kImportValue = offsetof(vm::ImportSite, value);
inline constexpr int32_t kSiteCalls = offsetof(vm::CallSite, calls);
inline constexpr int32_t kSiteTarget = offsetof(vm::CallSite, target);
inline constexpr int32_t kMeterBudget = offsetof(vm::Meter, budget);
inline constexpr int32_t kMeterCalls = offsetof(vm::Meter, calls);
inline constexpr int32_t kSiteFreeList = offsetof(vm::TableSite, freeList);
inline constexpr int32_t kSiteFields = offsetof(vm::TableSite, fields);

inline constexpr int32_t kStringSize = offsetof(vm::String, size);
inline constexpr int32_t kStringHash = offsetof(vm::String, hash);
inline constexpr int32_t kStringBytes = offsetof(vm::String, bytes);
inline constexpr int32_t kBufferSize = offsetof(vm::Buffer, size);
inline constexpr int32_t kUserdataTag = offsetof(vm::Userdata, small);
inline constexpr int32_t kUserdataSize = offsetof(vm::Userdata, size);
inline constexpr int32_t kUserdataMetatable = offsetof(vm::Userdata, metatable);
inline constexpr int32_t kCellValue = offsetof(vm::Cell, value);
inline constexpr int32_t kIntegerValue = offsetof(vm::IntegerBox, value);
inline constexpr int32_t kNextFree = offsetof(vm::FreeCell, next);
inline constexpr int32_t kUpvalueCount = offsetof(vm::Closure, upvalueCount);
inline constexpr int32_t kProto = offsetof(vm::Closure, proto);
inline constexpr int32_t kEnvironment = offsetof(vm::Closure, environment);
inline constexpr int32_t kDeclared = sizeof(vm::Closure) + offsetof(vm::Closure::Host, declared);
inline constexpr int32_t kEntry = offsetof(vm::Proto, entry);
inline constexpr int32_t kParameterCount = offsetof(vm::Proto, parameterCount);
inline constexpr int32_t kFrameExtent = offsetof(vm::Proto, frameExtent);
inline constexpr int32_t kSiteBase = offsetof(vm::Proto, siteBase);

inline constexpr int32_t kCallsLeft = offsetof(lua_State, callsLeft);
inline constexpr int32_t kStackEnd = offsetof(lua_State, stackEnd);
inline constexpr int32_t kBase = offsetof(lua_State, base);
inline constexpr int32_t kReturnAddress = offsetof(lua_State, returnAddress);
inline constexpr int32_t kSavedRegisters = offsetof(lua_State, savedRegisters);
inline constexpr int32_t kCount = offsetof(lua_State, count);
inline constexpr int32_t kResults = offsetof(lua_State, results);
inline constexpr int32_t kHelperSlots = offsetof(lua_State, helperSlots);
inline constexpr int32_t kCategory = offsetof(lua_State, activeCategory);
inline constexpr int32_t kHostCalls = offsetof(lua_State, hostCalls);
inline constexpr int32_t kNamecall = offsetof(lua_State, namecall);
inline constexpr int32_t kInlined = offsetof(lua_State, inlined);

inline constexpr int32_t kInterrupt = offsetof(vm::Global, callbacks.interrupt);
inline constexpr int32_t kErrorCallback = offsetof(vm::Global, callbacks.debugprotectederror);
inline constexpr int32_t kFreeCells = offsetof(vm::Global, heap.freeCells);
inline constexpr int32_t kCountedCells = offsetof(vm::Global, heap.countedCells);
inline constexpr int32_t kCategoryBytes = offsetof(vm::Global, heap.categoryBytes);
inline constexpr int32_t kCollectionDue = offsetof(vm::Global, heap.collectionDue);
inline constexpr int32_t kElidedAllowance = offsetof(vm::Global, heap.elidedAllowance);
inline constexpr int32_t kPollCredit = offsetof(vm::Global, heap.pollCredit);
inline constexpr int32_t kRoutineTable = offsetof(vm::Global, nearJitArea);
inline constexpr int32_t kHelperTable = offsetof(vm::Global, farJitArea);
inline constexpr int32_t kHashSeed = offsetof(vm::Global, hashSeed);
inline constexpr int32_t kBuiltins = offsetof(vm::Global, builtins);
inline constexpr int32_t kTagMetatables = offsetof(vm::Global, hostTypes.metatables);
inline constexpr int32_t kCharacters = offsetof(vm::Global, names.characters);
inline constexpr int32_t kTypeNamesByTag = offsetof(vm::Global, names.typesByTag);
inline constexpr int32_t kSharedLoads = offsetof(vm::GlobalWithCaches, caches.sharedLoads);

} // namespace offset
#pragma GCC diagnostic pop

inline constexpr int32_t kSlotBytes = sizeof(vm::Value);

using vm::kMaxInlineDepth;

} // namespace kalua::jit
