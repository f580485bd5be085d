// A function between instruction selection and emission: nodes in one array, block after block in
// the order of ControlFlow. A node is an IR operation with whatever was folded into it, and becomes
// one or a few machine instructions. Selection fills in the nodes; allocation adds registers, homes
// and moves. Values keep their IR ids, but an I32 may go by that of its extension.
//
// Two promises keep allocation simple. An I32 in a register is always zero-extended. And the code
// of a node is right for any choice of registers, even a result that shares one with an operand,
// since each target keeps scratch registers; a bad choice only costs a move.
#pragma once

#include "analysis/ControlFlow.h"
#include "machine/Registers.h"

namespace kalua::backend {

/// No option allows a larger frame, so that adding its size to an offset cannot overflow.
inline constexpr uint32_t kLargestFrame = 1U << 28;

/// Where a node can take an operand.
enum class Policy : uint8_t {
    InRegister,
    Anywhere,   ///< A register or the value's home, which then becomes a memory operand.
    Fixed,      ///< Copied to the register named by `MachineOperand::reg`.
    OnStack,    ///< Copied to `MachineOperand::stackOffset` among the arguments of a call.
    OnOwnStack, ///< The same among this function's own stack arguments and results.
    State,      ///< Wherever it is once the node has written its result.
    Immediate,  ///< A floating value that is part of the instruction.
    Loaded,     ///< No value: the memory at the node's address.
};

struct MachineOperand {
    Value value;
    Policy policy = Policy::InRegister;
    /// After allocation, none means that the value is read from its home.
    Register reg = kNoRegister;
    uint16_t stackUnits = 0;

    /// The size of the smallest argument.
    static constexpr uint32_t kStackUnit = 4;
    uint32_t stackOffset() const { return stackUnits * kStackUnit; }
    bool readsValue() const { return policy != Policy::Immediate && policy != Policy::Loaded; }
};

/// What was folded into a node, beyond immediates, a load and a comparison.
enum class Form : uint8_t {
    Plain,
    Address,        ///< An Add that computes the node's address.
    InMemory,       ///< Applies the operation to the memory at the address and the one input.
    InvertedSecond, ///< An And with the complement of its second input.
    Product,        ///< An Add or Sub whose second operand is the product of two inputs.
    BitField,       ///< An And of low bits, after a right shift by `Node::scale`.
    TopBits,        ///< A comparison of the top 16 bits of a word, as a tag is checked.
    NonZeroDivisor,
    EveryCase, ///< A Switch whose table is padded to `Node::offset` cases, past any index.
};

constexpr bool testsBits(Condition condition) {
    return condition == Condition::TestZero || condition == Condition::TestNonZero;
}

/// Which operand's register the result should take over to save a move.
enum class Reuse : uint8_t { None, First, Either, Last };

/// A half-open stretch of indices or positions.
struct Span {
    uint32_t begin = 0;
    uint32_t end = 0;
    bool empty() const { return begin == end; }
};

/// The operands are the inputs, then the base and index of the address, then the frame state.
/// Compare, Select, Guard and Branch start with the two inputs of a comparison.
struct Node {
    Op op = Op::Nop;
    Form form = Form::Plain;
    /// A shift by `scale`, or a SignExtend, of the second input.
    Op inner = Op::Nop;
    /// Of the result.
    Type type = Type::Void;
    /// Of the first input, or of the memory accessed.
    Type inputType = Type::Void;
    Condition condition = Condition::Equal;
    Access access = Access::Full;
    uint8_t scale = 0;
    uint8_t addressCount = 0;
    Reuse reuse = Reuse::None;
    /// Set by selection if it is fixed, else by allocation. A FrameSlot gets none.
    Register resultRegister = kNoRegister;
    /// Its Fixed and OnStack inputs are put in place by one parallel move.
    bool passesArguments = false;
    /// For a ColdCall or an exit: how many vector registers, from the first on, must be kept.
    uint8_t vectorsInUse = 0;
    int32_t offset = 0;
    /// For a Call or a TailCall: the callee's stack arguments.
    uint16_t poppedBytes = 0;

    /// The IR instruction, for its line and other fields.
    Value source{};
    Value result{};
    /// The load or store that it performs, if that may trap.
    Value trapping{};
    /// A Result that is `offset` bytes above the stack pointer.
    bool isOnStack = false;
    uint32_t firstOperand = 0;
    uint32_t inputCount = 0;
    uint32_t operandCount = 0;
    /// Overwritten after the inputs are read.
    RegisterSet clobbers{};
    /// What runs before it.
    Span moves{};
};

struct Move {
    enum class Purpose : uint8_t { Copy, Spill, Reload };

    Location to;
    Location from;
    Value value;
    Type type = Type::Void;
    /// The scratch register for a move into memory from anything but a register.
    Register via = kNoRegister;
    Purpose purpose = Purpose::Copy;
};

/// Blocks are named by position here, not by id.
struct Edge {
    uint32_t from = 0;
    uint32_t to = 0;
    /// Which operand the phis take.
    uint32_t phiInput = 0;
    Span moves{};
    float frequency = 0;
    /// The prologue comes before its moves.
    bool makesFrame = false;
};

struct MachineBlock {
    BlockId id;
    bool cold = false;
    /// It makes a call that another way to its successor does not, and so goes out of line.
    bool isDetour = false;
    /// It runs before the prologue.
    bool isFrameless = false;
    /// A guess at how often it runs in one call.
    float frequency = 0;
    Span nodes;
    /// The phis that are used; for the entry, the parameters.
    Span phis;
    /// The edges that arrive.
    Span incoming;
    /// The edges that leave; those of a Branch are in the order of its successors.
    std::span<uint32_t> outgoing;
};

/// A value that a safepoint reports to the collector.
struct Root {
    uint32_t node;
    Value value;
    Location location;
};

struct MachineFunction {
    const Function& ir;
    const ControlFlow& flow;

    std::span<MachineBlock> blocks{};
    List<Node> nodes{};
    List<MachineOperand> operands{};
    List<Edge> edges{};
    List<Value> phis{};
    /// By value: where it is when it has no register. Selection sets this for what can be restored,
    /// allocation for what is spilled.
    std::span<Location> homes{};
    /// By value: the ZeroExtend whose register and home it shares, if any. Nodes name only that.
    std::span<Value> carriers{};
    /// The values of the pinned registers, if there are any.
    Value context{};
    Value global{};
    /// Bytes at the machine stack pointer for arguments of calls and of the exit handler.
    uint32_t argumentBytes = 0;
    /// Internal: the stack arguments that it pops, and how many of them its prologue adds.
    uint32_t incomingBytes = 0;
    uint32_t incomingGrowth = 0;

    List<Move> moves{};
    /// From where the convention puts the parameters to where the entry block expects them.
    Span entryMoves{};
    /// By index into `phis`.
    std::span<Location> phiLocations{};
    /// Sorted by node. Exits are left out, since only their state counts.
    List<Root> roots{};
    RegisterSet usedRegisters{};
    uint32_t spillBytes = 0;

    template <class T>
    static auto slice(T& list, Span span) {
        return std::span(list).subspan(span.begin, span.end - span.begin);
    }
    std::span<MachineOperand> operandsOf(const Node& node) {
        return {operands.begin() + node.firstOperand, node.operandCount};
    }
    std::span<const MachineOperand> operandsOf(const Node& node) const {
        return {operands.begin() + node.firstOperand, node.operandCount};
    }
    std::span<const MachineOperand> stateOf(const Node& node) const {
        return operandsOf(node).subspan(node.inputCount + node.addressCount);
    }
    std::span<const Value> phisOf(const MachineBlock& block) const {
        return slice(phis, block.phis);
    }
    Value carrierOf(Value value) const { return carriers[value].valid() ? carriers[value] : value; }
    Value inputOf(Value phi, const Edge& edge) const {
        return carrierOf(ir[phi].operands[edge.phiInput]);
    }
    std::span<const Edge> edgesInto(const MachineBlock& block) const {
        return slice(edges, block.incoming);
    }
    std::span<const Root> rootsAt(uint32_t node) const {
        return {std::ranges::lower_bound(roots, node, {}, &Root::node),
                std::ranges::upper_bound(roots, node, {}, &Root::node)};
    }

    Location locate(const MachineOperand& operand) const {
        if (operand.policy == Policy::OnStack)
            return {Location::Kind::Argument, operand.stackOffset()};
        if (operand.policy == Policy::OnOwnStack)
            return {Location::Kind::Incoming, operand.stackOffset()};
        return operand.reg != kNoRegister ? Location::in(operand.reg) : homes[operand.value];
    }
    /// A prologue goes at the start of its block rather than on the edge, if nothing else does.
    bool startsWithPrologue(const MachineBlock& block) const {
        return block.incoming.end == block.incoming.begin + 1 &&
               edges[block.incoming.begin].makesFrame && edges[block.incoming.begin].moves.empty();
    }
    bool hasCode(const Edge& edge) const {
        return !edge.moves.empty() || (edge.makesFrame && !startsWithPrologue(blocks[edge.to]));
    }
    bool isManaged() const { return ir.isManaged(); }
    bool isRoutine() const { return ir.convention == Convention::Routine; }
    /// From Frame to Outgoing.
    uint32_t frameBytes() const { return ir.reservedBytes + spillBytes; }
};

} // namespace kalua::backend
