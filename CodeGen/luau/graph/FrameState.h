// Where the walk is, and what it knows of each register there.
//
// `State::slots` mirrors the interpreter's stack from the function's header up, the frames of
// inlined calls included. So inlining is what a call is to the interpreter, and the snapshot for an
// exit is the slots as they stand.
#pragma once

#include "code/FunctionData.h"
#include "graph/VmBuilder.h"

#include <map>

namespace kalua::jit {

using vm::Opcode;

/// An instruction that makes objects.
struct Constructor {
    const vm::Proto* proto = nullptr;
    int instruction = 0;
    /// The id of its origin in the IR.
    uint32_t id = 0;
};

struct VirtualObject {
    vm::Kind kind = vm::Kind::Table;
    vm::TableSite* site = nullptr;
    vm::Shape* layout = nullptr;
    vm::Proto* proto = nullptr;
    /// If the metatable is a constant, a shape that inherits what it says to.
    vm::Shape* shape = nullptr;
    /// A table's metatable or nil, its fields, then its items from 1. A closure's environment, then
    /// its upvalues. A cell's value.
    std::vector<Operand> parts{};
    Constructor origin{};
    bool isReached = false; ///< only while those that are not are being dropped

    [[nodiscard]] size_t itemCount() const { return parts.size() - 1 - layout->count; }
};

struct State {
    std::vector<Operand> slots;
    std::map<uint32_t, VirtualObject> objects;
    /// The instructions that have run and are not on the meter yet, as a mean over the paths.
    Work unmetered = 0;
};

/// A way into an instruction. Its block is unfinished, so a merge can add conversions to it.
struct Edge {
    BlockId block;
    State state;
};

enum class CallKind : uint8_t { Plain, Metamethod, Protected };

/// The function being walked, or a call inlined in it.
struct InlineFrame {
    vm::Proto* proto = nullptr;
    InlineFrame* caller = nullptr;
    int base = vm::kFrameHeader; ///< the slot of register 0
    int pc = 0;
    int depth = 0;
    uint64_t path = 1;
    int32_t callerPosition = -1;
    vm::Closure* shownClosure = nullptr;
    CallKind kind = CallKind::Plain;
    /// Turns the counts of its function's sites into those of this one call of it.
    double share = 1;
    /// Its results are those of the native frame: it is the outermost, or was reached from that
    /// by `return f()` alone.
    bool returnsToCaller = true;
    int varargs = 0;
    int resultSlot = 0;
    int wanted = 0;
    std::optional<int> returnedCount{};
    /// The innermost loop around the instruction makes no call.
    bool isInTightLoop = false;
    /// By instruction: the last of the loop that starts there, or -1.
    std::vector<int> loopEnds{};
    std::vector<std::vector<Edge>> edges{};
    std::vector<Edge> returns{};
};

/// Values that an instruction has left for the next. If their number is known they are in the
/// slots; if not, they are in place in the outgoing area.
struct OpenList {
    int start = -1;
    int end = -1;
    Ssa count{};

    [[nodiscard]] bool isDynamic() const { return count.valid(); }
};

class FrameState {
public:
    FrameState(VmBuilder& ir, bool namesVariables) : ir_(ir), namesVariables_(namesVariables) {}

    // The instruction.

    [[nodiscard]] vm::Proto* proto() const { return top->proto; }
    [[nodiscard]] int pc() const { return top->pc; }
    [[nodiscard]] Position position() const {
        return {.proto = top->proto,
                .instruction = top->pc,
                .caller = top->callerPosition,
                .base = top->base - vm::kFrameHeader,
                .shownClosure = top->shownClosure,
                .depth = static_cast<uint8_t>(top->depth),
                .isMetamethod = top->kind == CallKind::Metamethod};
    }
    [[nodiscard]] vm::Instruction instructionAt(int pc) const;
    [[nodiscard]] vm::Instruction current() const { return instructionAt(top->pc); }
    /// The lowering has dealt with the instructions up to `pc` too.
    void takeAlong(int pc) { top->pc = pc; }
    [[nodiscard]] int jumpTarget() const { return top->pc + 1 + current().d; }
    template <typename T>
    [[nodiscard]] T& site() const {
        return top->proto->siteOf<T>(current());
    }
    /// Names an instruction of the top function, within the calls that were inlined to reach it.
    [[nodiscard]] uint64_t positionKey(int pc) const;

    // Registers. A reference to one lasts only until the next is asked for.

    Operand& reg(int index);
    Operand& closure() { return state.slots[top->base + vm::kClosureSlot]; }
    void assign(int index, const Operand& value);
    void setResult(const Operand& value) { assign(current().a, value); }
    /// Replaces `before` wherever the state has it.
    void learn(const Operand& before, const Operand& after);
    /// Forgets the registers that the interpreter would not hold at `pc`, and the virtual objects
    /// that only they reach.
    void dropUnheld(State& from, int pc) const;

    // Virtual objects.

    VirtualObject& objectOf(const Operand& operand) { return state.objects.at(operand.object()); }
    [[nodiscard]] const VirtualObject& objectOf(const Operand& operand) const {
        return state.objects.at(operand.object());
    }
    /// Whether `outer` is that virtual object, or has it among its parts at any depth.
    [[nodiscard]] bool reaches(const Operand& outer, uint32_t object) const;
    /// False, having done nothing, if that would make a cycle.
    bool storeInObject(const Operand& owner, size_t part, const Operand& value);
    /// The function of a callee that is constant or virtual, and otherwise null.
    [[nodiscard]] vm::Proto* knownProto(const Operand& callee) const;

    // Lists of values.

    /// How many values of a list from register `first` are in slots.
    [[nodiscard]] int argumentCount(int first, int count) const;
    /// How many values the taker of the open list that starts at `start` has before it.
    [[nodiscard]] int valuesBeforeOpenList(int start) const;
    /// Of the Call or Vararg at `pc`; may be LUA_MULTRET.
    [[nodiscard]] int resultsWanted(int pc) const;
    /// The current instruction's results are in their registers.
    void noteResults(int first, int count);
    void giveResults(int first, std::span<const Operand> values, int wanted);

    // Inlined calls.

    [[nodiscard]] int inlinedMetamethods() const;
    [[nodiscard]] bool hasVirtualCallee() const;

    // Control.

    void addEdge(int pc, Edge edge) { top->edges[pc].push_back(std::move(edge)); }
    void goTo(int pc);
    void branchTo(Ssa condition, int pc);
    /// Goes on with another path, which was set aside with its state.
    void resume(Edge path);
    /// The current block has got its terminator.
    void endPath();

    InlineFrame* top = nullptr;
    State state;
    OpenList open;
    bool isReachable = true;

private:
    VmBuilder& ir_;
    bool namesVariables_;
    std::map<const vm::String*, backend::NameId> variableNames_;
};

void dropUnreachableObjects(State& state);

} // namespace kalua::jit
