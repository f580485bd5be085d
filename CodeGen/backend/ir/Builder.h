// Appends instructions to a function. It builds exactly what it is told: the client constructs SSA
// with explicit phis, the passes fold, and the verifier checks.
#pragma once

#include "ir/Function.h"

#include <bit>
#include <initializer_list>

namespace kalua::backend {

/// The memory at base + (index << scale) + offset.
struct Memory {
    Value base;
    int32_t offset = 0;
    AliasClass alias = 0;
    Value index{};
    uint8_t scale = 0;
    Access access = Access::Full;
    bool isVolatile = false;
    bool mayTrap = false;
};

/// What a call that is a safepoint reports, and what it may change.
struct CallInfo {
    uint32_t id = 0;
    /// Values to locate, or just to keep alive, during the call.
    StateId state{};
    AliasSet writes = kAllAliases;
};

class Builder {
public:
    /// Starts in the entry block, to which it adds the parameters if the block is empty.
    explicit Builder(Function& function);

    Function& function() const { return function_; }
    Type typeOf(Value value) const { return function_[value].type; }

    // Blocks. One that nothing reaches may be left empty or unfinished.

    BlockId newBlock() { return function_.addBlock(false); }
    BlockId newColdBlock() { return function_.addBlock(true); }
    void setBlock(BlockId block) { block_ = block; }
    BlockId block() const { return block_; }
    bool isTerminated() const {
        const List<Value>& instructions = function_[block_].instructions;
        return !instructions.empty() && function_[instructions.back()].is(OpInfo::kTerminator);
    }

    /// That of the instructions that follow.
    void setOrigin(Origin origin) { origin_ = origin; }
    Origin origin() const { return origin_; }
    /// Names a value after a variable, unless it is floating or has a name already.
    void setVariable(Value value, NameId variable);

    // Phis. Give each one an input for every edge into its block, in the order in which the edges
    // were made: either through `jump`, or with `addPhiInput` at any time.

    /// Adds a phi to any block, even one that has instructions already.
    Value phi(BlockId block, Type type);
    void addPhiInput(Value phi, Value input) {
        function_[phi].operands.push(function_.arena, input);
    }

    // Values that cost no instruction.

    Value parameter(uint32_t index) const {
        return function_[Function::kEntry].instructions[index];
    }
    Value constant(Type type, uint64_t bits) { return function_.constant(type, bits); }
    Value i32(int32_t value) { return constant(Type::I32, static_cast<uint32_t>(value)); }
    Value i64(int64_t value) { return constant(Type::I64, static_cast<uint64_t>(value)); }
    Value f32(float value) { return constant(Type::F32, std::bit_cast<uint32_t>(value)); }
    Value f64(double value) { return constant(Type::F64, std::bit_cast<uint64_t>(value)); }
    /// A word that differs from run to run. Like any constant it is never reported as a root.
    Value address(uint64_t bits, Type type = Type::I64) {
        return function_.floating(Op::Address, type, bits);
    }
    template <class T>
    Value address(T* pointer, Type type = Type::I64) {
        return address(reinterpret_cast<uintptr_t>(pointer), type);
    }
    Value self() { return function_.floating(Op::Self); }
    Value symbol(uint32_t number) { return function_.floating(Op::Symbol, Type::I64, number); }
    Value stack() { return function_.floating(Op::Stack); }
    Value frame() { return function_.floating(Op::Frame); }
    Value outgoing() { return function_.floating(Op::Outgoing); }
    Value context() { return function_.floating(Op::Context); }
    Value global() { return function_.floating(Op::Global); }
    Value frameSlot(Type type, int32_t offset);

    // Arithmetic. Without a type, the result has that of the first operand, except that every word
    // gives I64: a result is a root only if asked for.

    Value unary(Op op, Value a) { return unary(op, plainType(a), a); }
    /// Also the conversions, from SignExtend to Bitcast.
    Value unary(Op op, Type type, Value a) { return add({.op = op, .type = type}, {a}); }
    Value binary(Op op, Value a, Value b) { return binary(op, plainType(a), a, b); }
    Value binary(Op op, Type type, Value a, Value b) {
        return add({.op = op, .type = type}, {a, b});
    }
    /// Gives `a` itself if it has the type already, and a constant for a constant.
    Value bitcast(Type type, Value a);
    Value compare(Condition condition, Value a, Value b);
    /// The result has the type of `ifTrue`.
    Value select(Value condition, Value ifTrue, Value ifFalse);
    /// CheckedAdd, CheckedSub or CheckedMul.
    Value checked(Op op, Value a, Value b, uint32_t id, StateId state);

    Value vectorUnary(Op op, Lanes lanes, Value a);
    Value vectorBinary(Op op, Lanes lanes, Value a, Value b);
    Value splat(Lanes lanes, Value scalar) { return vectorUnary(Op::Splat, lanes, scalar); }
    Value extractLane(Lanes lanes, Value vector, uint32_t lane);
    Value insertLane(Lanes lanes, Value vector, uint32_t lane, Value scalar);
    Value shuffle(Value vector, uint8_t selectors);

    Value load(Type type, const Memory& memory);
    void store(const Memory& memory, Value value);

    // Calls and exits.

    StateId state(std::span<const Value> values, StateId parent = {}) {
        return function_.addState(values, parent);
    }
    Value callC(Type result, Value target, std::span<const Value> arguments,
                AliasSet writes = kAllAliases);
    Value callPure(Type result, Value target, std::span<const Value> arguments);
    /// Gives the first result; each of the others takes a `result` straight away.
    Value callInternal(Type first, Value target, std::span<const Value> arguments,
                       AliasSet writes = kAllAliases) {
        return call({.op = Op::Call, .type = first, .writes = writes}, target, arguments);
    }
    Value result(Type type) { return add({.op = Op::Result, .type = type}, {}); }
    void copyMemory(Value to, Value from, Value bytes, AliasSet writes) {
        add({.op = Op::CopyMemory, .writes = writes}, {to, from, bytes});
    }
    void fillMemory(Value to, Value byte, Value bytes, AliasSet writes) {
        add({.op = Op::FillMemory, .writes = writes}, {to, byte, bytes});
    }
    /// A C call that is a safepoint.
    Value callRuntime(Type result, Value target, std::span<const Value> arguments,
                      const CallInfo& site);
    /// `p1`, or both parameters, may be none.
    Value callManaged(Value target, Value p0, Value p1, int32_t outgoingOffset,
                      const CallInfo& site);
    void coldCall(int32_t helperOffset, const CallInfo& site);
    Value callRoutine(Type result, int32_t routineOffset, std::initializer_list<Value> arguments,
                      const CallInfo& site);
    void guard(Value condition, uint32_t id, StateId state);
    void trapUnless(Value condition, uint32_t id) {
        add({.op = Op::Guard, .mayTrap = true, .safepoint = id}, {condition});
    }

    // Terminators.

    /// Gives `phiInputs` to the first phis of the target, in order.
    void jump(BlockId target, std::span<const Value> phiInputs = {});
    /// Makes the edge to `ifTrue`, then the one to `ifFalse`.
    void branch(Value condition, BlockId ifTrue, BlockId ifFalse);
    /// Makes one edge to each block that is named, `otherwise` first. They must not all be one.
    void jumpTable(Value index, std::span<const BlockId> targets, BlockId otherwise);
    void ret(Value value = {}, Value newFrame = {});
    void retAll(std::span<const Value> values);
    void tailCall(Value target, std::span<const Value> arguments) {
        call({.op = Op::TailCall}, target, arguments);
    }
    void tailJump(Value target, Value p0 = {}, Value p1 = {});
    void handOver(int32_t helperOffset) {
        add({.op = Op::HandOver, .immediate = helperOffset}, {});
    }
    void unreachable(uint32_t id = 0) { add({.op = Op::Unreachable, .safepoint = id}, {}); }

    /// Appends any instruction, at the current line. Trailing operands that are none are left out.
    /// In line, the fields go straight to their place, and the number of operands is a constant.
    [[gnu::always_inline]] Value add(Instruction instruction,
                                     std::initializer_list<Value> operands) {
        const Value value = append();
        Instruction& added = function_[value] = instruction;
        added.block = block_;
        added.origin = origin_;
        added.operands.assign(function_.arena, {operands.begin(), operands.size()});
        while (!added.operands.empty() && !added.operands.back().valid())
            added.operands.pop();
        return value;
    }

private:
    Type plainType(Value value) const { return isWord(typeOf(value)) ? Type::I64 : typeOf(value); }
    /// An instruction that has no contents yet.
    Value append();
    Value call(const Instruction& instruction, Value target, std::span<const Value> arguments);

    Function& function_;
    BlockId block_ = Function::kEntry;
    Origin origin_;
};

/// Gives the Switch that ends `block` its edges and a new jump table.
void connectSwitch(Function& function, BlockId block, std::span<const BlockId> targets,
                   BlockId otherwise);

} // namespace kalua::backend
