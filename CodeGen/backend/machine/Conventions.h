// Where arguments and results go, in the C convention and in the internal one.
//
// Integers and floats fill their own registers in order, and what is left over takes a word of the
// stack each. `CRules` has what a system changes about that for C.
//
// The internal convention has C's registers, and keeps the same ones. It differs in three ways. An
// I32 arrives zero-extended. Results fill registers, then words of the stack. And the callee pops
// the stack arguments, so a tail call may pass more or fewer than it was given:
//
//        results on the stack      the caller's; they stay put through any chain of tail calls
//        arguments on the stack    a prologue extends them down to what its largest tail call needs
//        the callee's frame
#pragma once

#include "machine/Isa.h"

namespace kalua::backend {

/// Hands out the places of a signature's arguments, or of its results, in order.
class Places {
public:
    /// Those on the stack are of this kind, from `offset` on.
    static Places ofArguments(const Isa& isa, Convention convention, Location::Kind stack,
                              uint32_t offset = 0) {
        return {isa.generalArguments,
                isa.vectorArguments,
                convention == Convention::C ? isa.c : CRules(),
                {stack, offset}};
    }
    static Places ofResults(const Isa& isa, Location::Kind stack, uint32_t offset = 0) {
        return {isa.generalResults, kVectorResults, {}, {stack, offset}};
    }

    Location next(Type type) {
        uint32_t& taken = isInteger(type) || rules_.countsPositions ? nextGeneral_ : nextVector_;
        if (taken < (isInteger(type) ? generals_.size() : vectors_))
            return Location::in(isInteger(type) ? generals_[taken++] : vectorRegister(taken++));
        const uint32_t size = rules_.packsStack ? byteSize(type) : 8;
        const uint32_t start = (stackBytes_ + size - 1) & ~(size - 1);
        stackBytes_ = start + size;
        return {stack_.kind, stack_.index + start};
    }
    /// Of those handed out so far, with the padding that keeps the stack aligned.
    uint32_t stackBytes() const { return alignedTo16(stackBytes_); }

private:
    static constexpr uint32_t kVectorResults = 3;

    Places(std::span<const Register> generals, uint32_t vectors, CRules rules, Location stack)
        : generals_(generals), vectors_(vectors), rules_(rules), stack_(stack),
          stackBytes_(rules.homeBytes) {}

    std::span<const Register> generals_;
    uint32_t vectors_;
    CRules rules_;
    Location stack_;
    uint32_t nextGeneral_ = 0;
    uint32_t nextVector_ = 0;
    uint32_t stackBytes_;
};

/// What the arguments of an internal call or a tail call take of the stack.
inline uint32_t stackBytesOf(const Isa& isa, const Function& function, const Instruction& call) {
    Places places = Places::ofArguments(isa, Convention::Internal, Location::Kind::Argument);
    for (const Value argument : std::span(call.operands).subspan(1))
        places.next(function[argument].type);
    return places.stackBytes();
}

/// What the parameters take of the stack, which is 0 if all are in registers.
inline uint32_t parameterStackBytes(const Isa& isa, const Function& function) {
    Places places = Places::ofArguments(isa, function.convention, Location::Kind::Incoming);
    const uint32_t home = places.stackBytes();
    for (const Type type : function.parameters)
        places.next(type);
    return places.stackBytes() - home;
}

/// Where each parameter of a function is after its prologue.
inline std::vector<Location> parameterPlaces(const Isa& isa, const MachineFunction& machine) {
    Places places = Places::ofArguments(isa, machine.ir.convention, Location::Kind::Incoming,
                                        machine.incomingGrowth);
    std::vector<Location> result;
    result.reserve(machine.ir.parameters.size());
    for (const Type type : machine.ir.parameters)
        result.push_back(places.next(type));
    return result;
}

/// The registers that a function may not allocate, since they are pinned.
inline RegisterSet pinnedRegistersOf(const Isa& isa, const Function& function) {
    if (function.isManaged())
        return {isa.frame, isa.context, isa.global};
    return {function.pinnedRegisters >= 1 ? isa.context : kNoRegister,
            function.pinnedRegisters >= 2 ? isa.global : kNoRegister};
}

} // namespace kalua::backend
