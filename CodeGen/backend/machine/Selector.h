// Instruction selection, for every target.
//
// One walk from the last instruction to the first. An instruction becomes a node if it has an
// effect or a later node asked for its value; a node that folds an operand's computation into
// itself simply does not ask, and so dead code goes the same way.
#pragma once

#include "machine/Conventions.h"
#include "machine/OperandSelector.h"

namespace kalua::backend {

class Selector : private OperandSelector {
public:
    Selector(Compilation& compilation, const Isa& isa, MachineFunction& machine)
        : OperandSelector(compilation, isa, machine),
          sharesExtensions_(compilation.sharesExtensions),
          scansLinearly_(compilation.options.scansLinearly) {}

    void run();

private:
    // Select.cpp
    void survey();
    void shareExtension(Value extension);
    void connectBlocks();
    void collectPhis(MachineBlock& block);
    void selectInputs(const Instruction& instruction);
    void addState(const Instruction& instruction);
    void selectNode(Value value);
    void selectBlock(MachineBlock& block);

    // SelectOperations.cpp
    uint8_t absorbableShift(Value value) const;
    bool combine(Value a, Value b);
    void selectCombined(Value a, Value b);
    void selectBinary(Value a, Value b);
    void selectAdd(Value a, Value b);
    void selectAnd(Value a, Value b);
    void selectComparison(const Instruction& compare);
    Value findMasked(Value a, Value b) const;
    void selectCondition(Value a, Value b);
    void selectTestAgainstImmediate(Value a, Value b);
    void selectTest(Value condition);
    void selectDivision(const Instruction& division);
    void selectSwitch(const Instruction& instruction);

    // SelectCalls.cpp
    void pass(Value value, Location place);
    void selectTarget(const Instruction& call, Value target);
    void selectCall(const Instruction& call, Value target, std::span<const Value> arguments);
    void selectLibraryCall(const Instruction& call);
    void selectResults(Value call, std::span<const Value> results);
    void selectRoutineCall(const Instruction& call);
    void selectReturn(const List<Value>& operands);

    bool sharesExtensions_;
    bool scansLinearly_;
    bool hasVectors_ = false;
    uint32_t indexInBlock_ = 0;
};

} // namespace kalua::backend
