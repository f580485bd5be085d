// A function in SSA form: three flat tables (instructions, blocks, frame states) indexed by id,
// whose variable-length parts live in the function's arena.
//
// Passes never reuse an id, and there are no use lists. A pass removes an instruction by dropping
// it from its block's list, and replaces values by sweeping the operands and frame states once. A
// reference into a table dies when that table grows, and asking for a constant may grow it.
#pragma once

#include "ir/Operations.h"
#include "ir/Types.h"
#include "support/Arena.h"

#include <deque>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace kalua::backend {

/// Where an instruction comes from. A pass hands it on whole to what it makes of that instruction.
struct Origin {
    /// 0 if unknown.
    uint32_t line = 0;
    /// The client's name for a finer place, or 0. The textual form leaves it out.
    uint32_t id = 0;

    bool operator==(const Origin&) const = default;
    /// As reports give it.
    int reportedLine() const { return line == 0 ? -1 : static_cast<int>(line); }
};

/// `OpInfo::fields` says which fields an operation uses; the others keep their defaults.
struct Instruction {
    Op op = Op::Nop;
    Type type = Type::Void;
    Condition condition = Condition::Equal;
    Lanes lanes = Lanes::F32x4;
    Access access = Access::Full;
    /// The index of an address is shifted left by this, 0 to 3.
    uint8_t scale = 0;
    AliasClass alias = 0;
    /// The access happens exactly as often as written, as the interrupt poll must.
    bool isVolatile : 1 = false;
    /// The call depends on its arguments alone, so it can be merged, moved and removed.
    bool isPure : 1 = false;
    /// The C call is a safepoint.
    bool isRuntime : 1 = false;
    /// The access may fault, or the exit raises a signal. Either keeps its place among the effects.
    bool mayTrap : 1 = false;

    List<Value> operands{};
    int64_t immediate = 0;
    /// None for a floating value.
    BlockId block{};
    Origin origin{};
    /// The source variable that holds the value, for listings and spill reports.
    NameId variable{};
    AliasSet writes = 0;
    /// The client's name for a safepoint or an exit.
    uint32_t safepoint = 0;
    StateId state{};

    bool is(OpInfo::Trait trait) const { return info(op).is(trait); }

    /// The collector may run, and the managed frame move, before control comes back.
    bool isSafepoint() const {
        return op == Op::CallManaged || op == Op::ColdCall || op == Op::CallRoutine ||
               (op == Op::CallC && isRuntime);
    }

    /// It must stay even if nothing uses its value.
    bool hasEffect() const {
        constexpr unsigned kEffects = OpInfo::kWrites | OpInfo::kCall | OpInfo::kExits |
                                      OpInfo::kTerminator | OpInfo::kOrdered;
        return ((isPure ? 0 : info(op).traits & kEffects) | unsigned{isVolatile} |
                unsigned{mayTrap}) != 0;
    }

    /// The alias classes that it may change.
    AliasSet written() const { return op == Op::Store ? aliasSet(alias) : writes; }
};

struct Block {
    /// Phis (or parameters) first, one terminator last.
    List<Value> instructions;
    /// In the order of the phis' operands. When both arms of a Branch come here its block is listed
    /// twice, successor 0 first.
    List<BlockId> predecessors;
    List<BlockId> successors;
    /// Rarely run: it goes out of line, and register allocation favours the other blocks.
    bool cold = false;
    /// For a loop header: the client has put a copy of the first iteration before the loop.
    bool isPeeled = false;
    /// For a loop header: if not 0, loops with the same number are copies of one, and count once.
    uint32_t sourceLoop = 0;
};

/// Values that a safepoint or an exit must be able to find. Many instructions may share one. A use
/// by a state keeps a value alive but never demands a register.
struct FrameState {
    List<Value> values;
    /// The state of the caller, when inlined. Its values come first in the safepoint's table.
    StateId parent;
};

enum class Convention : uint8_t {
    C,        ///< The platform's C ABI, with the frame on the machine stack.
    Managed,  ///< The frame lives on a stack that the client owns; see runtime/Managed.h.
    Routine,  ///< Shared code that runs in the frame of a managed caller.
    Internal, ///< Like C, but with tail calls and several results; see machine/Conventions.h.
};

inline constexpr uint32_t kMaxRoutineArguments = 3;
/// Of an internal function, and as many results.
inline constexpr uint32_t kMaxInternalParameters = 1000;
inline constexpr uint32_t kMaxPinnedRegisters = 2;

/// What callers know of a function of a module.
struct Declaration {
    std::string name;
    Convention convention = Convention::C;
    std::vector<Type> parameters;
    std::vector<Type> results;
};
/// By the number of a Symbol.
using Declarations = std::deque<Declaration>;

class Function {
public:
    /// The entry block. It has no predecessors.
    static constexpr BlockId kEntry{0};

    /// A managed function has at most two parameters, both integers, and a Tagged result.
    Function(std::string functionName, Convention frameConvention, std::vector<Type> parameterTypes,
             Type resultType, size_t expectedInstructions = 256);
    Function(const Declaration& declaration, size_t expectedInstructions);

    /// With the same ids, and room for the passes to add some.
    std::unique_ptr<Function> clone() const;

    std::string name;
    Convention convention;
    std::vector<Type> parameters;
    Type result;
    /// Internal: the results after the first.
    std::vector<Type> laterResults;
    /// What its Symbols name, and its own number there; null if it stands alone.
    std::shared_ptr<const Declarations> module;
    uint32_t symbol = 0;
    /// Unmanaged: how many of Context and Global are set aside, and whether the first parameters
    /// are put there until it returns.
    uint32_t pinnedRegisters = 0;
    bool pinsParameters = false;
    /// Bytes from Frame on that are the client's own; a multiple of 8.
    uint32_t reservedBytes = 0;
    /// Managed: bytes from Outgoing on that the stack check must cover.
    uint32_t outgoingBytes = 0;
    /// Managed: if set, the prologue checks the stack, and this names the check's safepoint.
    std::optional<uint32_t> stackCheck;
    /// If not 0, a loop's fast version may run about this many instructions between two polls.
    uint32_t pollSpan = 0;

    Arena arena;
    std::vector<Instruction> instructions;
    std::vector<Block> blocks;
    std::vector<FrameState> states;
    std::vector<std::string> names;
    /// For each case of a Switch, an index into the successors of its block. A table never changes.
    std::vector<List<uint32_t>> jumpTables;

    /// Whether its frame is on the client's stack, with Frame, Context and Global pinned.
    bool isManaged() const {
        return convention == Convention::Managed || convention == Convention::Routine;
    }
    std::vector<Type> results() const;

    Instruction& operator[](Value value) { return instructions[value]; }
    const Instruction& operator[](Value value) const { return instructions[value]; }
    Block& operator[](BlockId block) { return blocks[block]; }
    const Block& operator[](BlockId block) const { return blocks[block]; }
    FrameState& operator[](StateId state) { return states[state]; }
    const FrameState& operator[](StateId state) const { return states[state]; }

    BlockId addBlock(bool cold = false);
    StateId addState(std::span<const Value> values, StateId parent = {});
    NameId addName(std::string_view variable);
    /// Adds a copy of `instruction` with the given operands, without putting it in a block.
    Value create(const Instruction& instruction, std::span<const Value> operands) {
        const Value value(static_cast<uint32_t>(instructions.size()));
        instructions.emplace_back(instruction).operands.assign(arena, operands);
        return value;
    }
    /// Puts a created instruction at the end of a block.
    void append(BlockId block, Value value) {
        instructions[value].block = block;
        blocks[block].instructions.push(arena, value);
    }

    /// The one instruction for a floating operation.
    Value floating(Op op, Type type = Type::I64, uint64_t bits = 0);
    Value constant(Type type, uint64_t bits) { return floating(Op::Constant, type, bits); }

    /// The caller adds the matching operand to each phi of `to`.
    void addEdge(BlockId from, BlockId to);
    /// Removes an edge from both of its ends, and its operand from each phi.
    void removeEdge(BlockId from, uint32_t successorIndex);
    /// Where an edge stands among the predecessors of its target. Linear in their number.
    uint32_t predecessorIndex(BlockId from, uint32_t successorIndex) const;

    Value terminator(BlockId block) const { return blocks[block].instructions.back(); }
    std::span<const Value> phis(BlockId block) const;
    /// Which successor a Branch or a Switch takes for a value of its operand.
    uint32_t successorFor(const Instruction& terminator, uint64_t operand) const;

    /// Whether an operand is Frame or Outgoing, so that the result is stale after a safepoint.
    /// Loads and stores that only use one as their base do not count.
    bool readsFrame(const Instruction& instruction) const;

    /// Visits the values of a state, those of its outermost parent first.
    template <class Visitor>
    void forEachStateValue(StateId state, Visitor&& visit) const {
        if (state.valid()) {
            forEachStateValue(states[state].parent, visit);
            for (const Value value : states[state].values)
                visit(value);
        }
    }

    /// How far building has got, with `block` as the one unfinished block that it goes on from.
    struct Mark {
        BlockId block;
        uint32_t blockSize;
        size_t instructions, blocks, states;
    };
    Mark mark(BlockId block) const;
    /// Takes back all that was built since. No older block but the mark's may have changed.
    void rewind(const Mark& mark);

    struct Size {
        uint32_t blocks = 0;
        uint32_t instructions = 0;
        uint32_t longestBlock = 0;

        void add(const Block& block) {
            ++blocks;
            instructions += block.instructions.size();
            longestBlock = std::max(longestBlock, block.instructions.size());
        }
    };
    /// Counts what can be reached from the entry.
    Size measure() const;
    /// Memory taken by the IR so far.
    size_t bytes() const;

private:
    void rebuildFloatingTable(size_t size);
    Value& floatingBucket(Op op, Type type, uint64_t bits);

    /// Open addressing, at most half full.
    std::span<Value> floatingTable_;
    size_t floatingCount_ = 0;
};

} // namespace kalua::backend
