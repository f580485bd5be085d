// The part of emission that both targets share: which block goes where, edges and their moves, exits,
// safepoints and the listing. A target derives from it and supplies the instructions.
//
// The code is the prologue, the hot blocks, and then all that is out of line: cold blocks, the moves
// of edges that are not worth a place among the hot code, exits, and thunks for cold calls.
#pragma once

#include "emit/Assembly.h"
#include "emit/CodeLayout.h"
#include "machine/Isa.h"

#include <map>

namespace kalua::backend {

class Emitter {
public:
    Emitter(const Emitter&) = delete;
    Emitter& operator=(const Emitter&) = delete;

    /// Fills the result's code, safepoints, sizes and listing.
    void run();

protected:
    Emitter(Compilation& compilation, const Isa& isa, const MachineFunction& machine, asmjit::Arch architecture,
            GapEncoding gaps);
    virtual ~Emitter() = default;

    // What a target supplies.

    virtual void emitPrologue() = 0;
    /// Goes to `overflow` if the frame does not fit, with its end in the general scratch register.
    virtual void emitStackCheck(Label overflow) = 0;
    virtual void emitStoreStackNeeded() = 0;
    /// Any node but Jump, Branch, Guard, ColdCall, FrameSlot and Bitcast.
    virtual void emitNode(const Node& node) = 0;
    /// Either end may be a register of either class; memory is only written from a register.
    virtual void emitCopy(Location to, Location from, Type type) = 0;
    /// Compares as `node` says, and goes to `target` if the answer is `when`.
    virtual void emitBranch(const Node& node, bool when, Label target) = 0;
    /// Calls, or jumps to, a stub of the table with the offset of a helper.
    virtual void emitStubTransfer(uint32_t stub, int32_t helper, bool isCall) = 0;
    /// Calls the exit handler on the words at the stack pointer, and returns its result.
    virtual void emitExitToHandler(uint32_t id, uint32_t words) = 0;
    /// Appends the constants to the finished code.
    virtual void finishCode(std::vector<uint8_t>& /*code*/) {}
    virtual std::string gapText(const Gap& gap) const = 0;

    // What it may use.

    const Operand& input(const Node& node, uint32_t index) const { return machine_.operands[node.firstOperand + index]; }
    int64_t immediate(const Operand& operand) const {
        const Instruction& constant = ir_[operand.value];
        return constant.type == Type::I32 ? static_cast<int32_t>(constant.immediate) : constant.immediate;
    }
    /// The callee-saved registers that a C function has to put back.
    RegisterSet registersToSave() const { return machine_.usedRegisters & isa_.calleeSaved; }
    bool makesCalls() const { return makesCalls_; }
    /// The I32 parameters in registers, whose upper halves arrive undefined.
    RegisterSet narrowParameters() const;

    Label newLabel() { return layout_.newLabel(); }
    Label here() {
        const Label label = newLabel();
        layout_.bind(label, emit_.offset());
        return label;
    }
    void bind(Label label);
    void addGap(Gap gap);
    void jump(Label target) { addGap({.kind = Gap::Kind::Jump, .target = target}); }
    /// Where the current node goes to leave the function.
    Label exitLabel();
    /// The address after the last instruction is the current node's return address.
    void markSafepoint();
    /// Adds a remark to the listing's last instruction.
    void annotate(Value floating);

    Compilation& compilation_;
    const Isa& isa_;
    const MachineFunction& machine_;
    const Function& ir_;
    const ManagedLayout& managed_;
    Arena& scratch_;
    Assembly emit_;
    CodeLayout layout_;
    Label entry_;

private:
    static constexpr uint8_t kLoopAlignment = 16;
    static constexpr uint32_t kNoBlock = UINT32_MAX;
    /// In place of a node, for the safepoint of the stack check.
    static constexpr uint32_t kPrologue = UINT32_MAX;

    struct BlockPlan {
        /// The block itself, or where it leads if it has no code.
        uint32_t destination = 0;
        bool isAligned = false;
    };
    /// Code to be put out of line: an edge's moves, or a node's exit.
    struct Deferred {
        Label label;
        uint32_t index;
    };
    struct Thunk {
        uint32_t callers = 0;
        Label label;
    };

    // BlockOrder.cpp
    void planBlocks();
    void placeHotBlocks();
    bool shouldRotate(const Loop& loop) const;

    // Emitter.cpp
    void survey();
    void emitBlock(uint32_t position, uint32_t next);
    void emitTwoWay(const MachineBlock& block, uint32_t next);
    void emitEdge(const Edge& edge, uint32_t next);
    Label labelFor(uint32_t edge);
    void emitMoves(Span moves);
    void emitMove(const Move& move);
    void emitColdCall(int32_t helper, uint32_t vectors);
    void emitExit(const Node& node);
    void emitOutOfLine(Label stackOverflow, Label stackChecked);
    void writeSafepoints();
    void markLine(uint32_t line);

    std::string labelName(Label label) const;
    void list(std::string_view remark = {});
    void listLine(uint32_t line);

    const bool listing_;
    std::span<BlockPlan> plans_;
    /// The positions of the blocks that have code, in the order of emission.
    List<uint32_t> sequence_;
    List<Deferred> deferredEdges_;
    List<Deferred> exits_;
    List<Deferred> safepoints_;
    List<Deferred> lineStarts_;
    /// By stub and helper.
    std::pmr::map<std::pair<uint32_t, int32_t>, Thunk> thunks_;
    uint32_t node_ = kPrologue;
    uint32_t listedLine_ = 0;
    bool makesCalls_ = false;
};

} // namespace kalua::backend
