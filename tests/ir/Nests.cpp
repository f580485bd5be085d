// Random affine nests, as a language would make them: lengths of any parity, arrays that overlap at
// any distance, bounds and types that are checked and now and then fail, and polls.
#include "Nests.h"

#include "Checks.h"
#include "Sandbox.h"

#include <functional>

namespace kalua::backend::test {
namespace {

/// Each array starts in the first 96 bytes of its region, and no checked index leaves it.
constexpr int32_t kArrayBytes = kRegionBytes - 96;

class NestWriter {
public:
    explicit NestWriter(Expressions& expressions)
        : code_(expressions), random_(expressions.random), builder_(expressions.builder),
          isManaged_(builder_.function().convention == Convention::Managed) {}

    void run() {
        size_ = random_.pick({1, 1, 2, 2, 4, 8, 8});
        isBitwise_ = random_.oneIn(size_ < 4 ? 2 : 8);
        checksBounds_ = !random_.oneIn(5);
        usesGuards_ = random_.oneIn(3);
        for (Array& array : arrays_)
            array = newArray();
        loop(random_.pick({0, 0, 1, 2}), builder_.i64(0));
    }

private:
    struct Array {
        Memory memory;
        Type type;
        Value length;
    };

    /// Below a power of two, and known only when the function runs.
    Value unknown(int64_t limit) {
        const Value bits =
            builder_.binary(Op::Add, builder_.parameter(1), builder_.i64(random_.below(1000)));
        return builder_.binary(Op::And, bits, builder_.i64(limit - 1));
    }
    Value plus(Value a, int64_t b) {
        const Type type = builder_.typeOf(a);
        return type == Type::F64 ? builder_.binary(Op::FloatAdd, a, builder_.f64(b))
                                 : builder_.binary(Op::Add, a, builder_.constant(type, b));
    }
    Value convert(Value value, Type type) {
        const Type from = builder_.typeOf(value);
        if (from == type)
            return value;
        if (isFloat(type))
            return builder_.unary(isFloat(from) ? Op::FloatConvert : Op::IntToFloat, type, value);
        if (isFloat(from))
            return builder_.unary(Op::FloatToInt, type, value);
        const Op extend = random_.oneIn(3) ? Op::ZeroExtend : Op::SignExtend;
        return builder_.unary(type == Type::I32 ? Op::Truncate : extend, type, value);
    }

    Array newArray() {
        const int32_t size = random_.oneIn(6) ? random_.pick({1, 2, 4, 8}) : size_;
        Array array{{.base = builder_.parameter(0)}, Type::I32, {}};
        Memory& memory = array.memory;
        memory.alias = static_cast<AliasClass>(random_.below(3));
        memory.offset = memory.alias * kRegionBytes + 8 + random_.pick({0, 0, 1, 2}) * size;
        memory.scale = static_cast<uint8_t>(std::countr_zero(static_cast<uint32_t>(size)));
        if (random_.oneIn(2)) {
            const Value bytes =
                builder_.binary(Op::And, unknown(64), builder_.i64(random_.oneIn(4) ? -1 : -size));
            memory.base = builder_.binary(Op::Add, memory.base, bytes);
        }
        if (size < 4) {
            memory.access = size == 1 ? random_.pick({Access::U8, Access::S8})
                                      : random_.pick({Access::U16, Access::S16});
        } else if (!isBitwise_ && !random_.oneIn(4)) {
            array.type = size == 4 ? Type::F32 : Type::F64;
        } else if (size == 8) {
            array.type = Type::I64;
        }
        array.length = plus(unknown(4), kArrayBytes / size - 3);
        return array;
    }

    /// Fails by leaving the function, or by way of a fallback that gives `onFailure`.
    Value checked(Value condition, const std::function<Value()>& body, Value onFailure = {}) {
        if (usesGuards_) {
            writeGuard(code_, condition);
            return body();
        }
        const BlockId fast = builder_.newBlock();
        const BlockId slow = builder_.newColdBlock();
        const BlockId after = builder_.newBlock();
        const Value phi =
            onFailure.valid() ? builder_.phi(after, builder_.typeOf(onFailure)) : Value();
        builder_.branch(condition, fast, slow);
        builder_.setBlock(slow);
        builder_.callC(Type::I64, builder_.address(scribble), std::array{index_});
        builder_.jump(after, std::span(&onFailure, phi.valid() ? 1 : 0));
        builder_.setBlock(fast);
        const Value result = body();
        builder_.jump(after, std::span(&result, phi.valid() ? 1 : 0));
        builder_.setBlock(after);
        return phi;
    }

    Value access(const Array& array, Value stored) {
        Memory memory = array.memory;
        memory.index =
            random_.oneIn(16) ? unknown(8) : plus(index_, random_.pick({0, 0, 0, 1, -1}));
        if (checksBounds_ && random_.oneIn(24))
            memory.index = builder_.binary(Op::Mul, memory.index, unknown(4));
        const auto perform = [&] {
            if (!stored.valid())
                return builder_.load(array.type, memory);
            builder_.store(memory, stored);
            return Value();
        };
        if (!checksBounds_ && 1 << memory.scale <= size_)
            return perform();
        return checked(builder_.compare(Condition::Below, memory.index, array.length), perform,
                       stored.valid() ? Value() : builder_.constant(array.type, 0));
    }

    /// No NaN is ever seen, since targets differ in which one they give.
    Value number(Value value) {
        const Value other = builder_.constant(builder_.typeOf(value), 0);
        const Value isNumber = builder_.compare(Condition::Ordered, value, value);
        return random_.oneIn(3) ? builder_.select(isNumber, value, other)
                                : checked(
                                      isNumber, [&] { return value; }, other);
    }

    Value leaf(Type type) {
        if (random_.oneIn(4)) {
            const Value small = builder_.i64(static_cast<int64_t>(random_.below(200)) - 50);
            return convert(random_.oneIn(2) ? small : unknown(1024), type);
        }
        if (!isBitwise_ && random_.oneIn(8))
            return convert(index_, type);
        const Value item = access(arrays_[random_.below(arrays_.size())], {});
        return convert(isFloat(builder_.typeOf(item)) ? number(item) : item, type);
    }

    Value choice(Type type, int depth) {
        const Type compared = random_.pick({type, type, Type::I32, Type::F64});
        const ConditionInfo* row = nullptr;
        while (row == nullptr || !(isFloat(compared) ? row->onFloats : row->onIntegers))
            row = &kConditions[random_.below(kConditions.size())];
        const Value a = leaf(compared);
        const Value test = builder_.compare(row->condition, a, leaf(compared));
        const std::array values = {expression(type, depth), leaf(type)};
        if (random_.oneIn(2))
            return builder_.select(test, values[0], values[1]);
        const std::array arms = {builder_.newBlock(), builder_.newBlock()};
        const BlockId after = builder_.newBlock();
        const Value phi = builder_.phi(after, type);
        builder_.branch(test, arms[0], arms[1]);
        for (const size_t arm : {0, 1}) {
            builder_.setBlock(arms[arm]);
            builder_.jump(after, std::span(&values[arm], 1));
        }
        builder_.setBlock(after);
        return phi;
    }

    Value expression(Type type, int depth) {
        using enum Op;
        if (depth == 0 || random_.oneIn(6))
            return leaf(type);
        if (!isBitwise_ && random_.oneIn(8))
            return choice(type, depth - 1);
        if (!isBitwise_ && random_.oneIn(5)) {
            const Type other = random_.pick({Type::I32, Type::I64, Type::F32, Type::F64});
            return convert(expression(other, depth - 1), type);
        }
        const Op op =
            isFloat(type) ? random_.pick({FloatAdd, FloatAdd, FloatSub, FloatMul, FloatMul,
                                          FloatDiv, FloatMin, FloatMax, FloatCopySign, FloatSqrt,
                                          FloatAbs, FloatNeg, FloatFloor, FloatCeil, FloatTrunc})
            : isBitwise_  ? random_.pick({And, Or, Xor, Xor, Not})
                          : random_.pick({Add, Add, Sub, Mul, And, Or, Xor, Not, Neg, ShiftLeft,
                                          ShiftRight, ShiftRightSigned, RotateLeft, RotateRight});
        const Value a = expression(type, depth - 1);
        switch (info(op).signature) {
        case Signature::IntegerUnary:
        case Signature::FloatUnary: return builder_.unary(op, a);
        case Signature::Shift: return builder_.binary(op, a, builder_.i32(random_.below(20)));
        default:
            return builder_.binary(op, a,
                                   op == FloatCopySign ? leaf(type) : expression(type, depth - 1));
        }
    }

    void body() {
        for (uint32_t stores = random_.pick({1, 1, 1, 2}); stores > 0; --stores) {
            const Array& target = arrays_[random_.below(arrays_.size())];
            const Value value = expression(target.type, 1 + static_cast<int>(random_.below(2)));
            access(target, isFloat(target.type) ? number(value) : value);
        }
        if (random_.oneIn(8)) {
            const Value rare = plus(unknown(8), random_.below(kArrayBytes / size_));
            checked(builder_.compare(Condition::NotEqual, index_, rare), [] { return Value(); });
        }
        if (random_.oneIn(6)) {
            const VariableId total = code_.pool[1];
            const Value amount = random_.oneIn(2) ? builder_.i64(3) : leaf(Type::I64);
            code_.set(total, builder_.binary(Op::Add, code_.get(total), amount));
        }
    }

    /// The word that it looks at is never 0, so the poll is either always due or never.
    void poll() {
        const Value flag = builder_.load(
            Type::I64, {.base = builder_.global(), .alias = kFrameClass + 1, .isVolatile = true});
        const Condition isDue = random_.oneIn(4) ? Condition::NotEqual : Condition::Equal;
        const BlockId due = builder_.newColdBlock();
        const BlockId after = builder_.newBlock();
        builder_.branch(builder_.compare(isDue, flag, builder_.i64(0)), due, after);
        builder_.setBlock(due);
        builder_.coldCall(kPollHelper, code_.site(kAllAliases));
        builder_.jump(after);
        builder_.setBlock(after);
    }

    void loop(int loopsInside, Value outerIndex) {
        const int64_t items = kArrayBytes / size_;
        const int64_t overrun = checksBounds_ && random_.oneIn(4) ? 6 : 0;
        const Type type = random_.pick({Type::I64, Type::I64, Type::I32, Type::F64});
        const Value lowest = convert(plus(unknown(2), 1), type);
        const Value highest = convert(
            plus(unknown(loopsInside > 0 ? 2 : 8), loopsInside > 0 ? 2 : items - 10 + overrun),
            type);
        const bool descends = random_.oneIn(4);
        const int64_t step = (random_.oneIn(12) ? 2 : 1) * (descends ? -1 : 1);
        const Condition continues =
            random_.oneIn(2) ? (descends ? Condition::Greater : Condition::Less)
                             : (descends ? Condition::GreaterEqual : Condition::LessEqual);
        const bool testsFirst = random_.oneIn(2);

        const VariableId counter = code_.variables.declare(type);
        code_.set(counter, descends ? highest : lowest);
        const BlockId head = builder_.newBlock();
        const BlockId after = builder_.newBlock();
        const auto test = [&] {
            const BlockId onward = builder_.newBlock();
            builder_.branch(
                builder_.compare(continues, code_.get(counter), descends ? lowest : highest),
                onward, after);
            builder_.setBlock(onward);
        };
        builder_.jump(head);
        builder_.setBlock(head);
        if (testsFirst)
            test();
        const Value index = convert(code_.get(counter), Type::I64);
        if (loopsInside > 0) {
            for (uint32_t siblings = random_.pick({1, 1, 2}); siblings > 0; --siblings)
                loop(loopsInside - 1, index);
        } else {
            index_ = checksBounds_ ? builder_.binary(Op::Add, index, outerIndex) : index;
            body();
        }
        code_.set(counter, plus(code_.get(counter), step));
        if (!testsFirst)
            test();
        if (isManaged_ && random_.oneIn(2))
            poll();
        builder_.jump(head);
        builder_.setBlock(after);
        code_.set(code_.pool[0], builder_.binary(Op::Xor, code_.get(code_.pool[0]),
                                                 convert(code_.get(counter), Type::I32)));
    }

    Expressions& code_;
    Random& random_;
    Builder& builder_;
    bool isManaged_;
    /// Of most items.
    int32_t size_ = 0;
    bool isBitwise_ = false;
    bool checksBounds_ = false;
    bool usesGuards_ = false;
    std::array<Array, 3> arrays_{};
    Value index_;
};

} // namespace

void writeAffineNest(Expressions& expressions) {
    NestWriter(expressions).run();
}

} // namespace kalua::backend::test
