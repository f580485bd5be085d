// A symbolic check of register allocation, which shares nothing with the allocator.
//
// It runs the moves and nodes over a map from location to the value there, to a fixed point in
// which a join keeps only what all its predecessors agree on. Calls and scratch use erase entries.
// A safepoint erases every copy of a root that it does not report, as the collector might free it.
#include "ir/Printer.h"
#include "machine/Conventions.h"
#include "regalloc/Allocate.h"

#include <set>

namespace kalua::backend {
namespace {

/// Values by `Location::key`, in order. It is copied for every edge, so it is one array.
class Contents {
public:
    using Entry = std::pair<uint64_t, Value>;

    Value at(uint64_t key) const {
        const auto found = std::ranges::lower_bound(entries_, key, {}, &Entry::first);
        return found != entries_.end() && found->first == key ? found->second : Value();
    }
    void set(uint64_t key, Value value) {
        const auto found = std::ranges::lower_bound(entries_, key, {}, &Entry::first);
        if (found != entries_.end() && found->first == key)
            found->second = value;
        else
            entries_.insert(found, {key, value});
    }
    void erase(uint64_t key) {
        const auto found = std::ranges::lower_bound(entries_, key, {}, &Entry::first);
        if (found != entries_.end() && found->first == key)
            entries_.erase(found);
    }
    /// Tells whether any went.
    template <class Predicate>
    bool eraseIf(Predicate predicate) {
        return std::erase_if(entries_, predicate) != 0;
    }

private:
    std::vector<Entry> entries_;
};

class Checker {
public:
    Checker(const Isa& isa, const MachineFunction& machine)
        : isa_(isa), machine_(machine), ir_(machine.ir), entries_(machine.blocks.size()),
          reportedAt_(ir_.instructions.size(), UINT32_MAX) {}

    std::optional<std::string> run() {
        enterFunction();
        // Entries only ever shrink, so a fault seen on the way is still one at the fixed point.
        while (!pending_.empty() && !fault_) {
            const MachineBlock& block = machine_.blocks[*pending_.begin()];
            contents_ = *entries_[*pending_.begin()];
            pending_.erase(pending_.begin());
            for (uint32_t node = block.nodes.begin; node < block.nodes.end; ++node)
                runNode(node);
            const Contents exit = contents_;
            for (const uint32_t edge : block.outgoing) {
                contents_ = exit;
                runEdge(machine_.edges[edge]);
            }
        }
        return fault_;
    }

private:
    void report(Value where, const std::string& what) {
        if (!fault_)
            fault_ = '`' + print(ir_, where) + "`: " + what;
    }

    Value at(Location location) const {
        if (location.isFloating())
            return location.floating();
        return contents_.at(location.key());
    }

    /// Several FrameSlots may share a home, so each has an entry of its own that says it is
    /// defined.
    static uint64_t frameSlotKey(Value value) {
        return Location{Location::Kind::None, value}.key();
    }

    bool holds(Location location, Value value) const {
        if (location.kind == Location::Kind::Frame && location.index < ir_.reservedBytes)
            return location == machine_.homes[value] && contents_.at(frameSlotKey(value)).valid();
        const Op op = ir_[value].op;
        const Register pinned = op == Op::Frame     ? isa_.frame
                                : op == Op::Context ? isa_.context
                                : op == Op::Global  ? isa_.global
                                                    : kNoRegister;
        if (location.isRegister() && !registersFor(ir_[value].type).has(location.reg()))
            return false;
        return at(location) == value || (pinned_.has(pinned) && location == Location::in(pinned));
    }

    void expect(Location location, Value value, Value user, const char* role) {
        if (!holds(location, value))
            report(user, role + printOperand(ir_, value) + " is not where it is expected");
    }

    void write(Location location, Value value, Value writer) {
        const bool isSlot = location.kind == Location::Kind::Frame;
        if ((location.isRegister() && pinned_.has(location.reg())) ||
            (isSlot && (location.index < ir_.reservedBytes ||
                        location.index + byteSize(ir_[value].type) > machine_.frameBytes())))
            report(writer, "overwrites a pinned register or memory outside the spill slots");
        for (uint32_t distance = 8; isSlot && distance < byteSize(Type::V256); distance += 8) {
            const Location below{location.kind, location.index - distance};
            if (at(below).valid() && byteSize(ir_[at(below)].type) > distance)
                contents_.erase(below.key());
            if (byteSize(ir_[value].type) > distance)
                contents_.erase(Location{location.kind, location.index + distance}.key());
        }
        contents_.set(location.key(), value);
    }

    /// Copies made in an earlier iteration of a loop are no longer this value.
    void forget(Value value) {
        contents_.eraseIf([&](const auto& entry) { return entry.second == value; });
    }

    void clobber(RegisterSet registers) {
        for (const Register reg : registers)
            contents_.erase(Location::in(reg).key());
    }

    void runMoves(Span moves, Value site) {
        for (const Move& move : MachineFunction::slice(machine_.moves, moves)) {
            if (!holds(move.from, move.value) || move.type != ir_[move.value].type)
                report(site, "a move does not find " + printOperand(ir_, move.value));
            clobber({move.via});
            write(move.to, move.value, site);
        }
        clobber({isa_.generalScratch, isa_.vectorScratch});
    }

    void enterFunction() {
        const std::vector<Location> arrivals = parameterPlaces(isa_, machine_);
        const MachineBlock& entry = machine_.blocks[0];
        for (const Value parameter : machine_.phisOf(entry))
            contents_.set(arrivals[ir_[parameter].immediate].key(), parameter);
        runMoves(machine_.entryMoves, machine_.nodes[0].source);
        arrive(0);
    }

    void runEdge(const Edge& edge) {
        runMoves(edge.moves, ir_.terminator(machine_.blocks[edge.from].id));
        const Span phis = machine_.blocks[edge.to].phis;
        for (uint32_t index = phis.begin; index < phis.end; ++index) {
            const Value phi = machine_.phis[index];
            expect(machine_.phiLocations[index], machine_.inputOf(phi, edge), phi, "the input ");
        }
        for (const Value phi : machine_.phisOf(machine_.blocks[edge.to]))
            forget(phi);
        for (uint32_t index = phis.begin; index < phis.end; ++index)
            write(machine_.phiLocations[index], machine_.phis[index], machine_.phis[index]);
        arrive(edge.to);
    }

    void arrive(uint32_t block) {
        std::optional<Contents>& entry = entries_[block];
        const auto disagrees = [&](const auto& known) {
            return contents_.at(known.first) != known.second;
        };
        if (!entry) {
            entry = contents_;
            pending_.insert(block);
        } else if (entry->eraseIf(disagrees)) {
            pending_.insert(block);
        }
    }

    void runNode(uint32_t index) {
        const Node& node = machine_.nodes[index];
        runMoves(node.moves, node.source);
        for (const MachineOperand& operand : machine_.operandsOf(node)) {
            if (operand.readsValue() && operand.policy != Policy::State) {
                const Location location = machine_.locate(operand);
                if (operand.policy == Policy::InRegister && !location.isRegister())
                    report(node.source, printOperand(ir_, operand.value) + " needs a register");
                expect(location, operand.value, node.source, "the input ");
            }
        }
        clobber(node.clobbers);
        if (node.op == Op::ColdCall)
            clobber(kVectorRegisters - savedVectors(node));
        if (info(node.op).is(OpInfo::kCall) && ir_[node.source].isSafepoint())
            runSafepoint(index);
        if (node.result.valid()) {
            forget(node.result);
            if (node.op == Op::FrameSlot)
                contents_.set(frameSlotKey(node.result), node.result);
            else
                write(Location::in(node.resultRegister), node.result, node.source);
        }
        for (const MachineOperand& operand : machine_.stateOf(node)) {
            const Location location = machine_.locate(operand);
            expect(location, operand.value, node.source, "the state's ");
            if (location.isRegister() &&
                (kVectorRegisters - savedVectors(node)).has(location.reg()))
                report(node.source, "the state is in a register that is not saved");
        }
    }

    static RegisterSet savedVectors(const Node& node) {
        return node.vectorsInUse == 0
                   ? RegisterSet()
                   : RegisterSet::range(kFirstVector, vectorRegister(node.vectorsInUse - 1));
    }

    void runSafepoint(uint32_t index) {
        for (const Root& root : machine_.rootsAt(index)) {
            expect(root.location, root.value, machine_.nodes[index].source, "the root ");
            reportedAt_[root.value] = index;
        }
        contents_.eraseIf([&](const auto& entry) {
            const Instruction& value = ir_[entry.second];
            if (value.is(OpInfo::kFloating))
                return machine_.isManaged() && (value.op == Op::Frame || value.op == Op::Outgoing);
            return isRoot(value.type) && reportedAt_[entry.second] != index;
        });
    }

    const Isa& isa_;
    const MachineFunction& machine_;
    const Function& ir_;
    const RegisterSet pinned_ = pinnedRegistersOf(isa_, ir_);
    std::vector<std::optional<Contents>> entries_;
    /// By value: the last safepoint that reported it.
    std::vector<uint32_t> reportedAt_;
    std::set<uint32_t> pending_;
    Contents contents_;
    std::optional<std::string> fault_;
};

} // namespace

std::optional<std::string> checkAllocation(const Isa& isa, const MachineFunction& machine) {
    return Checker(isa, machine).run();
}

} // namespace kalua::backend
