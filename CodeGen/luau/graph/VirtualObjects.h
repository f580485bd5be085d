// Escape analysis, done while walking.
//
// A constructor makes no object. It notes the parts in the State, where loads and stores of the
// object find and change them. The object is allocated, with its parts as they are by then, on
// each path at the point where something needs its address: a call, a store into the heap, a merge
// with paths that disagree about it. If nothing does, it is never allocated, and should a guard
// fail the deoptimizer builds it from the snapshot.
//
// Virtual objects never form a cycle, so the parts of one can always be allocated before it. And
// there are never many, since each snapshot and each merge goes through them all.
#pragma once

#include "graph/FrameState.h"

namespace kalua::jit {

struct Graph;

/// What an object's address is needed for.
enum class Need : uint8_t {
    Instruction, ///< the current one
    Merge,       ///< paths meet that do not agree on it
    Loop,        ///< it lives from one iteration to the next, or from before a loop into it
    Frame,       ///< it is an inlined closure, and a script may look at the stack
    Other,
};

/// An object that escape analysis could not do without.
struct Materialization {
    Constructor origin{};
    /// Where its address was needed.
    int32_t position = -1;
    Need need = Need::Instruction;
    /// What is needed is another object, which holds this one.
    bool isHeld = false;
    /// Those that the needed object is in, if origins are recorded.
    std::vector<int> registers{};
};

class VirtualObjects {
public:
    explicit VirtualObjects(Graph& g) : g_(g) {}

    /// The current instruction makes `object`.
    Operand add(VirtualObject object);
    /// Allocates it if it is virtual. The state then has the real one wherever it had that.
    Operand materialize(const Operand& operand, Need need = Need::Instruction);
    Operand materializeRegister(int index, Need need = Need::Instruction);
    void materializeIf(Need need, const std::function<bool(const VirtualObject&)>& isNeeded);
    /// The closures of the inlined calls, for what runs a script, which may ask who called it.
    void materializeCallees();
    /// Has a helper make a table or a closure, which is slower than code in line, and shorter.
    Ssa assemble(const VirtualObject& object, bool isShared);

    /// Objects are numbered in the order in which they are added.
    [[nodiscard]] uint32_t count() const { return count_; }

    std::vector<Materialization> history;

private:
    void chargeForElided();
    /// `why` is that of the outermost object, which may hold this one.
    Operand allocateObject(const Operand& operand, Materialization why);

    Graph& g_;
    uint32_t count_ = 0;
    /// What each object last became, for copies of its Operand that are not in the state.
    std::map<uint32_t, Operand> allocated_;
};

} // namespace kalua::jit
