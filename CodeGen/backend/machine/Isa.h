// All that the shared stages know about a target.
#pragma once

#include "Compilation.h"
#include "machine/Machine.h"

namespace kalua::backend {

/// How a system's C convention departs from that of Conventions.h.
struct CRules {
    /// The third argument takes the third register of its class, whatever the first two were.
    bool countsPositions = false;
    /// Below the arguments on the stack, for the callee to use.
    uint32_t homeBytes = 0;
    /// An argument on the stack takes its own size rather than a word.
    bool packsStack = false;
};

struct Isa {
    Target target = Target::X64;
    /// With the x64 extensions of `Cpu::Modern`.
    bool modern = false;
    /// Arithmetic can read an operand from memory.
    bool hasMemoryOperands = false;
    bool hasAndNot = false;
    /// The form TopBits is worth using.
    bool comparesTopBits = false;
    Type widestVector = Type::V128;
    /// It has the forms Product and BitField, and operations with an `inner` one.
    bool hasCombinedArithmetic = false;

    /// Leaves out the scratch registers, but not yet the pinned ones.
    RegisterSet allocatable;
    /// What is left under stress; it includes every fixed result register.
    RegisterSet few;
    /// What the fast mode keeps back: four of each class, among them every register that a result
    /// is fixed to or that a node other than a call overwrites.
    RegisterSet temporaries;
    /// What a C function keeps. Of a vector register a caller counts on the low 64 bits only.
    RegisterSet calleeSaved;
    /// All that a routine may change, its arguments and its result among them.
    RegisterSet routineRegisters;
    Register generalScratch = kNoRegister;
    Register vectorScratch = kNoRegister;

    /// Always so on arm64. On x64 it takes rbp out of `allocatable`.
    bool keepsFramePointer = false;
    Register stack = kNoRegister;
    Register frame = kNoRegister;
    Register context = kNoRegister;
    Register global = kNoRegister;

    /// Managed parameters take the first two.
    std::span<const Register> generalArguments;
    uint32_t vectorArguments = 0;
    CRules c;
    /// What managed code may use of the machine stack for a plain C call, and for a runtime call.
    uint32_t managedArgumentBytes = 0;
    uint32_t runtimeArgumentBytes = 0;
    /// Only the internal convention goes past the first. All are among the `few`.
    std::span<const Register> generalResults;
    /// Holds the target of a call, or the new Frame of a Return; no argument uses it.
    Register callTarget = kNoRegister;

    /// Whether `node` can encode this constant as its second input, or as the value it stores.
    bool (*fitsImmediate)(const Node& node, int64_t constant) = nullptr;
    /// Sets `reuse`, `clobbers` and a fixed `resultRegister` of a node that is not a call.
    void (*constrain)(const Isa& isa, Node& node, std::span<const MachineOperand> inputs) = nullptr;
    /// Fills the result's code, safepoints, sizes and listing.
    void (*emit)(Compilation& compilation, const Isa& isa,
                 const MachineFunction& machine) = nullptr;
    /// Writes a call of, a jump to or the address of a function that starts `distance` bytes on.
    void (*link)(const Link& link, int64_t distance, uint8_t* out) = nullptr;
    Stubs (*generateStubs)(const Isa& isa, const ManagedLayout& layout) = nullptr;
    Frames (*managedFrames)(const Isa& isa) = nullptr;

    Register resultRegister(Type type) const {
        return isInteger(type) ? generalResults[0] : kFirstVector;
    }
};

Isa describe(Target target, Cpu cpu, bool keepsFramePointer = false);

} // namespace kalua::backend
