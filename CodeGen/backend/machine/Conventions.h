// Where arguments and results go, in the C convention and in the internal one.
//
// The internal convention passes arguments as C does, and keeps the same registers. It differs in
// three ways. An I32 arrives zero-extended. Results fill registers, then words of the stack. And
// the callee pops the stack arguments, so a tail call may pass more or fewer than it was given:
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
    static Places ofArguments(const Isa& isa, Location::Kind stack, uint32_t offset = 0) {
        return {isa.generalArguments, isa.vectorArguments, {stack, offset}};
    }
    static Places ofResults(const Isa& isa, Location::Kind stack, uint32_t offset = 0) {
        return {isa.generalResults, kVectorResults, {stack, offset}};
    }

    Location next(Type type) {
        if (isInteger(type) && nextGeneral_ < generals_.size())
            return Location::in(generals_[nextGeneral_++]);
        if (!isInteger(type) && nextVector_ < vectors_)
            return Location::in(vectorRegister(nextVector_++));
        stackBytes_ += 8;
        return {stack_.kind, stack_.index + stackBytes_ - 8};
    }
    /// Of those handed out so far, with the padding that keeps the stack aligned.
    uint32_t stackBytes() const { return alignedTo16(stackBytes_); }

private:
    static constexpr uint32_t kVectorResults = 3;

    Places(std::span<const Register> generals, uint32_t vectors, Location stack)
        : generals_(generals), vectors_(vectors), stack_(stack) {}

    std::span<const Register> generals_;
    uint32_t vectors_;
    Location stack_;
    uint32_t nextGeneral_ = 0;
    uint32_t nextVector_ = 0;
    uint32_t stackBytes_ = 0;
};

/// What the arguments of a call or a tail call take of the stack.
inline uint32_t stackBytesOf(const Isa& isa, const Function& function, const Instruction& call) {
    Places places = Places::ofArguments(isa, Location::Kind::Argument);
    for (const Value argument : std::span(call.operands).subspan(1))
        places.next(function[argument].type);
    return places.stackBytes();
}

inline uint32_t parameterStackBytes(const Isa& isa, const Function& function) {
    Places places = Places::ofArguments(isa, Location::Kind::Incoming);
    for (const Type type : function.parameters)
        places.next(type);
    return places.stackBytes();
}

/// Where each parameter of a function is after its prologue.
inline std::vector<Location> parameterPlaces(const Isa& isa, const MachineFunction& machine) {
    Places places = Places::ofArguments(isa, Location::Kind::Incoming, machine.incomingGrowth);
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
