#include "upstream/Body.h"

#include <cstring>
#include <numeric>

namespace kalua::vm::upstream {

// Equal strings have one address, since a chunk has each once.
uint32_t Body::constant(const Constant& value) {
    std::array<uint64_t, 2> bits{};
    const auto add = [&]<typename T>(const T& held) -> uint32_t {
        constexpr bool isString = std::is_same_v<T, std::string_view>;
        if constexpr (isString || std::is_arithmetic_v<T> || std::is_same_v<T, bytecode::Vector>)
            std::memcpy(bits.data(), &held, sizeof(held));
        else if constexpr (!std::is_same_v<T, std::monostate>)
            refuseAsMalformed("a constant is of the wrong kind");
        const auto [entry, isNew] = indices_.try_emplace({value.index(), bits}, constants.size());
        if (!isNew)
            return entry->second;
        texts_.emplace_back();
        if constexpr (isString)
            constants.emplace_back(std::string(texts_.back() = held));
        else if constexpr (std::is_constructible_v<bytecode::Constant, T>)
            constants.emplace_back(held);
        return entry->second;
    };
    return std::visit(add, value);
}

Instruction Body::load(int reg, uint32_t constant) const {
    if (std::holds_alternative<std::monostate>(constants[constant]))
        return makeInstruction(Opcode::LoadNil, reg);
    if (const auto* truth = std::get_if<bool>(&constants[constant]))
        return makeInstruction(Opcode::LoadBool, reg, *truth ? 1 : 0);
    return makeInstruction(Opcode::LoadK, reg, 0, 0, constant);
}

bytecode::Effects Body::effectsAt(size_t at) const {
    const Instruction instruction = code[at];
    std::span<const Capture> captured;
    if (infoOf(instruction.op).d == Wide::Function)
        captured = closures[instruction.d].captures;
    bytecode::Effects effects = bytecode::effectsOf(&code[at], captured, header);
    if (instruction.op == Opcode::ForPrepare || instruction.op == Opcode::ForLoop) {
        effects.writes.addRange(instruction.a, instruction.a + 3);
        effects.destroysFrom = instruction.a + 3;
        effects.destroysTo = kMaxRegisters;
    }
    return effects;
}

RegisterSets Body::findLive() const {
    return bytecode::findLive(*this, effects(), bytecode::findLocalsInScope(*this));
}

void Body::fitFrame() {
    int size = parameterCount;
    for (const bytecode::Local& local : locals)
        size = std::max(size, local.reg + 1);
    for (size_t at = 0; at < code.size(); ++at) {
        const bytecode::Effects effects = effectsAt(at);
        const int a = code[at].a;
        size = std::max(
            {size, effects.reads.view().highest() + 1, effects.writes.view().highest() + 1});
        if (code[at].op == Opcode::Vararg)
            size = std::max(size, a + 1);
        else if (code[at].op == Opcode::Call)
            size = std::max(size, a + header);
        else if (code[at].op == Opcode::IterNext)
            size = std::max(size, a + header + 2);
    }
    frameSize = static_cast<uint16_t>(size);
}

Arrivals::Arrivals(std::span<const Instruction> code)
    : code_(code), first_(code.size()), latches_(code.size(), -1) {
    std::iota(first_.begin(), first_.end(), 0);
    for (int at = 0; at < std::ssize(code); ++at) {
        if (!bytecode::hasJump(code[at].op))
            continue;
        if (const int target = targetOf(code, at); target > at)
            first_[target] = std::min(first_[target], at);
        else
            latches_[target] = at;
    }
}

bool Arrivals::isSealed(int first, int last) const {
    for (int at = first; at <= last; ++at) {
        if (at > first && (first_[at] < first || latches_[at] >= last))
            return false;
        if (at < last && bytecode::hasJump(code_[at].op) &&
            (targetOf(code_, at) < first || targetOf(code_, at) > last))
            return false;
    }
    return true;
}

} // namespace kalua::vm::upstream
