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

bool haveTypes(const Function& function, std::span<const Value> values,
               std::span<const Type> types) {
    return std::ranges::equal(
        values, types, interchangeable, [&](Value value) { return function[value].type; });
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
        if (instruction.access == Access::Full)
            return type != Type::Void;
        const bool hasHalfWord =
            instruction.access == Access::U32 || instruction.access == Access::S32;
        return type == Type::I64 || (!hasHalfWord && (type == Type::I32 || hasLanes(type))) ||
               (isWord(type) && instruction.op == Op::Store);
    };
    const bool floatLanes = instruction.lanes != Lanes::I32x4;
    const Type lane = laneType(instruction.lanes);

    switch (info(instruction.op).signature) {
    case Signature::Leaf:
        if (instruction.op == Op::Parameter || instruction.op == Op::FrameSlot)
            return count == 0 && result != Type::Void;
        if (instruction.op == Op::Result)
            return count == 0 && isScalar(result);
        return count == 0 && (result == Type::Void || instruction.op == Op::Nop);
    case Signature::Phi: return result != Type::Void && uniform(count);
    case Signature::IntegerBinary: return isInteger(result) && uniform(2);
    case Signature::IntegerUnary: return isInteger(result) && uniform(1);
    case Signature::Shift:
        return count == 2 && isInteger(a) && interchangeable(a, result) && isInteger(b);
    case Signature::Checked: return (result == Type::I32 || result == Type::I64) && uniform(2);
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
    case Signature::CallC:
        return isWord(a) && !hasLanes(result) && all(isScalar) &&
               (instruction.op != Op::TailCall || result == Type::Void);
    case Signature::CopyMemory: return count == 3 && result == Type::Void && all(isWord);
    case Signature::FillMemory:
        return count == 3 && result == Type::Void && isWord(a) && b == Type::I32 &&
               isWord(typeAt(2));
    case Signature::CallManaged:
        return count <= 3 && isWord(a) && all(isInteger) &&
               (instruction.op == Op::TailJump ? result == Type::Void : isWord(result));
    case Signature::CallRoutine:
        return count <= kMaxRoutineArguments && all(isInteger) &&
               (result == Type::Void || isInteger(result));
    case Signature::Test: return count == 1 && a == Type::I32 && result == Type::Void;
    case Signature::Return:
        return result == Type::Void && interchangeable(a, function.result) &&
               (count == 2 && function.convention == Convention::Managed
                    ? isWord(b)
                    : haveTypes(function, std::span(operands).subspan(std::min(count, 1U)),
                                function.laterResults));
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
    if ((row.is(OpInfo::kUnmanagedOnly) || instruction.mayTrap) && function.isManaged())
        return "cannot be in a managed frame";
    if (instruction.mayTrap && (!row.has(OpInfo::kTrap) || instruction.state.valid()))
        return "only an access, or an exit without a frame state, can trap";
    if (row.is(OpInfo::kExits) && !instruction.mayTrap && !function.laterResults.empty())
        return "the exit handler cannot give several results";
    if (function.convention == Convention::Routine
            ? row.has(OpInfo::kEffects) || row.is(OpInfo::kExits)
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
    case Op::TailCall:
        if (function.convention != Convention::Internal || function.pinsParameters)
            return "needs an internal function that does not pin its parameters";
        [[fallthrough]];
    case Op::Call:
        return instruction.operands.size() <= kMaxInternalParameters + 1 ? nullptr
                                                                         : "has too many arguments";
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
        for (const BlockId block : flow.order()) {
            for (const Value value : function_[block].instructions) {
                checkInstruction(flow, value);
                if (info(function_[value].op).signature == Signature::CallC)
                    checkCall(value);
            }
        }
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
        const std::vector<Type>& later = function_.laterResults;
        require(
            std::ranges::all_of(parameters, isScalar) && std::ranges::all_of(later, isScalar) &&
                (isScalar(function_.result) || (function_.result == Type::Void && later.empty())),
            "parameters and results are integers or floats");
        if (function_.convention == Convention::Internal) {
            require(parameters.size() <= kMaxInternalParameters &&
                        later.size() < kMaxInternalParameters,
                    "an internal function has at most 1000 parameters, and as many results");
        } else {
            require(later.empty(), "only an internal function has several results");
        }
        const uint32_t pinned = function_.pinnedRegisters;
        require(pinned <= (function_.isManaged() ? 0 : kMaxPinnedRegisters),
                "at most two registers are pinned, and a managed function has its own");
        require(!function_.pinsParameters ||
                    (pinned != 0 && parameters.size() >= pinned &&
                     std::ranges::all_of(std::span(parameters).first(pinned), isWord)),
                "each pinned register needs an i64 parameter");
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
        uint32_t results = 0;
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
            const bool isResult = instruction.op == Op::Result;
            results = isResult && results != 0                                       ? results + 1
                      : instruction.op == Op::Call && instruction.type != Type::Void ? 1
                                                                                     : 0;
            require(!isResult || (results != 0 && results <= kMaxInternalParameters), value,
                    "must follow an internal call that has a result, and at most 1000");
            if (place < block.instructions.size()) {
                require(!instruction.is(OpInfo::kTerminator), value,
                        "instructions follow the terminator");
            }
        }
        const Value last = block.instructions.back();
        const Op op = function_[last].op;
        require(info(op).is(OpInfo::kTerminator), last, "ends a block that has no terminator");
        if (op == Op::Switch)
            return checkSwitch(block, last);
        const uint32_t successors = op == Op::Branch ? 2 : op == Op::Jump ? 1 : 0;
        require(block.successors.size() == successors, last, "has the wrong number of successors");
    }

    void checkSwitch(const Block& block, Value value) const {
        std::vector<uint32_t> targets(block.successors.begin(), block.successors.end());
        std::ranges::sort(targets);
        require(targets.size() >= 2 && std::ranges::adjacent_find(targets) == targets.end(), value,
                "needs two successors or more, which all differ");
        const auto table = static_cast<size_t>(function_[value].immediate);
        require(table < function_.jumpTables.size() &&
                    std::ranges::all_of(function_.jumpTables[table],
                                        [&](uint32_t index) { return index < targets.size(); }),
                value, "its jump table does not fit its successors");
    }

    /// A call of a function of the module must agree with its declaration.
    void checkCall(Value value) const {
        const Instruction& call = function_[value];
        const Instruction& target = function_[call.operands[0]];
        if (target.op == Op::Symbol) {
            checkCall(value, (*function_.module)[target.immediate]);
        } else if (target.op == Op::Self &&
                   (call.op != Op::CallC || function_.convention == Convention::Internal)) {
            // A C call of itself may leave out what the callee will not read.
            checkCall(value, {{}, function_.convention, function_.parameters, function_.results()});
        }
    }

    void checkCall(Value value, const Declaration& callee) const {
        const Instruction& call = function_[value];
        require((call.op == Op::CallC) == (callee.convention == Convention::C), value,
                "the callee has another convention");
        require(haveTypes(function_, std::span(call.operands).subspan(1), callee.parameters), value,
                "the arguments are not the callee's parameters");
        if (call.op == Op::TailCall) {
            require(std::ranges::equal(function_.results(), callee.results, interchangeable), value,
                    "the callee's results are not this function's");
            return;
        }
        const std::span<const Value> rest =
            std::span(function_[call.block].instructions).subspan(place_[value]);
        size_t count = call.type == Type::Void ? 0 : 1;
        while (count != 0 && function_[rest[count]].op == Op::Result)
            ++count;
        require(haveTypes(function_, rest.first(count), callee.results), value,
                "the results are not the callee's");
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
                require(
                    op == Op::Constant || op == Op::Address || !info(op).is(OpInfo::kFloating) ||
                        (!function_.isManaged() && op != Op::Frame && op != Op::Self),
                    value, "a frame state cannot hold a pinned register or the function's address");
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
            if (definition.is(OpInfo::kUnmanagedOnly) && function_.isManaged())
                reject(" cannot be in a managed frame");
            const uint32_t pinned = definition.op == Op::Global    ? 2
                                    : definition.op == Op::Context ? 1
                                                                   : 0;
            if (pinned > function_.pinnedRegisters && !function_.isManaged())
                reject(" needs a managed frame, or a pinned register");
            if (definition.op == Op::Symbol &&
                (function_.module == nullptr ||
                 static_cast<uint64_t>(definition.immediate) >= function_.module->size()))
                reject(" is no function of the module");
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
