// x64 instructions for nodes. r11 and xmm15 are scratch, and flags last at most until the next
// node.
//
// A C frame, from the stack pointer up: arguments of calls, the reserved bytes (Frame), spill
// slots, pushed registers, the return address.
#pragma once

#include "emit/Emitter.h"
#include "x64/Encoding.h"

#include <optional>

namespace kalua::backend::x64 {

class X64Emitter final : public Emitter {
public:
    X64Emitter(Compilation& compilation, const Isa& isa, const MachineFunction& machine);

private:
    /// The flags that answer a comparison. Equality of floats takes two: unordered operands set the
    /// parity flag, and give the answer `ifUnordered` whatever `code` says.
    struct Flags {
        CondCode code;
        std::optional<bool> ifUnordered{};
    };

    /// A displacement to patch, `tail` bytes before the end of its instruction.
    struct PoolReference {
        Label end;
        uint32_t tail;
        Label constant;
    };

    // Frames.cpp: prologues, calls, moves, operands.
    void emitPrologue() override;
    void emitEpilogue() override;
    void emitStackCheck(Label overflow) override;
    void emitStubTransfer(uint32_t stub, int32_t helper, bool isCall) override;
    void emitCallAddress(uintptr_t target) override;
    void emitCall(const Node& node) override;
    void emitTransfer(const Node& node, Inst::Id instruction);
    void emitReturn(const Node& node) override;
    void move(Register to, Register from, Type type) override;
    void load(Register reg, const Place& place, Type type) override;
    void store(const Place& place, Register reg, Type type) override;
    void loadInteger(Register reg, uint64_t bits);
    void loadConstant(Register reg, uint64_t bits, Type type, Value literal) override;
    void loadAddress(Register reg, uint64_t bits, Value literal) override;
    void computeAddress(Register reg, const Place& place) override;
    x86::Mem address(const Node& node, uint32_t size) const {
        return memoryAt(addressOf(node), size);
    }
    asmjit::Operand operand(const Node& node, uint32_t index, Type type);
    bool readsRegister(const Node& node, uint32_t index, Register reg) const;
    x86::Mem pooled(uint64_t bits, uint32_t size, Value literal = {});
    void patch(std::span<uint8_t> code) override;
    std::string gapText(const Gap& gap) const override { return x64::gapText(gap); }

    // Integers.cpp
    void emitNode(const Node& node) override;
    void emitArithmetic(const Node& node, Inst::Id instruction);
    bool emitAddAsAddress(const Node& node);
    bool emitMask(const Node& node);
    void emitMultiply(const Node& node);
    void emitDivide(const Node& node);
    void emitMultiplyHigh(const Node& node);
    void emitShift(const Node& node, Inst::Id instruction, Inst::Id threeAddress);
    void emitCountZeros(const Node& node);
    void emitPopCount(const Node& node);
    void emitLoad(const Node& node);
    void emitStore(const Node& node);

    // Conditions.cpp
    bool hasZeroFlag(const Node& node) const;
    Flags emitComparison(const Node& node, bool when);
    void emitBranch(const Node& node, bool when, Label target) override;
    void emitCompare(const Node& node);
    void emitSelect(const Node& node);
    void emitFloatSelect(const Node& node);
    void jumpIf(CondCode code, Label target) {
        addGap({.kind = Gap::Kind::IfFlags, .code = static_cast<uint8_t>(code), .target = target});
    }

    // Floats.cpp
    void emitFloat(const Node& node);
    void emitLaneOperation(const Node& node);
    void emitConversion(const Node& node);
    void binary(Sse instruction, Register to, Register a, const asmjit::Operand& b,
                bool commutative = false);
    template <class... Immediate>
    void unary(Sse instruction, bool isScalar, Register to, Register from,
               const Immediate&... immediate);
    asmjit::Operand mask(bool sign, bool isDouble);
    Inst::Id pick(Sse instruction) const {
        return isa_.modern ? instruction.vex : instruction.legacy;
    }

    // Vectors.cpp
    void emitVector(const Node& node);
    void emitVectorCompare(const Node& node);
    void emitSplat(Register to, Register from, Lanes shape);
    void emitPackedLoad(const Node& node);
    void emitPackedStore(const Node& node);
    /// A vector with these bits in each 64; it may take the vector scratch register.
    asmjit::Operand repeated(uint64_t bits);
    /// A vector register, as wide as the current node needs it.
    x86::Vec lanes(Register reg) const { return vectorFor(reg, isWide_ ? Type::V256 : Type::V128); }

    /// Emits one instruction, which may use the operand that `pooled` last gave.
    template <class... Operands>
    void put(asmjit::InstId instruction, const Operands&... operands) {
        emit_(instruction, operands...);
        if (pendingConstant_.valid() && (isPooled(operands) || ...)) {
            referToPool((std::is_same_v<Operands, asmjit::Imm> || ...) ? 1 : 0);
        }
    }
    static bool isPooled(const asmjit::Operand_& operand) {
        return operand.isMem() && operand.as<x86::Mem>().baseType() == asmjit::RegType::kX86_Rip;
    }
    void referToPool(uint32_t tail);

    x86::Assembler assembler_;
    /// What a C prologue takes from the stack pointer after its pushes.
    uint32_t stackBytes_ = 0;
    /// The last node whose code ended with the zero flag of its result.
    const Node* zeroFlagOf_ = nullptr;
    /// The current node works on V256 values.
    bool isWide_ = false;
    List<PoolReference> poolReferences_;
    Label pendingConstant_;
    Value pendingLiteral_;
};

} // namespace kalua::backend::x64
