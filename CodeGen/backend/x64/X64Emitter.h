// x64 instructions for nodes. r11 and xmm15 are scratch, and no flags are live between nodes.
//
// A C frame, from the stack pointer up: arguments of calls, the reserved bytes (Frame), spill slots,
// pushed registers, the return address.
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

    struct PoolEntry {
        uint64_t bits;
        bool isVector;
        uint32_t offset = 0;
    };
    /// A displacement to patch, `tail` bytes before the end of its instruction.
    struct PoolReference {
        Label end;
        uint32_t tail;
        uint32_t entry;
    };

    // Frames.cpp: prologues, calls, moves, operands.
    void emitPrologue() override;
    void emitEpilogue();
    void emitStackCheck(Label overflow) override;
    void emitStoreStackNeeded() override;
    void emitStubTransfer(uint32_t stub, int32_t helper, bool isCall) override;
    void emitExitToHandler(uint32_t id, uint32_t words) override;
    void emitCall(const Node& node);
    void emitTransfer(const Node& node, Inst::Id instruction);
    void emitReturn(const Node& node);
    void emitCopy(Location to, Location from, Type type) override;
    void build(Register reg, Value floating);
    void loadInteger(Register reg, uint64_t bits);
    void loadAddress(Register reg, uint64_t bits);
    void load(Register reg, x86::Mem memory, Type type);
    void store(x86::Mem memory, Register reg, Type type);
    x86::Mem memoryAt(Location location, uint32_t size) const;
    x86::Mem frameBase(Op op) const;
    x86::Mem address(const Node& node, uint32_t size) const;
    asmjit::Operand operand(const Node& node, uint32_t index, Type type);
    bool readsRegister(const Node& node, uint32_t index, Register reg) const;
    x86::Mem pooled(uint64_t bits, uint32_t size, Value literal = {});
    void finishCode(std::vector<uint8_t>& code) override;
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
    void move(Register to, Register from, Type type);

    // Conditions.cpp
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
    void binary(Sse instruction, Register to, Register a, const asmjit::Operand& b, bool commutative = false);
    template <class... Immediate> void unary(Sse instruction, bool isScalar, Register to, Register from, const Immediate&... immediate);
    x86::Mem mask(bool sign, bool isDouble);
    Inst::Id pick(Sse instruction) const { return isa_.modern ? instruction.vex : instruction.legacy; }

    /// Emits one instruction, which may use the operand that `pooled` last gave.
    template <class... Operands> void put(asmjit::InstId instruction, const Operands&... operands) {
        emit_(instruction, operands...);
        if (pendingEntry_ && (isPooled(operands) || ...)) {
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
    List<PoolEntry> pool_;
    List<PoolReference> poolReferences_;
    /// By size class, then bits. Addresses have a class of their own, so that one which happens to
    /// equal a constant cannot change the size of the pool.
    std::pmr::map<std::pair<uint8_t, uint64_t>, uint32_t> poolIndex_;
    std::optional<uint32_t> pendingEntry_;
    Value pendingLiteral_;
};

} // namespace kalua::backend::x64
