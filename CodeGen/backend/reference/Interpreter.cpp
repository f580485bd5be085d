#include "reference/Interpreter.h"

#include "ir/Semantics.h"
#include "reference/NativeCall.h"
#include "support/Text.h"

namespace kalua::backend {
namespace {

constexpr uint32_t kDeepestRecursion = 1000;

/// Unwinds the interpreted frames of managed functions.
struct Exit {
    uint64_t result;
};

template <class T>
T* pointerTo(uint64_t bits) {
    return reinterpret_cast<T*>(bits);
}

uint64_t bitsOf(const void* pointer) {
    return reinterpret_cast<uintptr_t>(pointer);
}

/// One call of the function.
class Invocation {
public:
    Invocation(const Function& function, const Environment& environment, uint64_t frame,
               uint32_t depth)
        : function_(function), environment_(environment), frame_(frame), depth_(depth),
          values_(function.instructions.size()) {
        if (depth == kDeepestRecursion) {
            throw InterpreterError("the interpreter allows " + toChars(kDeepestRecursion) +
                                   " nested calls");
        }
        if (function.convention == Convention::C) {
            ownFrame_.resize(function.reservedBytes);
            frame_ = bitsOf(ownFrame_.data());
        }
    }

    uint64_t run(std::span<const uint64_t> arguments) {
        arguments_ = arguments;
        for (BlockId block = Function::kEntry; !result_;) {
            for (const Value value : function_[block].instructions)
                if (!result_ && function_[value].op != Op::Phi)
                    values_[value] = execute(value);
            if (!result_)
                block = takeEdge(block);
        }
        return function_.result == Type::Void ? 0 : *result_ & bitMask(function_.result);
    }

private:
    uint64_t outgoing() const { return frame_ + function_.reservedBytes; }

    Bits read(Value value) const {
        switch (function_[value].op) {
        case Op::Constant:
        case Op::Address: return constantBits(function_[value]);
        case Op::Self: return {bitsOf(&function_)};
        case Op::Frame: return {frame_};
        case Op::Outgoing: return {outgoing()};
        case Op::Context: return {bitsOf(environment_.context)};
        case Op::Global: return {bitsOf(environment_.global)};
        default: return values_[value];
        }
    }
    uint64_t word(const Instruction& instruction, uint32_t index) const {
        return index < instruction.operands.size() ? read(instruction.operands[index]).low : 0;
    }

    BlockId takeEdge(BlockId from) {
        const Instruction& terminator = function_[function_.terminator(from)];
        const uint32_t arm = terminator.op == Op::Branch && word(terminator, 0) == 0 ? 1 : 0;
        const BlockId to = function_[from].successors[arm];
        const uint32_t edge = function_.predecessorIndex(from, arm);
        // The phis of a block all change at once.
        const std::span<const Value> phis = function_.phis(to);
        incoming_.clear();
        for (const Value phi : phis)
            incoming_.push_back(read(function_[phi].operands[edge]));
        for (size_t index = 0; index < phis.size(); ++index)
            values_[phis[index]] = incoming_[index];
        return to;
    }

    [[noreturn]] void fail(Value value, const char* reason) const {
        throw InterpreterError('`' + print(function_, value) + "`: " + reason);
    }

    Bits execute(Value value) {
        const Instruction& instruction = function_[value];
        const auto immediate = static_cast<uint64_t>(instruction.immediate);
        switch (instruction.op) {
        case Op::Nop:
        case Op::EndWideVectors:
        case Op::Jump:
        case Op::Branch: return {};
        case Op::Parameter:
            return {immediate < arguments_.size()
                        ? arguments_[immediate] & bitMask(instruction.type)
                        : 0};
        case Op::FrameSlot: return {*pointerTo<uint64_t>(frame_ + immediate)};
        case Op::Load:
            return readMemory(addressOf(instruction, 0), instruction.access, instruction.type);
        case Op::Store:
            writeMemory(addressOf(instruction, 1), instruction.access,
                        function_[instruction.operands[0]].type, read(instruction.operands[0]));
            return {};
        case Op::CheckedAdd:
        case Op::CheckedSub:
        case Op::CheckedMul: {
            const std::optional<uint64_t> result =
                evaluateChecked(instruction.op, word(instruction, 0), word(instruction, 1));
            return result ? Bits{*result} : leave(value);
        }
        case Op::Guard: return word(instruction, 0) != 0 ? Bits{} : leave(value);
        case Op::CallC: return {callC(instruction)};
        case Op::ColdCall:
            observe(instruction);
            (*pointerTo<void (*)(void*)>(bitsOf(environment_.global) + immediate))(
                environment_.context);
            return {};
        case Op::CallManaged: return {callManaged(value, outgoing() + immediate)};
        case Op::TailJump: result_ = callManaged(value, frame_); return {};
        case Op::CallRoutine:
        case Op::HandOver: fail(value, "the interpreter runs no routine");
        case Op::Return: result_ = word(instruction, 0); return {};
        case Op::Unreachable: fail(value, "was reached");
        default: {
            std::array<Bits, 3> inputs;
            std::ranges::transform(instruction.operands, inputs.begin(),
                                   [&](Value operand) { return read(operand); });
            return evaluate(instruction, function_[instruction.operands[0]].type, inputs);
        }
        }
    }

    void* addressOf(const Instruction& access, uint32_t baseAt) const {
        return pointerTo<void>(word(access, baseAt) + (word(access, baseAt + 1) << access.scale) +
                               static_cast<uint64_t>(access.immediate));
    }

    uint64_t report(ExitHandler handler, const Instruction& instruction) const {
        std::vector<uint64_t> words;
        function_.forEachStateValue(instruction.state, [&](Value value) {
            words.push_back(read(value).low);
            if (function_[value].type == Type::V128)
                words.push_back(read(value).high);
        });
        return handler(environment_.exitData, instruction.safepoint, words.data(),
                       static_cast<uint32_t>(words.size()));
    }

    void observe(const Instruction& instruction) const {
        if (instruction.isSafepoint() && environment_.safepointObserver != nullptr)
            report(environment_.safepointObserver, instruction);
    }

    Bits leave(Value value) {
        if (environment_.exitHandler == nullptr)
            fail(value, "failed, and there is no exit handler");
        result_ = report(environment_.exitHandler, function_[value]);
        if (function_.convention == Convention::Managed)
            throw Exit{*result_};
        return {};
    }

    uint64_t callC(const Instruction& call) const {
        std::vector<Type> types;
        std::vector<uint64_t> arguments;
        for (const Value argument : std::span(call.operands).subspan(1)) {
            types.push_back(function_[argument].type);
            arguments.push_back(read(argument).low);
        }
        observe(call);
        if (word(call, 0) == bitsOf(&function_))
            return Invocation(function_, environment_, 0, depth_ + 1).run(arguments);
        return callNative(word(call, 0), types, arguments, call.type);
    }

    uint64_t callManaged(Value value, uint64_t calleeFrame) const {
        const Instruction& call = function_[value];
        if (word(call, 0) != bitsOf(&function_))
            fail(value, "the interpreter can enter no managed function but this one");
        const std::array arguments = {word(call, 1), word(call, 2)};
        return Invocation(function_, environment_, calleeFrame, depth_ + 1).run(arguments);
    }

    const Function& function_;
    const Environment& environment_;
    uint64_t frame_;
    uint32_t depth_;
    std::vector<uint8_t> ownFrame_;
    std::span<const uint64_t> arguments_;
    std::vector<Bits> values_;
    std::vector<Bits> incoming_;
    std::optional<uint64_t> result_;
};

} // namespace

uint64_t interpret(const Function& function, std::span<const uint64_t> arguments,
                   const Environment& environment) {
    try {
        return Invocation(function, environment, bitsOf(environment.frame), 0).run(arguments);
    } catch (const Exit& exit) {
        return exit.result;
    }
}

} // namespace kalua::backend
