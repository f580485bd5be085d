// The backend's registers as asmjit's, and the short sequences that stand in for an instruction
// whose constant or offset does not fit. Functions and stubs both write through it.
#pragma once

#include "a64/A64.h"
#include "emit/Assembly.h"

#include <asmjit/arm.h>
#include <asmjit/arm/a64assembler.h>

namespace kalua::backend::a64 {

namespace arm = asmjit::a64;
using adapter::Reg;
using arm::CondCode;
using asmjit::Imm;
namespace Inst = adapter::A64Inst;

inline arm::Gp wide(Register reg) {
    return arm::x(reg);
}
inline arm::Gp narrow(Register reg) {
    return arm::w(reg);
}
inline arm::Gp general(Register reg, Type type) {
    return byteSize(type) == 8 ? wide(reg) : narrow(reg);
}
inline arm::Gp zero(Type type) {
    return general(arm::Gp::kIdZr, type);
}
inline arm::Vec vector(Register reg) {
    return arm::v(hardwareNumber(reg));
}
/// The register's low `size` bytes.
Reg sized(Register reg, uint32_t size);
inline Reg typed(Register reg, Type type) {
    return sized(reg, byteSize(type));
}

/// A load or store: its instructions for an offset that is a multiple of the size, and for any
/// other.
struct Transfer {
    Inst::Id scaled;
    Inst::Id unscaled;
    uint32_t size;
};
Transfer loadOf(Register reg, Type type, Access access = Access::Full);
Transfer storeOf(Register reg, Type type, Access access = Access::Full);

class Writer {
public:
    explicit Writer(Assembly& assembly) : put_(assembly) { assembly.attach(assembler_); }

    /// Emits an instruction whose last operand is shifted or extended.
    template <class... Operands>
    void shifted(arm::Shift shift, Inst::Id instruction, const Operands&... operands) {
        put_(instruction, operands..., Imm(shift));
        nameShift(shift);
    }

    /// How many instructions `loadInteger` takes.
    static uint32_t costOf(uint64_t bits);
    void loadInteger(Register reg, uint64_t bits);
    void move(Register to, Register from, Type type);
    /// `sets` chooses the forms that set flags. The constant must fit.
    void addImmediate(const arm::Gp& to, const arm::Gp& from, int64_t constant, bool sets = false);
    void computeAddress(Register to, const Place& place);

    void transfer(Transfer kind, const Reg& reg, Place place);
    void load(Register reg, const Place& place, Type type = Type::I64) {
        transfer(loadOf(reg, type), typed(reg, type), place);
    }
    void store(const Place& place, Register reg, Type type = Type::I64) {
        transfer(storeOf(reg, type), typed(reg, type), place);
    }

    /// Moves the stack pointer by `bytes`, with the frame record at their low end.
    void pushFrameRecord(uint32_t bytes);
    void popFrameRecord(uint32_t bytes);
    /// Stores or loads `size` bytes of each register, in pairs, from `offset` above the stack
    /// pointer on. They must be of one class.
    void transferAll(bool loads, RegisterSet registers, uint32_t size, uint32_t offset);

private:
    void nameShift(arm::Shift shift);
    void addIndex(Register to, Register base, const Place& place);

    Assembly& put_;
    arm::Assembler assembler_;
};

} // namespace kalua::backend::a64
