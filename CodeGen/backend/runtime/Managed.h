// The managed convention: frames on a stack that the client owns, and may move or suspend.
//
//        Frame - 8    the return address
//        Frame        the client's reserved bytes
//                     spill slots
//        Outgoing     the client's again; a callee's Frame is Outgoing + an offset of at least 8
//
// Frame, Context and Global stay in callee-saved registers. The machine stack is flat: a prologue
// moves the return address into the frame and a return puts it back, so calls and returns still
// pair for the predictor, the stack is always aligned for C, and suspending saves nothing. No other
// register survives a managed call or a runtime call, so either can be resumed at its return
// address with just Frame and the result.
//
// Helpers are reached through shared stubs, which store Frame and the return address in Context,
// call the helper, then reload both and continue there. So a helper moves the stack by changing the
// one, and leaves native code by setting the other to `Stubs::leave`. A helper that re-enters
// native code must itself keep the three Context fields.
// A plain C call stores the same two but reloads neither, so that wherever a profiler interrupts C
// code, Context says which frame had called out, and from where.
//
// To an unwinder, all the managed frames since the last entry are one: that of the stub that
// entered. A helper's stub has a frame of its own, so a backtrace shows the innermost managed
// function.
//
// A routine is a fast path that many sites share. It has no frame, makes no call, and may change
// only `Isa::routineRegisters`, so its caller keeps most values where they are. What it cannot do,
// it hands over to a helper, which sees a cold call made at the caller's site.
#pragma once

#include "Target.h"
#include "unwind/Frames.h"

#include <array>
#include <cstdint>
#include <vector>

namespace kalua::backend {

/// Where generated code finds things in the client's two structures, as byte offsets. Those below
/// 128 make shorter x64 code.
struct ManagedLayout {
    // In Context, 8 bytes each.
    int32_t frame = 0;
    int32_t returnAddress = 0;
    /// Points to the SavedRegisters during a cold call or an exit; null during a runtime call.
    int32_t savedRegisters = 0;
    /// The stack check fails if Outgoing + `Function::outgoingBytes` is above this address.
    int32_t stackLimit = 0;
    /// Where a failed stack check puts that sum.
    int32_t stackNeeded = 0;
    /// Where a helper leaves the result of a routine that handed over to it.
    int32_t routineResult = 0;

    // In Global.
    /// `kStubCount` addresses, which the client fills from `Stubs::table`.
    int32_t stubTable = 0;
    /// Each holds a `void (*)(Context*)`. After the first the prologue goes on without checking
    /// again; the second serves guards, and must not come back to them.
    int32_t stackHelper = 0;
    int32_t exitHelper = 0;
    /// Holds a `struct { uint64_t; Context*; } (*)(Context*, p0, p1)`; see `Stubs::foreign`.
    int32_t foreignHelper = 0;
};

/// The registers at a cold call, by hardware number. Only those that hold values are filled in.
struct SavedRegisters {
    std::array<uint64_t, 32> general;
    std::array<std::array<uint64_t, 2>, 32> vector;
};

/// How many vector registers each variant of the cold stub keeps; a site takes the first that will
/// do. The stubs for runtime calls and for routines follow them in the table.
inline constexpr std::array<uint32_t, 5> kColdStubVectors = {0, 4, 8, 16, 32};
inline constexpr uint32_t kRuntimeStub = kColdStubVectors.size();
inline constexpr uint32_t kHandOverStub = kRuntimeStub + 1;
inline constexpr uint32_t kStubCount = kHandOverStub + 1;

/// Calls `target` as a managed function with the given Frame. Once that returns, or a helper
/// leaves, stores Frame in Context and gives the result register. It may be re-entered from a
/// helper. An I32 parameter must be zero-extended, as it is between managed functions.
using EnterStub = uint64_t (*)(void* context, void* global, void* frame, const void* target,
                               uint64_t p0, uint64_t p1);
/// Like EnterStub, but continues at a return address: that of a CallManaged, with the callee's
/// Frame, or that of a runtime call, with the caller's own. `result` is the bits of the call's
/// value.
using ResumeStub = uint64_t (*)(void* context, void* global, void* frame, const void* address,
                                uint64_t result);

/// Position-independent code, and offsets into it.
struct Stubs {
    std::vector<uint8_t> code;
    uint32_t enter = 0;
    uint32_t resume = 0;
    /// The return address that `enter` gives its target, where both it and `resume` end.
    uint32_t leave = 0;
    /// A managed function whose whole body is the foreign helper. That gives the result, and sets
    /// the return address in Context to the one in its frame or to `leave`. Either way one return
    /// answers the one call, so the processor goes on predicting those that follow. The helper also
    /// gives the Context to go on with, which may be another one.
    uint32_t foreign = 0;
    std::array<uint32_t, kStubCount> table{};
    /// One for each stub, in the order of the code. None refers to another, so each may be moved.
    std::vector<Frames> frames;
};

Stubs generateStubs(Target target, Cpu cpu, const ManagedLayout& layout);

/// Describes `size` bytes of any managed functions and routines, with a single row.
Frames managedFrames(Target target, uint32_t size);

} // namespace kalua::backend
