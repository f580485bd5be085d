// The register allocator: one forward walk over the nodes, in SSA form.
//
// The walk keeps a picture of the registers. An input that is not in one is loaded from its home;
// when none is free, the value whose next use is furthest away goes, with a bias towards those that
// need no store. Only uses in hot blocks count, and a use later in the current loop, even in its
// next iteration, is nearer than any outside it. A block with one predecessor goes on from that
// one's picture, a join adopts that of a hot predecessor or of most, and a loop header plans its
// own (Entries.cpp). Afterwards every edge gets the moves that turn one picture into the next
// (Resolve.cpp), so what a cold block disturbs is put right on its own way back.
//
// Invariant: a live value is in at most one register, and its home holds it unless that register is
// marked dirty.
//
// A store is placed where it runs least. A value evicted in hot code is stored once, at its
// definition. If that lies in a loop which the eviction is outside of, it is stored on the way into
// the evicting loop, or else at the eviction itself; so is one that only cold code evicts, or whose
// evictions together run less often than its definition, as in the cases of an interpreter.
//
// Cost: the number of registers for each block and eviction, and a constant for each operand.
#pragma once

#include "Compilation.h"
#include "machine/Conventions.h"
#include "regalloc/Liveness.h"
#include "regalloc/LoopSurvey.h"
#include "regalloc/ParallelMove.h"

namespace kalua::backend {

class Allocator {
public:
    Allocator(Compilation& compilation, const Isa& isa, MachineFunction& machine,
              Liveness& liveness);

    void walk();
    /// Places the remaining stores, gives out slots, and writes the moves and roots.
    void resolve();

private:
    /// Distances are in nodes. This one is added to a use outside the current loop.
    static constexpr uint32_t kBeyondLoop = 1U << 29;
    static constexpr uint32_t kNever = Liveness::kNever;

    struct ValueState {
        Register reg = kNoRegister;
        /// Where it last was, or where its next user wants it.
        Register preferred = kNoRegister;
        /// For Context, Global and a managed Frame.
        Register pinned = kNoRegister;
        bool isFloating = false;
        /// It has a home that needs no store.
        bool isRestorable = false;
        bool isSpilled = false;
        bool isStoredAtDefinition = false;
        /// For a phi: its input from the primary predecessor is in a slot.
        bool arrivesInSlot = false;
        /// A value that it flows into, whose register would save a move.
        Value hint;
        /// While a loop header is planned: how much the loop gains by having it in a register.
        uint32_t weight = 0;
        /// And how often the loop uses it.
        float uses = 0;
        /// How often it is stored where it is evicted.
        float localStores = 0;
    };

    /// One register of a picture.
    struct Holding {
        Value value;
        Register reg;
        bool dirty;
    };

    struct BlockState {
        /// In `holdings_`. The entry is recorded only where edges may need moves.
        Span entry;
        Span exit;
    };

    struct Vote {
        Register reg;
        bool isInSlot;
    };

    /// A move whose memory ends are not known yet: no register means the value's home.
    struct Transfer {
        /// The node that it precedes, or the edge that it is on.
        uint32_t site;
        Value value;
        Register from;
        Register to;
    };

    // Allocator.cpp
    void findHints();
    void allocateNode(Node& node);
    void allocateCall(Node& node);
    void placeInputs(std::span<MachineOperand> inputs);
    void vacate(RegisterSet clobbers, RegisterSet refuges, Spill::Cause cause);
    void placeResult(Node& node);
    void placeState(Node& node);
    void passHint(Value value);
    Register choose(Value value, RegisterSet available) const;
    Register hinted(Value value, RegisterSet available) const;
    Register furthest(RegisterSet candidates) const;
    Register makeRoom(Value value);
    void evict(Register reg, Spill::Cause cause);
    void noteSpill(Value value, Spill::Cause cause);
    bool needsLocalStore(Value value, uint32_t from, uint32_t to);
    bool survives(Value value, uint32_t position);
    uint32_t distance(Value value, uint32_t node) const;
    uint32_t nextCall(uint32_t node) const;
    const MachineBlock& blockOf(uint32_t node) const {
        return machine_.blocks[flow_.position(ir_[machine_.nodes[node].source].block)];
    }
    bool isWantedSoon(Value value, uint32_t node) const;
    bool nextUseIsSoon(Value value) const;
    RegisterSet safeRegisters(Value value) const;

    // Entries.cpp
    void enterFunction();
    void enterBlock();
    void enterJoin();
    void enterLoop();
    void placeLoopPhis(Spill::Cause cause);
    std::span<Value> weighInvariants();
    const Edge& primaryEdge() const;
    void adopt(const Edge& edge);
    RegisterSet mergePredecessors(const Edge& primary);
    bool isWorthLoading(Value value, float loads) const;
    bool isOnlyPassedOn(Value value) const;
    Vote vote(Value value);
    void followMajority();
    void dropDead();
    void drop(Register reg, Spill::Cause cause);
    void notePhiInputs(const Edge& primary);
    void placePhi(uint32_t index, Register reg, Spill::Cause cause);
    Span snapshot();

    // Resolve.cpp
    void resolveEdge(uint32_t index);
    void writeEntryMoves(ParallelMove& parallel);
    void writeEdgeMoves(ParallelMove& parallel);
    void writeNodeMoves(ParallelMove& parallel);
    void writeRoots();
    Move toMove(const Transfer& transfer) const;
    bool isRedundant(const Transfer& transfer) const;

    void assign(Register reg, Value value, bool dirty) {
        holders_[reg] = value;
        values_[value].reg = values_[value].preferred = reg;
        occupied_.add(reg);
        machine_.usedRegisters.add(reg);
        if (dirty)
            dirty_.add(reg);
    }
    void release(Register reg) {
        values_[holders_[reg]].reg = kNoRegister;
        occupied_.remove(reg);
        dirty_.remove(reg);
    }
    RegisterSet registersOf(Value value) const {
        return allocatable_ & registersFor(ir_[value].type);
    }
    RegisterSet freeFor(Value value) const { return registersOf(value) - occupied_; }
    const MachineBlock& block() const { return machine_.blocks[block_]; }
    std::span<Holding> holdings(Span span) { return MachineFunction::slice(holdings_, span); }

    Compilation& compilation_;
    const Isa& isa_;
    MachineFunction& machine_;
    Liveness& liveness_;
    const Function& ir_;
    const ControlFlow& flow_;
    Arena& scratch_;
    RegisterSet allocatable_;
    /// A managed client marks what is rare as cold, so there all hot paths count alike.
    bool weighsPaths_ = !machine_.isManaged();

    std::span<ValueState> values_;
    std::span<BlockState> blocks_;
    std::span<LoopState> loops_;
    /// The hot nodes that are calls, in order.
    List<uint32_t> calls_;
    /// Some hot call keeps the callee-saved registers.
    bool hasPlainCalls_ = false;
    List<Holding> holdings_;
    List<Transfer> transfers_;
    List<Value> spilled_;
    List<Value> candidates_;

    /// A move on an edge, which may also carry one value into another.
    struct EdgeTransfer {
        Transfer transfer;
        Value phi;
        /// The source's home holds it too.
        bool isStored;
    };
    List<EdgeTransfer> edgeTransfers_;

    // Where the walk is, and its picture.
    uint32_t block_ = 0;
    uint32_t node_ = 0;
    LoopId loop_;
    std::array<Value, kRegisterCount> holders_;
    RegisterSet occupied_;
    RegisterSet dirty_;
    /// At a join, by register: how often its value arrives without being in one.
    std::array<float, kRegisterCount> absences_{};
    /// The registers of the current node's inputs.
    RegisterSet locked_;
};

} // namespace kalua::backend
