// Helpers: the C++ functions that native code calls for what it cannot do in line.
#pragma once

#include "code/Aliases.h"
#include "code/Offsets.h"
#include "execution/Driver.h"
#include "runtime/Managed.h"

namespace kalua::jit {

enum class HelperKind : uint8_t {
    Plain, ///< it runs no script, and raises no error but for memory
    /// It may run a script, be that only an error's handler. It changes nothing before it does.
    Scripts,
    /// The same, and each call is a missed fast path, which reports count.
    Fallback,
};

// A row has the helper's name, its function in engine/HelperFunctions.cpp, its kind, the alias
// classes that it may write, and the type of its result. A cold call passes the operands and gets
// the result in `lua_State::helperSlots`.
// clang-format off
#define KALUA_HELPERS(X) \
    X(GrowStack,          growStack,                           Plain,    kAll,        Tagged) \
    X(Exit,               exitToInterpreter,                   Plain,    kAll,        Tagged) \
    X(EnterFrame,         enterFrame,                          Plain,    kAll,        Tagged) \
    X(EnterAndPoll,       enterAndPoll,                        Plain,    kAll,        Ref) \
    X(Poll,               poll<true>,                          Plain,    kCollection, Tagged) \
    X(Interrupt,          poll<false>,                         Plain,    kInterrupt,  Tagged) \
    X(Refill,             refill,                              Plain,    kAllocation, Ref) \
    X(NewTable,           newTable,                            Plain,    kAllocation, Ref) \
    X(RefillTable,        refillTable,                         Plain,    kAllocation, Ref) \
    X(NewClosure,         vm::newClosure,                      Plain,    kAllocation, Ref) \
    X(AssembleTable,      makeTable,                           Plain,    kAllocation, Ref) \
    X(AssembleClosure,    makeClosure,                         Plain,    kAllocation, Ref) \
    X(ShareClosure,       vm::shareClosure,                    Plain,    kAllocation, Ref) \
    X(WriteBarrier,       vm::writeBarrier,                    Plain,    kAll,        Tagged) \
    X(SetMetatable,       vm::setMetatable,                    Plain,    kAllocation, Tagged) \
    X(SetList,            setList,                             Plain,    kAll,        Tagged) \
    X(GetField,           getField,                            Fallback, kAll,        Tagged) \
    X(GetMethod,          getMethod,                           Fallback, kAll,        Tagged) \
    X(GetImport,          getImport,                           Fallback, kAll,        Tagged) \
    X(SetField,           setField,                            Fallback, kAll,        Tagged) \
    X(GetIndex,           getIndex,                            Fallback, kAll,        Tagged) \
    X(SetIndex,           setIndex,                            Fallback, kAll,        Tagged) \
    X(Arithmetic,         arithmetic,                          Fallback, kAll,        Tagged) \
    X(Length,             length,                              Fallback, kAll,        F64) \
    X(Compare,            compare,                             Fallback, kAll,        I32) \
    X(Concatenate,        joinValues<vm::concatenate>,         Scripts,  kAll,        Tagged) \
    X(Interpolate,        joinValues<vm::interpolate>,         Scripts,  kAll,        Tagged) \
    X(JoinText,           joinText,                            Plain,    kAllocation, Tagged) \
    X(PrepareNumericLoop, prepareLoop<vm::prepareNumericLoop>, Scripts,  kAllocation, Tagged) \
    X(PrepareIteration,   prepareLoop<vm::prepareIteration>,   Scripts,  kAll,        Tagged) \
    X(TryBuiltin,         tryBuiltin,                          Plain,    kAllocation, Tagged) \
    X(CallBuiltin,        callBuiltin,                         Scripts,  kCollection, Tagged) \
    X(ResolveCallable,    resolveCallable,                     Fallback, kAllocation, Ref) \
    X(PlaceResults,       placeResults,                        Plain,    kAllocation, Tagged) \
    X(PlaceItems,         placeItems,                          Plain,    kAllocation, Tagged) \
    X(PlaceVarargs,       placeVarargs,                        Plain,    kAllocation, Tagged)
// clang-format on

enum class Helper : uint8_t {
#define KALUA_NAME(name, ...) name,
    KALUA_HELPERS(KALUA_NAME)
#undef KALUA_NAME
};

struct HelperInfo {
    HelperKind kind;
    alias::Set writes;
    backend::Type result;
};

#define KALUA_ROW(name, function, kind, writes, result)                                            \
    HelperInfo{HelperKind::kind, alias::writes, backend::Type::result},
inline constexpr std::array kHelpers{KALUA_HELPERS(KALUA_ROW)};
#undef KALUA_ROW

constexpr const HelperInfo& infoOf(Helper helper) {
    return kHelpers[static_cast<size_t>(helper)];
}

/// Added to the count of arguments of a C function that native code calls as a metamethod.
inline constexpr int kAsHandler = 1 << 30;
/// Added to that of a declared function that has been called directly, and has thrown. It is called
/// again only to get the frame in which the error happens.
inline constexpr int kRethrows = 1 << 29;

/// A helper's entry for a path that is not cold, where saving every register would cost too much.
using HotHelper = uint64_t (*)(lua_State*, uint64_t, uint64_t, uint64_t, uint64_t);
using HotHelpers = std::array<HotHelper, kHelpers.size()>;

/// Where native code finds them.
struct HelperTable {
    std::array<const void*, backend::kStubCount> stubs;
    const void* callForeign;
    std::array<const void*, kHelpers.size()> helpers;

    static HelperTable& of(vm::Global& global) { return global.farJitArea.as<HelperTable>(); }
};

constexpr int32_t offsetOf(Helper helper) {
    return offset::kHelperTable + static_cast<int32_t>(offsetof(HelperTable, helpers) +
                                                       static_cast<size_t>(helper) * sizeof(void*));
}

inline constexpr backend::ManagedLayout kManagedLayout{
    .frame = offset::kBase,
    .returnAddress = offset::kReturnAddress,
    .savedRegisters = offset::kSavedRegisters,
    .stackLimit = offset::kStackEnd,
    .stackNeeded = offset::kHelperSlots,
    .routineResult = offset::kHelperSlots,
    .stubTable = offset::kHelperTable,
    .stackHelper = offsetOf(Helper::GrowStack),
    .exitHelper = offsetOf(Helper::Exit),
    .foreignHelper = offset::kHelperTable + offsetof(HelperTable, callForeign),
};

} // namespace kalua::jit
