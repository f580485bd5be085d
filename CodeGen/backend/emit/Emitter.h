// The walk that both targets share: blocks, edges and their moves, exits and safepoints. A target
// derives from it and supplies the instructions.
//
// The code is the prologue, the hot blocks, and then all that is out of line: cold blocks, the
// moves of edges that are not worth a place among the hot code, exits, and thunks for cold calls.
#pragma once

#include "emit/BlockOrder.h"
#include "emit/Exits.h"
#include "emit/FramePlan.h"
#include "emit/FrameRecorder.h"
#include "emit/NodeReader.h"
#include "machine/Conventions.h"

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
            asmjit::Arch architecture, GapEncoding gaps, GapText gapText);
    virtual ~Emitter() = default;

    // What a target supplies.

    /// For a function that is not managed. It tells `in_` where the incoming arguments are, and
    /// fills in `entryRule_`, `bodyRule_` and the recorder's slots.
    virtual void layOutFrame(FramePlan plan) = 0;
    /// There may be several, on different paths.
    virtual void emitPrologue() = 0;
    /// Returns from a function that is not managed.
    virtual void emitEpilogue() = 0;
    /// Goes to `overflow` if the frame does not fit, with its end in the general scratch register.
    virtual void emitStackCheck(Label overflow) = 0;
    /// Any node that computes, loads or stores, but a Bitcast.
    virtual void emitNode(const Node& node) = 0;
    /// One instruction that raises SIGILL.
    virtual void emitTrap() = 0;
    /// Goes to `otherwise` unless the I32 `index` is below `count`.
    virtual void emitRangeCheck(Register index, uint32_t count, Label otherwise) = 0;
    /// The general scratch register holds the address of the table.
    virtual void emitTableJump(Register index) = 0;
    /// Call, CallC, CallManaged and CallRoutine.
    virtual void emitCall(const Node& node) = 0;
    /// Return, TailCall and TailJump.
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
    virtual void clearUpperHalf(Register reg) = 0;
    virtual void loadAddress(Register reg, uint64_t bits, Value literal) = 0;
    virtual void computeAddress(Register reg, const Place& place) = 0;

    /// Changes the code once its layout is final.
    virtual void patch(std::span<uint8_t> /*code*/) {}

    // What it may use.

    /// Whether the current block runs before the prologue.
    bool isFrameless() const { return isFrameless_; }

    Place stubEntry(uint32_t stub) const { return {isa_.global, managed_.stubTable + 8 * stub}; }
    /// Where a runtime call, or the call of a routine, finds the address to go to.
    Place sharedEntryOf(const Instruction& call) const {
        return call.isRuntime ? stubEntry(kRuntimeStub) : Place{isa_.global, call.immediate};
    }
    /// Memory is only written from a register.
    void emitCopy(Location to, Location from, Type type);
    void build(Register reg, Value floating);
    /// Adds a Call, a Jump or an Address for `target` if that is Self or a Symbol, and says if so.
    bool referToFunction(Gap gap, Value target);

    /// The address after the last instruction is the current node's return address.
    void markSafepoint();
    /// The code from here on is the current node's; see `Stretch`.
    void markStretch(uint32_t frameShift = 0);

    Compilation& compilation_;
    const Isa& isa_;
    const MachineFunction& machine_;
    const Function& ir_;
    const ManagedLayout& managed_;
    Arena& scratch_;
    NodeReader in_;
    CodeBuffer code_;
    Exits exits_;
    /// Left alone in a managed function, which `managedFrames` describes.
    FrameRecorder recorder_{code_};
    FrameRule entryRule_;
    FrameRule bodyRule_;

private:
    static constexpr uint8_t kLoopAlignment = 16;
    static constexpr uint32_t kNoBlock = UINT32_MAX;
    /// In place of a node, for the safepoint of the stack check.
    static constexpr uint32_t kPrologue = UINT32_MAX;

    /// A label, and the edge or node that it is for.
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

    void survey();
    FramePlan planFrame() const;
    /// For code that is jumped to, from a block that runs before the prologue or after it.
    void noteArrival(bool isFrameless);
    /// The I32 parameters of a C function in registers, whose upper halves arrive undefined.
    RegisterSet narrowParameters() const;
    void emitBlock(uint32_t position, uint32_t next);
    void emitTwoWay(const MachineBlock& block, uint32_t next);
    void emitSwitch(const MachineBlock& block);
    void emitTrapAt(const Instruction& source);
    void startAccess(const Node& node);
    void endAccess(const Node& node);
    void emitEdge(const Edge& edge, uint32_t next);
    Label labelFor(uint32_t edge);
    void emitMoves(Span moves);
    void emitMove(const Move& move);
    void emitColdCall(int32_t helper);
    void emitExit(const Node& node);
    const MachineBlock& blockOfNode() const;
    void emitOutOfLine(Label stackOverflow, Label stackChecked);
    void writeSafepoints();
    void emitCallC(const Node& node);

    BlockOrder order_;
    List<Deferred> deferredEdges_;
    List<Deferred> safepoints_;
    struct DeferredStretch {
        Label label;
        Origin origin;
        uint32_t frameShift;
    };
    List<DeferredStretch> stretches_;
    /// Until the layout is final, the offset of each is a label.
    List<TrapSite> traps_;
    uint32_t accessStart_ = 0;
    /// By position: the way there from the latest Switch.
    std::span<Label> caseLabels_;
    /// By helper.
    std::pmr::map<int32_t, Thunk> thunks_;
    uint32_t node_ = kPrologue;
    bool makesCalls_ = false;
    bool isFrameless_ = false;
};

} // namespace kalua::backend
