// arm64 instructions for nodes. x16, x17 and v31 are scratch, and no flags are live between nodes.
//
// A C frame, from the stack pointer up: arguments of calls, the reserved bytes (Frame), spill
// slots, the frame record, saved registers. A leaf that saves nothing has no frame record.
#pragma once

#include "a64/Writer.h"
#include "emit/Emitter.h"

namespace kalua::backend::a64 {

class A64Emitter final : public Emitter {
public:
    A64Emitter(Compilation& compilation, const Isa& isa, const MachineFunction& machine);

private:
    // Frames.cpp: prologues, calls, moves.
    void emitPrologue() override;
    void emitEpilogue() override;
    void emitStackCheck(Label overflow) override;
    void emitStubTransfer(uint32_t stub, int32_t helper, bool isCall) override;
    void emitCallAddress(uintptr_t target) override;
    void emitCall(const Node& node) override;
    void emitReturn(const Node& node) override;
    void emitTransfer(const Node& node, bool isCall);
    void move(Register to, Register from, Type type) override { write_.move(to, from, type); }
    void load(Register reg, const Place& place, Type type) override {
        write_.load(reg, place, type);
    }
    void store(const Place& place, Register reg, Type type) override {
        write_.store(place, reg, type);
    }
    void computeAddress(Register reg, const Place& place) override {
        write_.computeAddress(reg, place);
    }
    void loadConstant(Register reg, uint64_t bits, Type type, Value literal) override;
    void loadAddress(Register reg, uint64_t bits, Value literal) override;
    void loadPooled(Register reg, Label constant, uint32_t size, Value literal);
    bool hasFrameRecord() const { return makesCalls() || !registersToSave().empty(); }
    std::string gapText(const Gap& gap) const override;

    // Integers.cpp
    void emitNode(const Node& node) override;
    void emitAdd(const Node& node, bool subtracts, bool setsFlags);
    void emitCombined(const Node& node, Inst::Id instruction);
    void emitLogical(const Node& node, Inst::Id instruction);
    void emitMultiply(const Node& node);
    void emitMultiplyHigh(const Node& node);
    void emitRemainder(const Node& node, Inst::Id division);
    void emitShift(const Node& node, Inst::Id instruction);
    void emitPopCount(const Node& node);
    void emitStore(const Node& node);
    arm::Reg result(const Node& node) const { return typed(node.resultRegister, node.type); }
    /// An input in a register, as wide as the result.
    arm::Reg operand(const Node& node, uint32_t index) const {
        return typed(input(node, index).reg, node.type);
    }

    // Conditions.cpp
    CondCode emitComparison(const Node& node, bool when);
    void emitBranch(const Node& node, bool when, Label target) override;
    void emitSelect(const Node& node);
    void jumpIf(CondCode code, Label target);
    /// Sets "equal" if the scratch register holds a sign-extended I32.
    void compareWithNarrow() {
        write_.shifted(arm::sxtw(0), Inst::kIdCmp, wide(kScratch), wide(kScratch));
    }
    void nameCondition(CondCode code);
    /// Emits an instruction whose last operand is a condition.
    template <class... Operands>
    void putIf(CondCode code, Inst::Id instruction, const Operands&... operands) {
        emit_(instruction, operands..., Imm(code));
        nameCondition(code);
    }

    // Floats.cpp
    void emitFloat(const Node& node);
    void emitExtreme(const Node& node, bool isMinimum);
    void emitFloatToInt(const Node& node);
    void emitLaneOperation(const Node& node);
    void emitShuffle(Register to, Register from, uint32_t selectors);
    void blend(Register to, Register ifSet, Register ifClear);
    arm::Reg shaped(const Node& node, Register reg) const;

    // Vectors.cpp
    void emitVector(const Node& node);
    void emitVectorCompare(const Node& node);
    void emitPackedLoad(const Node& node);
    void emitPackedStore(const Node& node);

    Writer write_{emit_};
    /// What a C prologue takes from the stack pointer below the frame record.
    uint32_t stackBytes_ = 0;
};

} // namespace kalua::backend::a64
