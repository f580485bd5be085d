// Local simplification: the identities that one instruction and the definitions of its operands
// allow. Each is exact to the bit, so none touches -0, a NaN's payload or rounding.
//
// A constant operand goes to the right, and a subtraction of one becomes an addition, so that the
// rules and value numbering meet a single form. No rule reaches through a root to a value that is
// not one: that could leave an object unreported at a safepoint.
#pragma once

#include "ir/Semantics.h"

#include <initializer_list>

namespace kalua::backend {

class Algebra {
public:
    /// Where new instructions go.
    class Sink {
    public:
        /// Puts an instruction before the one being simplified. Gives it, or an equal value.
        virtual Value emit(const Instruction& instruction, std::span<const Value> operands) = 0;

    protected:
        ~Sink() = default;
    };

    Algebra(Function& function, Sink& sink) : function_(function), sink_(sink) {}

    /// Gives a value with the same bits, whose type may be another word. It is `value` itself if
    /// that was changed in place, and none if there is nothing to do.
    Value simplify(Value value);

private:
    // Algebra.cpp
    Value foldConstants(Value value);
    bool skipWordCasts(Value value);
    Value simplifyArithmetic(Value value);
    Value simplifyWithConstant(Value value, Value x, uint64_t constant);
    Value simplifyShift(Value value, Value x, uint64_t count);
    Value simplifyDivision(Value value, Value x, uint64_t divisor);
    Value simplifyAddress(Value value);
    /// The bits that may be set.
    uint64_t possibleBits(Value value, int depth = 0) const;
    /// If `value` is `x` with constant bits set where `x` has none, gives `x`; otherwise none.
    Value untagged(Value value) const;

    // AlgebraOfConversions.cpp
    Value simplifyConversion(Value value);
    Value simplifyFloat(Value value);
    Value simplifyCompare(Value value);
    Value simplifyIntegerCompare(Value value, Value x, uint64_t constant);
    Value simplifyFloatCompare(Value value);
    Value simplifySelect(Value value);
    /// Whether an F64 is a sum of a few converted I32s and whole constants, and so exact.
    bool isWhole(Value value, int depth = 0) const;
    /// Emits the I64 that a whole F64 equals.
    Value wholeAsWord(Value value);
    /// The I32 that a whole F64 was converted from, or equals; otherwise none.
    Value wholeAsI32(Value value);

    // These return copies, since the table of instructions moves when a constant is added.
    Op op(Value value) const { return function_[value].op; }
    Type type(Value value) const { return function_[value].type; }
    Value operand(Value value, uint32_t index = 0) const {
        return function_[value].operands[index];
    }
    std::optional<uint64_t> constantOf(Value value) const {
        return op(value) == Op::Constant ? std::optional(constantBits(function_[value]).low)
                                         : std::nullopt;
    }
    /// The constant operand of `value`, if that is an `expected` that may be looked through.
    std::optional<uint64_t> match(Value value, Op expected) const {
        return op(value) == expected && isTransparent(value) ? constantOf(operand(value, 1))
                                                             : std::nullopt;
    }
    bool isTransparent(Value value) const {
        return !function_.isManaged() || !isRoot(type(value)) || isRoot(type(operand(value)));
    }

    Value constant(Type constantType, uint64_t bits) {
        return function_.constant(constantType, bits);
    }
    /// Changes the operation and operands of `value`, and gives it.
    Value become(Value value, Op newOp, std::initializer_list<Value> operands);
    Value becomeCompare(Value value, Condition condition, Value a, Value b);
    Value emit(Op newOp, Type newType, std::initializer_list<Value> operands) {
        return sink_.emit({.op = newOp, .type = newType}, {operands.begin(), operands.size()});
    }

    Function& function_;
    Sink& sink_;
};

/// The type for arithmetic on values of a type: a word that is not a root, or the type itself.
constexpr Type plainType(Type type) {
    return isWord(type) ? Type::I64 : type;
}

} // namespace kalua::backend
