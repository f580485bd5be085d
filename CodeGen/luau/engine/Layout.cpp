#include "engine/Layout.h"

#include "a64/A64.h"
#include "debug/Layout.h"
#include "engine/Engine.h"
#include "x64/X64.h"

namespace kalua::jit {

using backend::Origin;
using backend::Stretch;
using vm::JitHooks;
using InlinedPosition = decltype(NativeCode::positions)::value_type;

#pragma GCC diagnostic ignored "-Winvalid-offsetof"

struct Layout {
    static constexpr int64_t kStubs = offsetof(Engine, shared_) + offsetof(SharedCode, stubs_);
    static constexpr int64_t kRoutines =
        offsetof(Engine, shared_) + offsetof(SharedCode, routines_);
};

constinit const vm::LayoutRow kalua_jit_layout[] = {
    {"frameRegister", isX64(kHostTarget) ? backend::x64::kFrame : backend::a64::kFrame},
    KALUA_FIELD(JitHooks, returnPoint),
    {"Engine.stubs", Layout::kStubs},
    {"Engine.routines", Layout::kRoutines},
    {"InstalledCode.start", backend::Layout::kCodeStart, sizeof(void*)},
    {"InstalledCode.size", backend::Layout::kCodeSize, sizeof(size_t)},
    {"SafepointTable.bytes", backend::Layout::kSafepointBytes, sizeof(void*)},
    {"SafepointTable.columns", backend::Layout::kSafepointColumns},
    {"SafepointTable.count", backend::Layout::kSafepointCount, sizeof(uint32_t)},

    KALUA_FIELD(FunctionData, versions),
    KALUA_FIELD(NativeCode, proto),
    KALUA_FIELD(NativeCode, installed),
    KALUA_FIELD(NativeCode, safepoints),
    KALUA_FIELD(NativeCode, infos),
    KALUA_FIELD(NativeCode, positions),
    KALUA_FIELD(NativeCode, inlinedCalls),
    KALUA_FIELD(NativeCode, origins),
    KALUA_FIELD(NativeCode, stretches),
    KALUA_SIZE(SafepointInfo),
    KALUA_FIELD(SafepointInfo, position),
    KALUA_SIZE(InlinedPosition),
    KALUA_FIELD(InlinedPosition, first),
    KALUA_FIELD(InlinedPosition, second),
    KALUA_SIZE(Position),
    KALUA_FIELD(Position, proto),
    KALUA_FIELD(Position, instruction),
    KALUA_FIELD(Position, caller),
    KALUA_SIZE(Stretch),
    KALUA_FIELD(Stretch, offset),
    KALUA_FIELD(Stretch, origin),
    KALUA_FIELD(Stretch, frameShift),
    KALUA_FIELD(Origin, id),
    {},
};

} // namespace kalua::jit
