// Routines: fast paths that compact code shares. lower/Routines.cpp builds them.
#pragma once

#include "code/Offsets.h"
#include "ir/Types.h"

namespace kalua::jit {

// A row has the routine's name, its builder, the type of its result, and those of its parameters. A
// site is passed as an I64, its instruction's `d`.
// clang-format off
#define KALUA_ROUTINES(X) \
    X(Enter,     enter,     Ref,    Ref, I32)               /* closure, count of arguments */ \
    X(Call,      call,      Tagged, Tagged, I32)            /* stands as the entry of any value */ \
    X(GetField,  getField,  Tagged, Tagged, I64)            /* object, site */ \
    X(GetMethod, getMethod, Tagged, Tagged, I64)            /* object, site */ \
    X(SetField,  setField,  Void,   Tagged, I64, Tagged)    /* object, site, value */ \
    X(GetGlobal, getGlobal, Tagged, I64)                    /* site */ \
    X(SetGlobal, setGlobal, Void,   Tagged, I64)            /* value, site */ \
    X(GetImport, getImport, Tagged, I64)                    /* site */ \
    X(GetIndex,  getIndex,  Tagged, Tagged, Tagged)         /* object, key */ \
    X(SetIndex,  setIndex,  Void,   Tagged, Tagged, Tagged) /* object, key, value */ \
    X(Length,    length,    Tagged, Tagged) \
    X(Equal,     compare,   I32,    Tagged, Tagged)
// clang-format on

enum class Routine : uint8_t {
#define KALUA_NAME(name, ...) name,
    KALUA_ROUTINES(KALUA_NAME)
#undef KALUA_NAME
};

#define KALUA_NAME(name, ...) Routine::name,
inline constexpr std::array kRoutines{KALUA_ROUTINES(KALUA_NAME)};
#undef KALUA_NAME

/// Where native code finds them.
struct RoutineTable {
    std::array<const void*, kRoutines.size()> routines;
    /// The entry that `Routine::Call` gives to what is no function.
    const void* callOther;

    static RoutineTable& of(vm::Global& global) { return global.nearJitArea.as<RoutineTable>(); }
};

constexpr int32_t offsetOf(Routine routine) {
    return offset::kRoutineTable +
           static_cast<int32_t>(static_cast<size_t>(routine) * sizeof(void*));
}

} // namespace kalua::jit
