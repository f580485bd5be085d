// The x64 target, with System V's calling convention or Microsoft's.
#pragma once

#include "machine/Isa.h"

namespace kalua::backend::x64 {

enum : Register {
    kRax,
    kRcx,
    kRdx,
    kRbx,
    kRsp,
    kRbp,
    kRsi,
    kRdi,
    kR8,
    kR9,
    kR10,
    kR11,
    kR12,
    kR13,
    kR14,
    kR15
};

inline constexpr Register kScratch = kR11;
/// Frame is the busiest base, and rbx needs neither a prefix nor an index byte.
inline constexpr Register kFrame = kRbx;
inline constexpr Register kContext = kR14;
inline constexpr Register kGlobal = kR15;
inline constexpr Register kCallTarget = kR10;

Isa describe(Target target, Cpu cpu, bool keepsFramePointer);
void emit(Compilation& compilation, const Isa& isa, const MachineFunction& machine);
void link(const Link& link, int64_t distance, uint8_t* out);
Stubs generateStubs(const Isa& isa, const ManagedLayout& layout);
Frames managedFrames(const Isa& isa);

} // namespace kalua::backend::x64
