// The arm64 target: ARMv8.0 with NEON, with Arm's calling convention or Apple's.
#pragma once

#include "machine/Isa.h"

namespace kalua::backend::a64 {

/// Carries a value within one node, or through a parallel move.
inline constexpr Register kScratch = 16;
/// Builds the addresses and operands that do not fit in an instruction; dead one instruction later.
inline constexpr Register kAssist = 17;
inline constexpr Register kVectorScratch = vectorRegister(31);
inline constexpr Register kCallTarget = 15;
inline constexpr Register kFrame = 26;
inline constexpr Register kContext = 27;
inline constexpr Register kGlobal = 28;
inline constexpr Register kFramePointer = 29;
inline constexpr Register kLink = 30;
inline constexpr Register kStack = 31;

Isa describe(Target target);
void emit(Compilation& compilation, const Isa& isa, const MachineFunction& machine);
void link(const Link& link, int64_t distance, uint8_t* out);
Stubs generateStubs(const Isa& isa, const ManagedLayout& layout);
Frames managedFrames(const Isa& isa);

/// Whether an addition or a comparison can encode the constant, or its negation.
bool isArithmeticImmediate(int64_t constant);
/// Whether `and`, `orr` and `eor` can: it must repeat one rotated run of ones.
bool isLogicalImmediate(uint64_t bits, Type type);

} // namespace kalua::backend::a64
