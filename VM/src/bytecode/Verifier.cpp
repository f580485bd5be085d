#include "bytecode/Verifier.h"

#include "bytecode/Listing.h"

#include <utility>

namespace kalua::vm::bytecode {
namespace {

bool jumpsBack(Opcode op) {
    return op == Opcode::Loop || op == Opcode::ForLoop || op == Opcode::IterNext ||
           op == Opcode::IterCheck;
}

bool isFollowedBy(const Instruction* at, Opcode op, int distance = 1) {
    return at[distance].op == op && at[distance].a == at->a;
}

class Verifier {
public:
    Verifier(const Module& module, const Function& function)
        : module_(module), function_(function),
          uninitialized_(findUninitialized(
              function, [&](size_t at) { return effectsOf(module, function, at); })),
          inScope_(findLocalsInScope(function)), isJumpedTo_(function.code.size()) {
        for (size_t at = 0; at < function.code.size(); ++at)
            if (hasJump(function.code[at].op))
                isJumpedTo_[at + 1 + function.code[at].d] = true;
    }

    /// It must be asked about each instruction in turn.
    const char* findFault(size_t at) {
        const char* fault = findFaultOfRegisters(at);
        return fault != nullptr ? fault : findFaultOfOrder(at);
    }

private:
    [[nodiscard]] const char* findFaultOfRegisters(size_t at) const {
        const Instruction instruction = function_.code[at];
        const Effects effects = effectsOf(module_, function_, at);
        const RegisterView held = function_.heldAt(at);
        RegisterSet dangling(held);
        dangling.keepOnly(uninitialized_[at]);
        if (!dangling.isEmpty())
            return "holds a register that may have no value";
        if (!contains(held, effects.reads.view()))
            return "reads a register that it does not hold";
        if (!contains(held, inScope_[at]))
            return "does not hold a local";
        if (std::max(held.highest(), effects.writes.view().highest()) >= function_.frameSize)
            return "goes outside the frame";
        if ((infoOf(instruction.op).has(trait::kCallPrefix) || instruction.op == Opcode::Call) &&
            (held.has(instruction.a + 1) || held.has(instruction.a + 2)))
            return "holds a frame header";
        return nullptr;
    }

    const char* findFaultOfOrder(size_t index) {
        const Instruction* at = &function_.code[index];
        const bool isPrefix = infoOf(at->op).has(trait::kCallPrefix);
        if (hasJump(at->op) && (at->d < 0) != jumpsBack(at->op))
            return "jumps the wrong way";
        if (isJumpedTo_[index] && (listIsOpen_ || followsPrefix_ || at->op == Opcode::IterCheck))
            return "is parted from the instruction before it";
        if (isPrefix && !isFollowedBy(at, Opcode::Call))
            return "is not followed by its call";
        if ((at->op == Opcode::IterNext && !isFollowedBy(at, Opcode::IterCheck)) ||
            (at->op == Opcode::IterPrepare && !isFollowedBy(at, Opcode::IterNext, at->d + 1)))
            return "does not lead to the rest of its loop";
        followsPrefix_ = isPrefix;
        if (isPrefix)
            return nullptr;
        if (std::exchange(listIsOpen_, leavesOpenList(*at)) != takesOpenList(*at))
            return "disagrees with the instruction before it about an open list";
        return nullptr;
    }

    const Module& module_;
    const Function& function_;
    RegisterSets uninitialized_;
    RegisterSets inScope_;
    std::vector<bool> isJumpedTo_;
    bool listIsOpen_ = false;
    bool followsPrefix_ = false;
};

} // namespace

RegisterSets findUninitialized(const Function& function, const EffectsAt& effectsAt) {
    const int frameSize = function.frameSize;
    RegisterSets missing(function.code.size(), frameSize);
    missing.add(0, RegisterSet::range(function.parameterCount, frameSize).view());
    for (bool loopHeadChanged = true; loopHeadChanged;) {
        loopHeadChanged = false;
        for (size_t at = 0; at < function.code.size(); ++at) {
            const Instruction instruction = function.code[at];
            RegisterSet before(missing[at]);
            if (!function.heldWords.empty())
                function.heldAt(at).forEachMissing(frameSize, [&](int reg) { before.add(reg); });
            const Effects own = effectsAt(at);
            for (const int32_t offset : successorsOf(instruction)) {
                const bool skipsCall = instruction.op == Opcode::Builtin && offset == 2;
                const bool endsTable = instruction.op == Opcode::IterNext && offset == 2;
                const Effects effects = skipsCall ? effectsAt(at + 1) : own;
                RegisterSet after = before;
                after.addRange(effects.destroysFrom, std::min(effects.destroysTo, frameSize));
                if (!endsTable)
                    after.remove(effects.writes.view());
                loopHeadChanged |= missing.add(at + offset, after.view()) && offset <= 0;
            }
        }
    }
    return missing;
}

std::string findBrokenInvariant(const Module& module) {
    for (const Function& function : module.functions) {
        Verifier verifier(module, function);
        for (size_t at = 0; at < function.code.size(); ++at)
            if (const char* fault = verifier.findFault(at))
                return "line " + std::to_string(function.notes[at].line) + ": " +
                       instructionText(function, at) + " " + fault;
    }
    return {};
}

} // namespace kalua::vm::bytecode
