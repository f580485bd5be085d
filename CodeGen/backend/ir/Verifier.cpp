// Checks go from coarse to fine, each relying on those before it: the signature, the edges, the
// shape of each block, and then every instruction's ids, fields, types and dominance.
#include "ir/Verifier.h"

#include "analysis/ControlFlow.h"
#include "ir/Printer.h"
#include "support/Text.h"

#include <stdexcept>

namespace kalua::backend {
namespace {

class InvalidIr : public std::runtime_error {
    using runtime_error::runtime_error;
};

bool isScalar(Type type) {
    return isInteger(type) || isFloat(type);
}

/// Whether the types of an instruction's operands and result obey its signature.
bool isWellTyped(const Function& function, const Instruction& instruction) {
    const List<Value>& operands = instruction.operands;
    const uint32_t count = operands.size();
    const auto typeAt = [&](uint32_t index) {
        return index < count ? function[operands[index]].type : Type::Void;
    };
    const auto all = [&](auto predicate) {
        return std::ranges::all_of(operands,
                                   [&](Value value) { return predicate(function[value].type); });
    };
    const Type result = instruction.type;
    const Type a = typeAt(0);
    const Type b = typeAt(1);
    const auto uniform = [&](uint32_t expected) {
        return count == expected && all([&](Type type) { return interchangeable(type, result); });
    };
    const auto addressFrom = [&](uint32_t base) {
        return isWord(typeAt(base)) &&
               (count == base + 1 || (count == base + 2 && isInteger(typeAt(base + 1))));
    };
    const auto accessible = [&](Type type) {
        return instruction.access == Access::Full ? type != Type::Void
                                                  : type == Type::I32 || hasLanes(type);
    };
    const bool floatLanes = instruction.lanes != Lanes::I32x4;
    const Type lane = laneType(instruction.lanes);

    switch (info(instruction.op).signature) {
    case Signature::Leaf:
        if (instruction.op == Op::Parameter || instruction.op == Op::FrameSlot)
            return count == 0 && result != Type::Void;
        return count == 0 && (result == Type::Void || instruction.op == Op::Nop);
    case Signature::Phi: return result != Type::Void && uniform(count);
    case Signature::IntegerBinary: return isInteger(result) && uniform(2);
    case Signature::IntegerUnary: return isInteger(result) && uniform(1);
    case Signature::Shift:
        return count == 2 && isInteger(a) && interchangeable(a, result) && isInteger(b);
    case Signature::Checked: return result == Type::I32 && uniform(2);
    case Signature::FloatBinary: return isFloat(result) && uniform(2);
    case Signature::FloatUnary: return isFloat(result) && uniform(1);
    case Signature::Extend: return count == 1 && a == Type::I32 && isWord(result);
    case Signature::Truncate: return count == 1 && isWord(a) && result == Type::I32;
    case Signature::IntToFloat: return count == 1 && isInteger(a) && isFloat(result);
    case Signature::FloatToInt: return count == 1 && isFloat(a) && isInteger(result);
    case Signature::FloatConvert: return count == 1 && isFloat(a) && isFloat(result) && a != result;
    case Signature::Bitcast: return count == 1 && byteSize(a) == byteSize(result);
    case Signature::Compare: {
        const ConditionInfo& condition = info(instruction.condition);
        return count == 2 && result == Type::I32 && interchangeable(a, b) &&
               ((isInteger(a) && condition.onIntegers) || (isFloat(a) && condition.onFloats));
    }
    case Signature::Select:
        return count == 3 && a == Type::I32 && interchangeable(b, result) &&
               interchangeable(typeAt(2), result);
    case Signature::VectorBinary: return hasLanes(result) && uniform(2);
    case Signature::FloatVectorBinary: return hasLanes(result) && uniform(2) && floatLanes;
    case Signature::FloatVectorUnary: return hasLanes(result) && uniform(1) && floatLanes;
    case Signature::VectorShift: return hasLanes(result) && uniform(1);
    case Signature::VectorCompare: {
        const Condition condition = instruction.condition;
        return hasLanes(result) && uniform(2) &&
               (floatLanes ? info(condition).onFloats
                           : condition == Condition::Equal || condition == Condition::Less ||
                                 condition == Condition::Greater);
    }
    case Signature::VectorAny: return count == 1 && hasLanes(a) && result == Type::I32;
    case Signature::VectorWiden: return hasLanes(result) && uniform(1) && lane != Type::F64;
    case Signature::VectorNarrow: return hasLanes(result) && uniform(2) && lane != Type::F64;
    case Signature::Splat: return count == 1 && hasLanes(result) && a == lane;
    case Signature::Ramp: return count == 1 && hasLanes(result) && a == Type::I32;
    case Signature::ExtractLane: return count == 1 && a == Type::V128 && result == lane;
    case Signature::InsertLane:
        return count == 2 && result == Type::V128 && a == result && b == lane;
    case Signature::Shuffle: return result == Type::V128 && uniform(1);
    case Signature::Load: return accessible(result) && addressFrom(0);
    case Signature::Store: return result == Type::Void && accessible(a) && addressFrom(1);
    case Signature::CallC: return isWord(a) && !hasLanes(result) && all(isScalar);
    case Signature::CallManaged:
        return count <= 3 && isWord(a) && all(isInteger) &&
               (instruction.op == Op::TailJump ? result == Type::Void : isWord(result));
    case Signature::CallRoutine:
        return count <= kMaxRoutineArguments && all(isInteger) &&
               (result == Type::Void || isInteger(result));
    case Signature::Test: return count == 1 && a == Type::I32 && result == Type::Void;
    case Signature::Return:
        return result == Type::Void && interchangeable(a, function.result) &&
               (count <= 1 ||
                (count == 2 && function.convention == Convention::Managed && isWord(b)));
    }
    return false;
}

/// What is wrong with the fields of an instruction other than its operands, or null.
const char* fieldFault(const Function& function, const Instruction& instruction) {
    const OpInfo& row = info(instruction.op);
    const int64_t immediate = instruction.immediate;
    const auto below = [&](size_t limit) { return static_cast<uint64_t>(immediate) < limit; };
    if ((row.is(OpInfo::kManagedOnly) || instruction.isRuntime) && !function.isManaged())
        return "needs a managed frame";
    if (function.convention == Convention::Routine ? row.has(OpInfo::kSafepoint)
                                                   : instruction.op == Op::HandOver)
        return "a routine hands over where a function would call or leave";
    if (row.has(OpInfo::kOffset) && immediate != static_cast<int32_t>(immediate))
        return "the offset does not fit in 32 bits";
    if (instruction.scale > 3 || instruction.alias > kImmutable)
        return "the scale or the alias class is out of range";
    if (instruction.isPure &&
        (instruction.op != Op::CallC || instruction.isRuntime || instruction.writes != 0))
        return "only a plain C call that writes nothing can be pure";
    if (instruction.isRuntime && instruction.op != Op::CallC)
        return "only a C call can be a runtime call";
    if (instruction.state.valid() && !instruction.isSafepoint() && !row.is(OpInfo::kExits))
        return "only a safepoint or an exit has a frame state";
    switch (instruction.op) {
    case Op::Parameter:
        return below(function.parameters.size()) &&
                       function.parameters[immediate] == instruction.type
                   ? nullptr
                   : "the function has no such parameter";
    case Op::FrameSlot:
        return byteSize(instruction.type) == 8 && immediate % 8 == 0 &&
                       below(function.reservedBytes)
                   ? nullptr
                   : "must be eight aligned bytes of the reserved area";
    case Op::ExtractLane:
    case Op::InsertLane:
        return below(laneCount(instruction.lanes)) ? nullptr : "there is no such lane";
    case Op::VectorShiftLeft:
    case Op::VectorShiftRight:
    case Op::VectorShiftRightSigned:
        return immediate != 0 && below(32) ? nullptr : "the count must be from 1 to 31";
    case Op::VectorWiden: return below(2) ? nullptr : "there is no such half";
    case Op::Shuffle: return below(256) ? nullptr : "the selectors do not fit in a byte";
    case Op::CallManaged:
        return immediate >= 8 && immediate % 8 == 0 ? nullptr
                                                    : "the offset must be a positive multiple of 8";
    default: return nullptr;
    }
}

class Verifier {
public:
    explicit Verifier(const Function& function)
        : function_(function),
          place_(scratch_.array<uint32_t>(function.instructions.size(), kUnplaced)) {}

    void run() {
        checkSignature();
        checkEdges();
        const ControlFlow flow(function_, scratch_);
        for (const BlockId block : flow.order())
            checkShape(block);
        for (const BlockId block : flow.order())
            for (const Value value : function_[block].instructions)
                checkInstruction(flow, value);
    }

private:
    static constexpr uint32_t kUnplaced = UINT32_MAX;

    static void require(bool holds, const char* fault) {
        if (!holds)
            throw InvalidIr(fault);
    }
    static void require(bool holds, BlockId block, const char* fault) {
        if (!holds)
            throw InvalidIr('b' + toChars(block.index) + ": " + fault);
    }
    [[noreturn]] void fail(Value value, const std::string& fault) const {
        throw InvalidIr('b' + toChars(function_[value].block.index) + ": `" +
                        print(function_, value) + "`: " + fault);
    }
    void require(bool holds, Value value, const char* fault) const {
        if (!holds)
            fail(value, fault);
    }

    void checkSignature() const {
        const std::vector<Type>& parameters = function_.parameters;
        require(std::ranges::all_of(parameters, isScalar) && !hasLanes(function_.result),
                "parameters and results are integers or floats");
        require(function_.reservedBytes % 8 == 0, "the reserved bytes must be a multiple of 8");
        if (function_.convention == Convention::Managed) {
            require(parameters.size() <= 2 && std::ranges::all_of(parameters, isInteger) &&
                        isWord(function_.result),
                    "a managed function takes at most two integers and gives a word");
        } else {
            require(!function_.stackCheck && function_.outgoingBytes == 0,
                    "only a managed function has a stack check and outgoing bytes");
        }
        if (function_.convention == Convention::Routine) {
            require(parameters.size() <= kMaxRoutineArguments &&
                        std::ranges::all_of(parameters, isInteger) && !isFloat(function_.result),
                    "a routine takes at most three integers and gives at most one");
        }
    }

    void checkEdges() const {
        using Edge = std::pair<uint32_t, uint32_t>;
        std::vector<Edge> leaving;
        std::vector<Edge> arriving;
        const size_t count = function_.blocks.size();
        require(count != 0, "there is no entry block");
        for (uint32_t index = 0; index < count; ++index) {
            const BlockId block(index);
            for (const BlockId successor : function_[block].successors) {
                require(successor < count, block, "a successor does not exist");
                leaving.emplace_back(block, successor);
            }
            for (const BlockId predecessor : function_[block].predecessors) {
                require(predecessor < count, block, "a predecessor does not exist");
                arriving.emplace_back(predecessor, block);
            }
        }
        std::ranges::sort(leaving);
        std::ranges::sort(arriving);
        leaving.emplace_back(BlockId::kNone, 0);
        arriving.emplace_back(BlockId::kNone, 0);
        const auto [left, right] = std::ranges::mismatch(leaving, arriving);
        if (left != leaving.end()) {
            require(false, BlockId(std::min(*left, *right).second),
                    "its predecessors are not the blocks that lead to it");
        }
        require(function_[Function::kEntry].predecessors.empty(),
                "the entry block has a predecessor");
    }

    void checkShape(BlockId id) {
        const Block& block = function_[id];
        require(!block.instructions.empty(), id, "the block has no terminator");
        std::vector<bool> parameterSeen(id == Function::kEntry ? function_.parameters.size() : 0);
        bool opening = true;
        uint32_t place = 0;
        for (const Value value : block.instructions) {
            require(value < place_.size(), id, "an instruction does not exist");
            const Instruction& instruction = function_[value];
            require(!instruction.is(OpInfo::kFloating), id, "a floating value is in the block");
            require(place_[value] == kUnplaced, value, "is listed twice");
            require(instruction.block == id, value, "is listed in another block than its own");
            place_[value] = place++;
            if (instruction.op == Op::Phi) {
                require(opening && id != Function::kEntry, value,
                        "phis must open a block other than the entry");
                require(instruction.operands.size() == block.predecessors.size(), value,
                        "needs one operand for each predecessor");
            } else if (instruction.op == Op::Parameter) {
                require(opening && id == Function::kEntry, value,
                        "parameters must open the entry block");
                const auto index = static_cast<size_t>(instruction.immediate);
                require(index < parameterSeen.size(), value, "the function has no such parameter");
                require(!parameterSeen[index], value, "the parameter is defined twice");
                parameterSeen[index] = true;
            } else {
                opening = false;
            }
            if (place < block.instructions.size()) {
                require(!instruction.is(OpInfo::kTerminator), value,
                        "instructions follow the terminator");
            }
        }
        const Value last = block.instructions.back();
        const Op op = function_[last].op;
        require(info(op).is(OpInfo::kTerminator), last, "ends a block that has no terminator");
        const uint32_t successors = op == Op::Branch ? 2 : op == Op::Jump ? 1 : 0;
        require(block.successors.size() == successors, last, "has the wrong number of successors");
    }

    void checkInstruction(const ControlFlow& flow, Value value) const {
        const Instruction& instruction = function_[value];
        const List<BlockId>& predecessors = function_[instruction.block].predecessors;
        for (uint32_t index = 0; index < instruction.operands.size(); ++index) {
            const Value operand = instruction.operands[index];
            require(operand < place_.size(), value, "an operand does not exist");
            if (instruction.op != Op::Phi)
                checkUse(flow, value, operand, value);
            else if (flow.isReachable(predecessors[index]))
                checkUse(flow, value, operand, function_.terminator(predecessors[index]));
        }
        size_t depth = 0;
        for (StateId state = instruction.state; state.valid(); state = function_[state].parent) {
            require(state < function_.states.size(), value, "its frame state does not exist");
            require(++depth <= function_.states.size(), value,
                    "its frame state is its own ancestor");
            for (const Value held : function_[state].values) {
                require(held < place_.size(), value, "a value of its frame state does not exist");
                checkUse(flow, value, held, value);
                require(function_[held].type != Type::V256, value,
                        "a frame state cannot hold a v256");
                const Op op = function_[held].op;
                require(op == Op::Constant || op == Op::Address || !info(op).is(OpInfo::kFloating),
                        value,
                        "a frame state cannot hold a pinned register or the function's address");
            }
        }
        require(isWellTyped(function_, instruction), value,
                "has the wrong number or types of operands or result");
        const char* fault = fieldFault(function_, instruction);
        require(fault == nullptr, value, fault);
    }

    /// `used` must have a value by the time that `point` runs.
    void checkUse(const ControlFlow& flow, Value user, Value used, Value point) const {
        const Instruction& definition = function_[used];
        const auto reject = [&](const char* fault) {
            fail(user, printOperand(function_, used) + fault);
        };
        if (definition.type == Type::Void || definition.op == Op::Nop)
            reject(" has no value");
        if (definition.is(OpInfo::kFloating)) {
            if (definition.is(OpInfo::kManagedOnly) && !function_.isManaged())
                reject(" needs a managed frame");
            if (definition.type == Type::V256)
                reject(" cannot be a constant");
            if (definition.op != Op::Constant && !isWord(definition.type))
                reject(" must be a word");
            return;
        }
        const BlockId block = function_[point].block;
        if (place_[used] == kUnplaced)
            reject(" is in no reachable block");
        if (definition.block == block ? place_[used] >= place_[point]
                                      : !flow.dominates(definition.block, block))
            reject(" is not defined on every path to this use");
    }

    const Function& function_;
    Arena scratch_;
    /// By value: its index in its block.
    std::span<uint32_t> place_;
};

} // namespace

std::optional<std::string> verify(const Function& function) {
    try {
        Verifier(function).run();
    } catch (const InvalidIr& fault) {
        return fault.what();
    }
    return std::nullopt;
}

} // namespace kalua::backend
