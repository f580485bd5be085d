// Writes a function's x64 instructions: picks the SSE or AVX form, makes moves, and keeps track of
// operands in the constant pool. r11 and one vector register are scratch, and flags last at most
// until the next node.
#pragma once

#include "emit/CodeBuffer.h"
#include "emit/NodeReader.h"
#include "x64/Encoding.h"

namespace kalua::backend::x64 {

using asmjit::Imm;

class FunctionWriter {
public:
    FunctionWriter(CodeBuffer& code, const Isa& isa, const Function& ir, Arena& scratch)
        : code_(code), ir_(ir), scratch_(scratch), isModern_(isa.modern),
          vectorScratch_(isa.vectorScratch) {
        code.assembly().attach(assembler_);
    }

    bool isModern() const { return isModern_; }
    Register vectorScratch() const { return vectorScratch_; }
    Inst::Id pick(Sse instruction) const {
        return isModern_ ? instruction.vex : instruction.legacy;
    }

    /// Emits one instruction, which may use the operand that `pooled` last gave.
    template <class... Operands>
    void put(asmjit::InstId instruction, const Operands&... operands) {
        code_.assembly()(instruction, operands...);
        if (pendingConstant_.valid() && (adapter::isRipRelative(operands) || ...))
            referToPool((std::is_same_v<Operands, Imm> || ...) ? 1 : 0);
    }
    /// `to = a op b`, also where the instruction has only two addresses.
    void binary(Sse instruction, Register to, Register a, const asmjit::Operand& b,
                bool commutative = false);
    /// Unordered operands read as "below and equal", and set the parity flag.
    void compareFloats(Register a, const asmjit::Operand& b, Type type) {
        put(pick(type == Type::F64 ? Sse{Inst::kIdUcomisd, Inst::kIdVucomisd}
                                   : Sse{Inst::kIdUcomiss, Inst::kIdVucomiss}),
            xmm(a), b);
    }

    void move(Register to, Register from, Type type);
    void load(Register reg, const Place& place, Type type);
    void store(const Place& place, Register reg, Type type);
    void loadInteger(Register reg, uint64_t bits);
    void loadAddress(Register reg, uint64_t bits);
    void loadConstant(Register reg, uint64_t bits, Type type, Value literal);
    void computeAddress(Register reg, const Place& place);

    Label newLabel() { return code_.newLabel(); }
    void bind(Label label) { code_.bind(label); }
    void jump(Label target) { code_.jump(target); }
    void jumpIf(CondCode code, Label target) {
        code_.addGap(
            {.kind = Gap::Kind::IfFlags, .code = static_cast<uint8_t>(code), .target = target});
    }

    /// The last node whose code ended with the zero flag of its result.
    const Node* zeroFlagOf() const { return zeroFlagOf_; }
    void setZeroFlagOf(const Node* node) { zeroFlagOf_ = node; }

    /// A constant in the pool, which follows the code.
    x86::Mem pooled(uint64_t bits, uint32_t size, Value literal = {});
    /// Fills in the distances to the pool, once the layout is final.
    void patch(std::span<uint8_t> code);

private:
    /// A displacement to patch, `tail` bytes before the end of its instruction.
    struct PoolReference {
        Label end;
        uint32_t tail;
        Label constant;
    };

    void referToPool(uint32_t tail);

    CodeBuffer& code_;
    const Function& ir_;
    Arena& scratch_;
    bool isModern_;
    Register vectorScratch_;
    x86::Assembler assembler_;
    const Node* zeroFlagOf_ = nullptr;
    List<PoolReference> poolReferences_;
    Label pendingConstant_;
    Value pendingLiteral_;
};

inline x86::Mem address(const NodeReader& in, const Node& node, uint32_t size) {
    return memoryAt(in.addressOf(node), size);
}

/// An input as a register, an immediate or memory, for the next instruction that `out` is given.
asmjit::Operand operand(FunctionWriter& out, const NodeReader& in, const Node& node, uint32_t index,
                        Type type);

} // namespace kalua::backend::x64
