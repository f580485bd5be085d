// All that the shared stages know about a target.
#pragma once

#include "Compilation.h"
#include "machine/Machine.h"

namespace kalua::backend {

struct Isa {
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
    /// What a C function keeps. Of a vector register that means the low 64 bits only.
    RegisterSet calleeSaved;
    /// All that a routine may change, its arguments and its result among them.
    RegisterSet routineRegisters;
    Register generalScratch = kNoRegister;
    Register vectorScratch = kNoRegister;

    Register stack = kNoRegister;
    Register frame = kNoRegister;
    Register context = kNoRegister;
    Register global = kNoRegister;

    /// Managed parameters take the first two.
    std::span<const Register> generalArguments;
    uint32_t vectorArguments = 0;
    Register generalResult = kNoRegister;
    /// Holds the target of a call, or the new Frame of a Return; no argument uses it.
    Register callTarget = kNoRegister;

    /// Whether `node` can encode this constant as its second input, or as the value it stores.
    bool (*fitsImmediate)(const Node& node, int64_t constant) = nullptr;
    /// Sets `reuse`, `clobbers` and a fixed `resultRegister` of a node that is not a call.
    void (*constrain)(const Isa& isa, Node& node, std::span<const MachineOperand> inputs) = nullptr;
    /// Fills the result's code, safepoints, sizes and listing.
    void (*emit)(Compilation& compilation, const Isa& isa,
                 const MachineFunction& machine) = nullptr;
    Stubs (*generateStubs)(const Isa& isa, const ManagedLayout& layout) = nullptr;

    Register resultRegister(Type type) const {
        return isInteger(type) ? generalResult : kFirstVector;
    }
};

Isa describe(Target target, Cpu cpu);

/// Hands out the places of a C signature's arguments in order.
class ArgumentPlaces {
public:
    ArgumentPlaces(const Isa& isa, Location::Kind stack) : isa_(isa), stack_(stack) {}

    Location next(Type type) {
        if (isInteger(type) && general_ < isa_.generalArguments.size())
            return Location::in(isa_.generalArguments[general_++]);
        if (!isInteger(type) && vectors_ < isa_.vectorArguments)
            return Location::in(vectorRegister(vectors_++));
        stackBytes_ += 8;
        return {stack_, stackBytes_ - 8};
    }
    uint32_t stackBytes() const { return stackBytes_; }

    /// Where each parameter of a function arrives.
    static std::vector<Location> ofParameters(const Isa& isa, const Function& function) {
        ArgumentPlaces places(isa, Location::Kind::Incoming);
        std::vector<Location> result;
        result.reserve(function.parameters.size());
        for (const Type type : function.parameters)
            result.push_back(places.next(type));
        return result;
    }

private:
    const Isa& isa_;
    Location::Kind stack_;
    uint32_t general_ = 0;
    uint32_t vectors_ = 0;
    uint32_t stackBytes_ = 0;
};

} // namespace kalua::backend
