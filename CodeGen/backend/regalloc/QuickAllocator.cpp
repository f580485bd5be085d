// Gives the nodes the places that linear scan chose, with moves through the temporaries.
#include "machine/Conventions.h"
#include "regalloc/Allocate.h"
#include "regalloc/LinearScan.h"
#include "regalloc/ParallelMove.h"
#include "regalloc/Spills.h"

namespace kalua::backend {
namespace {

class QuickAllocator {
public:
    QuickAllocator(Compilation& compilation, const Isa& isa, MachineFunction& machine,
                   std::span<Interval> intervals)
        : isa_(isa), machine_(machine), ir_(machine.ir), scratch_(compilation.scratch),
          intervals_(intervals), parallel_(isa, scratch_) {}

    void run() {
        if (machine_.context.valid())
            intervals_[machine_.context].reg = isa_.context;
        if (machine_.global.valid())
            intervals_[machine_.global].reg = isa_.global;
        machine_.moves.reserve(scratch_, machine_.nodes.size());
        machine_.phiLocations = scratch_.array<Location>(machine_.phis.size());
        for (uint32_t index = 0; index < machine_.phis.size(); ++index)
            machine_.phiLocations[index] = placeOf(machine_.phis[index]);
        enterFunction();
        uint32_t begin = machine_.moves.size();
        for (Node& node : machine_.nodes) {
            node.passesArguments ? passArguments(node) : placeInputs(node);
            node.moves = {begin, machine_.moves.size()};
            begin = node.moves.end;
            if (node.result.valid())
                placeResult(node);
        }
        for (Edge& edge : machine_.edges)
            feedPhis(edge);
    }

private:
    /// None if it is in its home.
    Register registerOf(Value value) const { return intervals_[value].reg; }
    Location placeOf(Value value) const {
        const Register reg = registerOf(value);
        return reg != kNoRegister ? Location::in(reg) : machine_.homes[value];
    }

    Move moveOf(Value value, Location to, Location from) const {
        const Move::Purpose purpose = to.kind == Location::Kind::Frame ? Move::Purpose::Spill
                                      : to.isRegister() && from.kind == Location::Kind::Frame
                                          ? Move::Purpose::Reload
                                          : Move::Purpose::Copy;
        return {to, from, value, ir_[value].type, kNoRegister, purpose};
    }
    Span flush() {
        const uint32_t begin = machine_.moves.size();
        parallel_.flush(machine_.moves);
        return {begin, machine_.moves.size()};
    }

    void enterFunction() {
        const std::vector<Location> arrivals = parameterPlaces(isa_, machine_);
        for (const Value value : machine_.phisOf(machine_.blocks[0]))
            parallel_.add(moveOf(value, placeOf(value), arrivals[ir_[value].immediate]));
        machine_.entryMoves = flush();
    }

    void feedPhis(Edge& edge) {
        const Span phis = machine_.blocks[edge.to].phis;
        if (phis.empty())
            return;
        for (uint32_t index = phis.begin; index < phis.end; ++index) {
            const Value input = machine_.inputOf(machine_.phis[index], edge);
            if (const Location from = placeOf(input); from != machine_.phiLocations[index])
                parallel_.add(moveOf(input, machine_.phiLocations[index], from));
        }
        edge.moves = flush();
    }

    void passArguments(Node& node) {
        for (MachineOperand& operand : machine_.operandsOf(node))
            if (operand.policy == Policy::InRegister)
                operand.reg = registerOf(operand.value);
            else if (operand.readsValue())
                parallel_.add(
                    moveOf(operand.value, machine_.locate(operand), placeOf(operand.value)));
        flush();
        taken_ = {};
    }

    void placeInputs(Node& node) {
        const std::span<MachineOperand> operands = machine_.operandsOf(node);
        taken_ = {};
        bool isMissing = false;
        for (MachineOperand& operand : operands) {
            const bool needsRegister = operand.policy == Policy::InRegister;
            const Register reg = intervalOf(intervals_, operand).reg;
            operand.reg = reg;
            taken_.add(reg);
            isMissing |= needsRegister && reg == kNoRegister;
        }
        if (isMissing)
            loadInputs(operands);
        for (const MachineOperand& held : machine_.stateOf(node))
            if (kVectorRegisters.has(held.reg))
                node.vectorsInUse =
                    std::max<uint8_t>(node.vectorsInUse, hardwareNumber(held.reg) + 1);
    }

    void loadInputs(std::span<MachineOperand> operands) {
        for (MachineOperand& operand : operands) {
            if (operand.reg == kNoRegister && operand.policy == Policy::InRegister) {
                operand.reg = freeTemporary(ir_[operand.value].type);
                assert(!taken_.has(operand.reg));
                taken_.add(operand.reg);
                machine_.moves.push(scratch_, moveOf(operand.value, Location::in(operand.reg),
                                                     machine_.homes[operand.value]));
            }
        }
    }

    Register freeTemporary(Type type) const {
        return (isa_.temporaries & registersFor(type)).avoiding(taken_).first();
    }

    /// The move to its place, if it needs one, goes with the next node.
    void placeResult(Node& node) {
        Interval& interval = intervals_[node.result];
        Register& reg = node.resultRegister;
        if (reg == kNoRegister)
            reg = interval.isPassing ? kNoRegister : interval.reg;
        if (reg == kNoRegister && node.reuse != Reuse::None) {
            const std::span<const MachineOperand> inputs =
                machine_.operandsOf(node).first(node.inputCount);
            const Register reused = node.reuse == Reuse::Last ? inputs.back().reg : inputs[0].reg;
            reg = (isa_.temporaries & registersFor(node.type)).has(reused) ? reused : kNoRegister;
        }
        if (reg == kNoRegister)
            reg = freeTemporary(node.type);
        if (interval.isPassing)
            interval.reg = reg;
        else if (reg != interval.reg)
            machine_.moves.push(scratch_,
                                moveOf(node.result, placeOf(node.result), Location::in(reg)));
    }

    const Isa& isa_;
    MachineFunction& machine_;
    const Function& ir_;
    Arena& scratch_;
    std::span<Interval> intervals_;
    ParallelMove parallel_;
    /// Those that hold the current node's inputs.
    RegisterSet taken_;
};

} // namespace

bool allocateQuickly(Compilation& compilation, const Isa& isa, MachineFunction& machine) {
    const std::span<Interval> intervals = placeByLinearScan(compilation, isa, machine);
    if (intervals.empty())
        return false;
    checkFrame(compilation, machine);
    QuickAllocator(compilation, isa, machine, intervals).run();
    countMoves(compilation, machine);
    return true;
}

} // namespace kalua::backend
