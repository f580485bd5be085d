// Adds to Writer what a function needs and a stub does not: branches, conditions and the constant
// pool. x16, x17 and v31 are scratch, and no flags are live between nodes.
#pragma once

#include "a64/Writer.h"
#include "emit/CodeBuffer.h"
#include "emit/NodeReader.h"

namespace kalua::backend::a64 {

class FunctionWriter : public Writer {
public:
    explicit FunctionWriter(CodeBuffer& code) : Writer(code.assembly()), code_(code) {}

    template <class... Operands>
    void put(Inst::Id instruction, const Operands&... operands) {
        code_.assembly()(instruction, operands...);
    }
    /// Emits an instruction whose last operand is a condition.
    template <class... Operands>
    void putIf(CondCode code, Inst::Id instruction, const Operands&... operands) {
        put(instruction, operands..., Imm(code));
        nameCondition(code);
    }
    /// Sets "equal" if the scratch register holds a sign-extended I32.
    void compareWithNarrow() {
        shifted(arm::sxtw(0), Inst::kIdCmp, wide(kScratch), adapter::extended(kScratch));
    }
    /// Chooses each bit by the mask in the vector scratch register.
    void blend(Register to, Register ifSet, Register ifClear);

    void loadConstant(Register reg, uint64_t bits, Type type, Value literal);
    void loadAddress(Register reg, uint64_t bits, Value literal);

    void addGap(Gap gap) { code_.addGap(gap); }
    void jumpIf(CondCode code, Label target);

private:
    void nameCondition(CondCode code);
    void loadPooled(Register reg, Label constant, uint32_t size, Value literal);

    CodeBuffer& code_;
};

inline Reg result(const Node& node) {
    return typed(node.resultRegister, node.type);
}

/// An input in a register, as wide as the result.
inline Reg operand(const NodeReader& in, const Node& node, uint32_t index) {
    return typed(in.input(node, index).reg, node.type);
}

} // namespace kalua::backend::a64
