// The part of emission that both targets share: which block goes where, edges and their moves,
// exits, safepoints and the listing. A target derives from it and supplies the instructions.
//
// The code is the prologue, the hot blocks, and then all that is out of line: cold blocks, the
// moves of edges that are not worth a place among the hot code, exits, and thunks for cold calls.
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
    Emitter(Compilation& compilation, const Isa& isa, const MachineFunction& machine,
            asmjit::Arch architecture, GapEncoding gaps);
    virtual ~Emitter() = default;

    // What a target supplies.

    /// A C prologue sets `incomingOffset_`.
    virtual void emitPrologue() = 0;
    /// Returns from a C function.
    virtual void emitEpilogue() = 0;
    /// Goes to `overflow` if the frame does not fit, with its end in the general scratch register.
    virtual void emitStackCheck(Label overflow) = 0;
    /// Any node that computes, loads or stores, but a Bitcast; and Unreachable.
    virtual void emitNode(const Node& node) = 0;
    /// CallC, CallManaged and CallRoutine.
    virtual void emitCall(const Node& node) = 0;
    /// Return and TailJump.
    virtual void emitReturn(const Node& node) = 0;
    /// Compares as `node` says, and goes to `target` if the answer is `when`.
    virtual void emitBranch(const Node& node, bool when, Label target) = 0;
    /// Calls, or jumps to, a stub of the table with the offset of a helper.
    virtual void emitStubTransfer(uint32_t stub, int32_t helper, bool isCall) = 0;
    virtual void emitCallAddress(uintptr_t target) = 0;

    // A register here may be of either class, whatever the type.
    virtual void move(Register to, Register from, Type type) = 0;
    virtual void load(Register reg, const Place& place, Type type) = 0;
    virtual void store(const Place& place, Register reg, Type type) = 0;
    /// `literal` is the value, for the listing, if there is one.
    virtual void loadConstant(Register reg, uint64_t bits, Type type, Value literal) = 0;
    // Here it is a general one.
    virtual void loadAddress(Register reg, uint64_t bits, Value literal) = 0;
    virtual void computeAddress(Register reg, const Place& place) = 0;

    /// Changes the code once its layout is final.
    virtual void patch(std::span<uint8_t> /*code*/) {}
    virtual std::string gapText(const Gap& gap) const = 0;

    // What it may use.

    /// A C prologue touches the stack this often, so as not to step over the guard page.
    static constexpr uint32_t kProbeInterval = 4096;

    const MachineOperand& input(const Node& node, uint32_t index) const {
        return machine_.operands[node.firstOperand + index];
    }
    int64_t immediate(const MachineOperand& operand) const {
        const Instruction& constant = ir_[operand.value];
        return constant.type == Type::I32 ? static_cast<int32_t>(constant.immediate)
                                          : constant.immediate;
    }
    /// The callee-saved registers that a C function has to put back.
    RegisterSet registersToSave() const { return machine_.usedRegisters & isa_.calleeSaved; }
    bool makesCalls() const { return makesCalls_; }
    /// The I32 parameters of a C function in registers, whose upper halves arrive undefined.
    RegisterSet narrowParameters() const;

    // Operands.cpp
    /// Where Frame or Outgoing points.
    Place frameBase(Op op) const;
    Place placeOf(Location location) const;
    Place addressOf(const Node& node) const;
    Place stubEntry(uint32_t stub) const { return {isa_.global, managed_.stubTable + 8 * stub}; }
    /// Where a runtime call, or the call of a routine, finds the address to go to.
    Place sharedEntryOf(const Instruction& call) const {
        return call.isRuntime ? stubEntry(kRuntimeStub) : Place{isa_.global, call.immediate};
    }
    /// Memory is only written from a register.
    void emitCopy(Location to, Location from, Type type);
    void build(Register reg, Value floating);
    /// The label of a constant after the code, of which `size` bytes are read.
    Label pooledConstant(uint64_t bits, uint32_t size) {
        return poolEntry(std::max(size, 8U), bits);
    }
    /// Addresses are kept apart, lest one that happens to equal a constant change the pool's size.
    Label pooledAddress(uint64_t bits) { return poolEntry(0, bits); }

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
    [[noreturn]] void refuse(const Node& node, const char* reason) const;

    // Listing.cpp
    /// Adds a remark on a value, if there is one, to the listing's last instruction.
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
    /// From the stack pointer to a C function's own stack arguments.
    uint32_t incomingOffset_ = 0;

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
    /// The way to one helper.
    struct Thunk {
        uint32_t callers = 0;
        /// The cold stub that keeps enough vector registers for them all.
        uint32_t stub = 0;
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
    void emitColdCall(int32_t helper);
    bool leavesAlike(const Node& a, const Node& b) const;
    void emitExit(const Node& node);
    void emitOutOfLine(Label stackOverflow, Label stackChecked);
    void writeSafepoints();
    void markLine(uint32_t line);

    // Operands.cpp
    Label poolEntry(uint32_t sizeClass, uint64_t bits);

    // Listing.cpp
    void listLabel(Label label);
    void listGap(const Gap& gap);
    void listMove(const Move& move);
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
    /// By helper.
    std::pmr::map<int32_t, Thunk> thunks_;
    std::pmr::map<std::pair<uint32_t, uint64_t>, Label> pool_;
    uint32_t node_ = kPrologue;
    uint32_t listedLine_ = 0;
    bool makesCalls_ = false;
};

} // namespace kalua::backend
