// Straight-line code that is in no block yet, so that giving it up costs nothing. What is added is
// simplified, and merged with what is there already, as `fold` would do.
//
// A Guard without a frame state stands for a check; `Versioning.cpp` makes it a branch.
#pragma once

#include "passes/Algebra.h"
#include "regions/Obstacle.h"

namespace kalua::backend {

class Draft final : Algebra::Sink {
public:
    Draft(Function& function, Arena& scratch)
        : function_(function), scratch_(scratch), algebra_(function, *this) {}
    Draft(const Draft&) = delete;
    Draft& operator=(const Draft&) = delete;
    ~Draft() = default;

    std::span<const Value> values() const { return values_; }

    /// Gives the new instruction or an equal value, whose type may be another word.
    Value emit(const Instruction& instruction, std::span<const Value> operands) override;
    Value add(const Instruction& instruction, std::initializer_list<Value> operands) {
        return emit(instruction, {operands.begin(), operands.size()});
    }
    /// Adds an instruction like `model`, with `translate(operand)` for each of its operands.
    template <class Translator>
    Value copy(Value model, Translator translate) {
        const Instruction instruction = function_[model];
        List<Value> operands;
        operands.assign(scratch_, instruction.operands);
        std::ranges::transform(operands, operands.begin(), translate);
        return emit(instruction, operands);
    }

    Value word(int64_t number) { return function_.constant(Type::I64, number); }
    Value unary(Op op, Type type, Value a) { return add({.op = op, .type = type}, {a}); }
    Value binary(Op op, Value a, Value b) {
        return add({.op = op, .type = plainType(function_[a].type)}, {a, b});
    }
    Value plus(Value a, int64_t b) { return binary(Op::Add, a, word(b)); }
    Value compare(Condition condition, Value a, Value b) {
        return add({.op = Op::Compare, .type = Type::I32, .condition = condition}, {a, b});
    }
    /// A Compare that holds if the I32 `condition` is not 0, or with `truth` false, if it is.
    Value test(Value condition, bool truth);
    /// Throws `ifNever` if the condition is known not to hold.
    void check(Value condition, const Obstacle& ifNever);

    /// For instructions that have none of their own.
    Origin origin{};

private:
    Value findEqual(Value value);
    void keep(Value value);
    /// Where the latest instruction that is the same is, or would be.
    Value& bucketOf(const Instruction& instruction);

    Function& function_;
    Arena& scratch_;
    Algebra algebra_;
    List<Value> values_;
    /// A hash table of all but the stores and phis, at most half full.
    std::span<Value> buckets_;
    /// By alias class.
    std::array<Value, kImmutable + 1> lastStores_;
};

} // namespace kalua::backend
